// The fused products, activations and normalizations that ONNX Runtime's
// optimizers write.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

/// The activation that a fused op names, with the parameters that it has.
static Value activate(const Node &n, Value x) {
  Node activation = n.with(x);
  activation.attributes.clear();
  for (auto [name, attribute] : n.attributes)
    if (StringRef own = name; own.consume_front("activation_"))
      activation.attributes[own] = attribute;
  return n.has("activation") ? importAs(n.text("activation", ""), activation)
                             : x;
}

static Values importFusedGemm(const Node &n) {
  return {activate(n, importAs("Gemm", n))};
}

static Values importFusedMatMul(const Node &n) {
  GraphBuilder &b = n.b;
  // The rows of such an operand come before its batch.
  auto operand = [&](size_t index, StringRef movesBatch) {
    return n.flag(movesBatch) ? moveAxis(b, n.input(index), 0, -2)
                              : n.input(index);
  };
  Value lhs = operand(0, "transBatchA"), rhs = operand(1, "transBatchB");
  BatchMatmulOptions options;
  options.transposeLhs = n.flag("transA") && rankOf(lhs) > 1;
  options.transposeRhs = n.flag("transB") && rankOf(rhs) > 1;
  return {scaled(b, matmul(b, lhs, rhs, options), n.real("alpha", 1))};
}

template <Unary Kind>
static Values importBiasGelu(const Node &n) {
  return {unary(n.b, Kind, plus(n.b, n.input(0), n.optionalInput(1)))};
}

static Values importGemmFastGelu(const Node &n) {
  return importBiasGelu<Unary::GeluTanh>(
      n.with({matmul(n.b, n.input(0), n.input(1)), n.optionalInput(2)}));
}

/// A residual, and then a normalization with or without its mean.
template <bool Centres>
static Values importSkipNorm(const Node &n) {
  GraphBuilder &b = n.b;
  Value sum = plus(b, plus(b, n.input(0), n.optionalInput(Centres ? 4 : 3)),
                   n.input(1));
  double epsilon = n.real("epsilon", 1e-12);
  Normalized all =
      Centres ? standardize(b, sum, -1, epsilon, n.input(2), n.optionalInput(3))
              : rmsNorm(b, sum, -1, epsilon, n.input(2));
  return {all.result, all.mean, all.inverseDeviation, sum};
}

static Values importEmbedLayerNorm(const Node &n) {
  GraphBuilder &b = n.b;
  Value words = n.input(0), positions = n.optionalInput(8),
        mask = n.optionalInput(7);
  requireRank(words, 2, "input_ids");
  auto lookUp = [&](size_t table, Value indices) {
    return widened(b, gather(b, n.input(table), indices, {}));
  };
  Value sum = lookUp(2, words);
  sum =
      plus(b, sum,
           lookUp(3, positions ? positions : counting(b, b.shapeOf(words)[1])));
  if (Value segments = n.optionalInput(1); n.optionalInput(4) && segments)
    sum = plus(b, sum, lookUp(4, segments));
  Value result =
      standardize(b, sum, -1, n.real("epsilon", 1e-12), n.input(5), n.input(6))
          .result;

  // The number of tokens that the mask keeps, or 0 without one.
  Type i32 = b.getI32Type(), element = elementOf(n.input(2));
  Value isKept =
      binary(b, Binary::Equal, mask ? mask : words, scalar(b, i32, 1));
  Value lengths =
      reduce(b, Binary::Add, convert(b, isKept, i32), 1, /*keepDims=*/false);
  return {convert(b, result, element), scaled(b, lengths, mask ? 1 : 0),
          convert(b, sum, element)};
}

constexpr OnnxOp kOps[] = {
    {"com.microsoft.BiasGelu", widely<importBiasGelu<Unary::Gelu>>},
    {"com.microsoft.EmbedLayerNormalization", importEmbedLayerNorm,
     "mask_index_type"},
    {"com.microsoft.FastGelu", widely<importBiasGelu<Unary::GeluTanh>>},
    {"com.microsoft.FusedGemm", widely<importFusedGemm>},
    {"com.microsoft.FusedMatMul", widely<importFusedMatMul>},
    {"com.microsoft.Gelu", importBiasGelu<Unary::Gelu>},
    {"com.microsoft.GemmFastGelu", widely<importGemmFastGelu>},
    {"com.microsoft.QuickGelu",
     [](const Node &n) -> Values {
       return {unary(n.b, Unary::Swish, n.input(0), n.real("alpha", 1.702))};
     }},
    {"com.microsoft.SkipLayerNormalization", widely<importSkipNorm<true>>},
    {"com.microsoft.SkipSimplifiedLayerNormalization",
     widely<importSkipNorm<false>>},
    {"com.microsoft.TransposeMatMul", widely<importFusedMatMul>},
};

ArrayRef<OnnxOp> onnxContribOps() { return kOps; }

} // namespace mlir::ref::importer

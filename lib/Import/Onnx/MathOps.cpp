// ONNX's float products, elementwise ops and reductions.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Node.h"
#include "Import/Onnx/Tensors.h"

namespace mlir::ref::importer {

static Values importMatMul(const Node &n) {
  return {matmul(n.b, n.input(0), n.input(1))};
}

static Values importGemm(const Node &n) {
  GraphBuilder &b = n.b;
  require(rankOf(n.input(0)) == 2 && rankOf(n.input(1)) == 2,
          "A and B must be matrices");
  BatchMatmulOptions options;
  options.transposeLhs = n.flag("transA");
  options.transposeRhs = n.flag("transB");
  Value result =
      scaled(b, matmul(b, n.input(0), n.input(1), options), n.real("alpha", 1));
  double beta = n.real("beta", 1);
  if (!n.optionalInput(2) || beta == 0)
    return {result};
  return {binary(b, Binary::Add, result, scaled(b, n.input(2), beta))};
}

template <Unary Kind>
static Values importUnary(const Node &n) {
  return {unary(n.b, Kind, n.input(0))};
}

static Values activation(const Node &n, Unary kind, double alpha,
                         double beta = 1) {
  return {unary(n.b, kind, n.input(0), n.real("alpha", alpha), beta)};
}

static Values importSelu(const Node &n) {
  bool isEarly = n.opset < 6;
  return activation(n, Unary::Elu, isEarly ? 1.6732 : 1.67326324,
                    n.real("gamma", isEarly ? 1.0507 : 1.05070099));
}

static Values importGelu(const Node &n) {
  StringRef form = n.text("approximate", "none");
  require(form == "none" || form == "tanh", "there is no approximation {0}",
          quoted(form));
  return {
      unary(n.b, form == "tanh" ? Unary::GeluTanh : Unary::Gelu, n.input(0))};
}

template <Binary Kind>
static Values importBinary(const Node &n) {
  Value x = n.input(0), y = n.input(1);
  // Before NumPy's rule, `axis` said where the second operand starts.
  if (n.opset < 7 && n.flag("broadcast") && n.has("axis"))
    y = padRank(n.b, y, rankOf(x) - axisOf(n.integer("axis"), rankOf(x)));
  return {binary(n.b, Kind, x, y)};
}

static Values importPRelu(const Node &n) {
  Value x = n.input(0), slope = n.input(1);
  // At first, a vector held a slope for each channel.
  if (n.opset < 7 && rankOf(slope) == 1 && rankOf(x) > 2)
    slope = padRank(n.b, slope, rankOf(x) - 1);
  return {binary(n.b, Binary::PRelu, x, slope)};
}

template <Binary Kind>
static Values importVariadic(const Node &n) {
  Values inputs = n.inputs();
  Value result = inputs[0];
  for (Value next : llvm::drop_begin(inputs))
    result = binary(n.b, Kind, result, next);
  return {result};
}

static Values importMean(const Node &n) {
  Value sum = importVariadic<Binary::Add>(n)[0];
  return {binary(n.b, Binary::Div, sum,
                 scalar(n.b, elementOf(sum), n.operands.size()))};
}

static Values importClip(const Node &n) {
  if (n.has("min") || n.has("max"))
    return {clip(n.b, n.input(0), n.real("min", -HUGE_VAL),
                 n.real("max", HUGE_VAL))};
  return {clip(n.b, n.input(0), n.optionalInput(1), n.optionalInput(2))};
}

static Values importDropout(const Node &n) {
  if (Value isTraining = n.optionalInput(2))
    require(integerOf(convert(n.b, isTraining, n.b.getI8Type()),
                      "training_mode") == 0,
            "training is not supported");
  return {n.input(0)};
}

template <Value (*Build)(GraphBuilder &, Value, int64_t)>
static Values importSoftmax(const Node &n) {
  Value x = n.input(0);
  int64_t axis = axisOf(n.integer("axis", n.opset < 13 ? 1 : -1), rankOf(x));
  if (n.opset >= 13 || axis == rankOf(x) - 1)
    return {Build(n.b, x, axis)};
  // It used to run over all the axes from `axis` on.
  Value rows = Build(n.b, flatten(n.b, x, axis), 1);
  return {reshape(n.b, rows, n.b.shapeOf(x))};
}

static Integers reducedAxes(const Node &n) {
  Integers axes = n.integers("axes", 1);
  return axes.empty() && !n.flag("noop_with_empty_axes") ? allAxes(n.input(0))
                                                         : axes;
}

template <Binary Kind>
static Values importReduce(const Node &n) {
  return {
      reduce(n.b, Kind, n.input(0), reducedAxes(n), n.flag("keepdims", true))};
}

static Values importReduceMean(const Node &n) {
  return {mean(n.b, n.input(0), reducedAxes(n), n.flag("keepdims", true))};
}

template <Binary Kind>
static Values importArgBest(const Node &n) {
  return {argBest(n.b, Kind, n.input(0), n.integer("axis", 0),
                  n.flag("keepdims", true), n.flag("select_last_index"))};
}

static Values importLayerNorm(const Node &n) {
  Normalized all =
      layerNorm(n.b, n.input(0), n.integer("axis", -1), n.real("epsilon", 1e-5),
                n.input(1), n.optionalInput(2));
  Type stash = onnxElementType(n.b, n.integer("stash_type", 1));
  return {all.result, convert(n.b, all.mean, stash),
          convert(n.b, all.inverseDeviation, stash)};
}

static Values importBatchNorm(const Node &n) {
  // Before opset 14, further outputs are what asks for training.
  require(!n.flag("training_mode") && n.outputCount() == 1,
          "training is not supported");
  Value x = n.input(0);
  auto byChannel = [&](size_t index) {
    return padRank(n.b, n.input(index), std::max<int64_t>(rankOf(x) - 1, 1));
  };
  return {normalize(n.b, x, byChannel(3), byChannel(4), n.real("epsilon", 1e-5),
                    byChannel(1), byChannel(2))
              .result};
}

constexpr OnnxOp kOps[] = {
    {"Abs", importUnary<Unary::Abs>},
    {"Add", importBinary<Binary::Add>},
    {"And", importBinary<Binary::And>},
    {"ArgMax", importArgBest<Binary::Max>},
    {"ArgMin", importArgBest<Binary::Min>},
    {"BatchNormalization", importBatchNorm},
    {"Cast",
     [](const Node &n) -> Values {
       return {convert(n.b, n.input(0), onnxElementType(n.b, n.integer("to")))};
     }},
    {"CastLike",
     [](const Node &n) -> Values {
       return {convert(n.b, n.input(0), elementOf(n.input(1)))};
     }},
    {"Ceil", importUnary<Unary::Ceil>},
    {"Celu", [](const Node &n) { return activation(n, Unary::Celu, 1); }},
    {"Clip", importClip},
    {"Cos", importUnary<Unary::Cos>},
    {"Div", importBinary<Binary::Div>},
    {"Dropout", importDropout},
    {"Elu", [](const Node &n) { return activation(n, Unary::Elu, 1); }},
    {"Equal", importBinary<Binary::Equal>},
    {"Erf", importUnary<Unary::Erf>},
    {"Exp", importUnary<Unary::Exp>},
    {"Floor", importUnary<Unary::Floor>},
    {"Gelu", importGelu},
    {"Gemm", importGemm},
    {"Greater", importBinary<Binary::Greater>},
    {"GreaterOrEqual", importBinary<Binary::GreaterEqual>},
    {"HardSigmoid",
     [](const Node &n) {
       return activation(n, Unary::HardSigmoid, 0.2, n.real("beta", 0.5));
     }},
    {"HardSwish", importUnary<Unary::HardSwish>},
    {"LayerNormalization", importLayerNorm},
    {"LeakyRelu",
     [](const Node &n) { return activation(n, Unary::LeakyRelu, 0.01); }},
    {"Less", importBinary<Binary::Less>},
    {"LessOrEqual", importBinary<Binary::LessEqual>},
    {"Log", importUnary<Unary::Log>},
    {"LogSoftmax", importSoftmax<logSoftmax>},
    {"MatMul", importMatMul},
    {"Max", importVariadic<Binary::Max>},
    {"Mean", importMean},
    {"Min", importVariadic<Binary::Min>},
    {"Mul", importBinary<Binary::Mul>},
    {"Neg", importUnary<Unary::Neg>},
    {"Not",
     [](const Node &n) -> Values { return {logicalNot(n.b, n.input(0))}; }},
    {"Or", importBinary<Binary::Or>},
    {"PRelu", importPRelu},
    {"Pow", importBinary<Binary::Pow>},
    {"Reciprocal", importUnary<Unary::Reciprocal>},
    {"ReduceMax", importReduce<Binary::Max>},
    {"ReduceMean", importReduceMean},
    {"ReduceMin", importReduce<Binary::Min>},
    {"ReduceProd", importReduce<Binary::Mul>},
    {"ReduceSum", importReduce<Binary::Add>},
    {"Relu",
     [](const Node &n) -> Values {
       return {clip(n.b, n.input(0), 0, HUGE_VAL)};
     }},
    {"Round", importUnary<Unary::Round>},
    {"Selu", importSelu},
    {"Sigmoid", importUnary<Unary::Logistic>},
    {"Sin", importUnary<Unary::Sin>},
    {"Softmax", importSoftmax<softmax>},
    {"Softplus", importUnary<Unary::Softplus>},
    {"Softsign", importUnary<Unary::Softsign>},
    {"Sqrt", importUnary<Unary::Sqrt>},
    {"Sub", importBinary<Binary::Sub>},
    {"Sum", importVariadic<Binary::Add>},
    {"Tanh", importUnary<Unary::Tanh>},
    {"ThresholdedRelu",
     [](const Node &n) { return activation(n, Unary::ThresholdedRelu, 1); }},
    {"Where",
     [](const Node &n) -> Values {
       return {select(n.b, n.input(0), n.input(1), n.input(2))};
     }},
    {"Xor", importBinary<Binary::Xor>},
};

ArrayRef<OnnxOp> onnxMathOps() { return kOps; }

} // namespace mlir::ref::importer

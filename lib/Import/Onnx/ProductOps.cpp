// ONNX's products of floats and plain integers.

#include "Import/Builders/Convolution.h"
#include "Import/Builders/Einsum.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Products.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

static Values importGemm(const Node &n) {
  GraphBuilder &b = n.b;
  require(rankOf(n.input(0)) == 2 && rankOf(n.input(1)) == 2,
          "A and B must be matrices");
  Type element = elementOf(n.input(0));
  double alpha = n.real("alpha", 1), beta = n.real("beta", 1);
  Value addend = beta == 0 ? nullptr : n.optionalInput(2);
  BatchMatmulOptions options;
  options.transposeLhs = n.flag("transA");
  options.transposeRhs = n.flag("transB");
  // 16-bit floats are rounded once, at the end.
  if (element != computeType(element) && (alpha != 1 || addend))
    options.resultElementType = computeType(element);

  Value result = scaled(b, matmul(b, n.input(0), n.input(1), options), alpha);
  if (addend)
    result = plus(b, result, scaled(b, widened(b, addend), beta));
  return {convert(b, result, element)};
}

static Values importConv(const Node &n) {
  require(rankOf(n.input(0)) > 2, "its image must have rank 3 or more");
  size_t count = rankOf(n.input(0)) - 2;
  auto listOf = [&](StringRef name, size_t length, int64_t otherwise) {
    Integers list =
        n.has(name) ? n.integers(name) : Integers(length, otherwise);
    require(list.size() == length, "it needs {0} {1}, not {2}", length, name,
            list.size());
    return list;
  };
  Integers strides = listOf("strides", count, 1),
           pads = listOf("pads", 2 * count, 0);
  Integers dilations = listOf("dilations", count, 1);
  size_t mode =
      n.choice("auto_pad", {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (mode != 0)
    llvm::fill(pads, 0);
  SmallVector<Sliding> how;
  for (size_t axis : llvm::seq(count))
    how.push_back({strides[axis], dilations[axis], pads[axis],
                   pads[count + axis], static_cast<Sliding::Same>(mode % 3)});
  return {convolve(n.b, n.input(0), n.input(1), n.optionalInput(2), how,
                   n.integer("group", 1))};
}

constexpr OnnxOp kOps[] = {
    {"Conv", importConv},
    {"Einsum",
     [](const Node &n) -> Values {
       return {einsum(n.b, n.text("equation", ""), n.inputs())};
     }},
    {"Gemm", importGemm},
    {"MatMul",
     [](const Node &n) -> Values {
       return {matmul(n.b, n.input(0), n.input(1))};
     }},
};

ArrayRef<OnnxOp> onnxProductOps() { return kOps; }

} // namespace mlir::ref::importer

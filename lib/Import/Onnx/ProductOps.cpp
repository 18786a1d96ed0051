// ONNX's products of floats and plain integers.

#include "Import/Builders/Einsum.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Products.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

static Values importGemm(const Node &n) {
  GraphBuilder &b = n.b;
  require(rankOf(n.input(1)) == 2 && (n.opset >= 29 || rankOf(n.input(0)) == 2),
          "A and B must be matrices");
  Type element = elementOf(n.input(0));
  double alpha = n.real("alpha", 1), beta = n.real("beta", 1);
  Value addend = n.optionalInput(2);
  if (beta == 0)
    addend = nullptr;
  BatchMatmulOptions options;
  options.transposeLhs = n.integer("transA", 0) != 0 && rankOf(n.input(0)) > 1;
  options.transposeRhs = n.integer("transB", 0) != 0;
  // 16-bit floats are rounded once, at the end.
  if (element != computeType(element) && (alpha != 1 || addend))
    options.resultElementType = computeType(element);

  Value result = scaled(b, matmul(b, n.input(0), n.input(1), options), alpha);
  if (addend)
    result = plus(b, result, scaled(b, widened(b, addend), beta));
  return {convert(b, result, element)};
}

constexpr OnnxOp kOps[] = {
    {"Einsum",
     [](const Node &n) -> Values {
       return {einsum(n.b, n.text("equation", ""), n.inputs())};
     }},
    {"Gemm", importGemm, "broadcast"},
    {"MatMul",
     [](const Node &n) -> Values {
       return {matmul(n.b, n.input(0), n.input(1))};
     }},
};

ArrayRef<OnnxOp> onnxProductOps() { return kOps; }

} // namespace mlir::ref::importer

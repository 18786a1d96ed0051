#include "Import/Builders/Normalization.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

static Value widened(GraphBuilder &b, Value x) {
  require(elementOf(x).isFloat(), "the op does not take {0}",
          describe(elementOf(x)));
  return convert(b, x, computeType(elementOf(x)));
}

Value mean(GraphBuilder &b, Value x, ArrayRef<int64_t> axes, bool keepDims) {
  Type element = elementOf(x);
  Type wide = element.isFloat() ? computeType(element) : b.getI64Type();
  Shape shape = b.shapeOf(x), counted;
  llvm::SmallBitVector reduced = axesOf(axes, rankOf(x));
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (reduced[axis])
      counted.push_back(std::exchange(size, b.size(1)));
  }
  Value count =
      reshape(b, vectorOfSizes(b, b.product(counted), b.getI64Type()), {});
  Value sum =
      reduce(b, Binary::Add, convert(b, x, wide), axes, /*keepDims=*/false);
  Value result =
      convert(b, binary(b, Binary::Div, sum, convert(b, count, wide)), element);
  return keepDims ? reshape(b, result, shape) : result;
}

Value softmax(GraphBuilder &b, Value x, int64_t axis) {
  axis = axisOf(axis, rankOf(x));
  Value wide = widened(b, x);
  Shape shape = b.shapeOf(x);
  Value empty = tensor::EmptyOp::create(b, shape, elementOf(wide));
  auto op = linalg::SoftmaxOp::create(b, empty.getType(), wide, empty, axis);
  return convert(b, b.shaped(op->getResult(0), shape), elementOf(x));
}

Value logSoftmax(GraphBuilder &b, Value x, int64_t axis) {
  Value wide = widened(b, x);
  Value shifted = binary(b, Binary::Sub, wide,
                         reduce(b, Binary::Max, wide, axis, /*keepDims=*/true));
  Value sum = reduce(b, Binary::Add, unary(b, Unary::Exp, shifted), axis,
                     /*keepDims=*/true);
  return convert(b, binary(b, Binary::Sub, shifted, unary(b, Unary::Log, sum)),
                 elementOf(x));
}

Normalized normalize(GraphBuilder &b, Value x, Value mean, Value variance,
                     double epsilon, Value scale, Value bias) {
  Value result = widened(b, x);
  Type wide = elementOf(result);
  variance = convert(b, variance, wide);
  Value inverse =
      unary(b, Unary::Rsqrt,
            binary(b, Binary::Add, variance, scalar(b, wide, epsilon)));
  for (auto [kind, operand] :
       {std::pair(Binary::Sub, mean), std::pair(Binary::Mul, inverse),
        std::pair(Binary::Mul, scale), std::pair(Binary::Add, bias)})
    if (operand)
      result = binary(b, kind, result, convert(b, operand, wide));
  return {convert(b, result, elementOf(x)), mean, inverse};
}

Normalized layerNorm(GraphBuilder &b, Value x, int64_t axis, double epsilon,
                     Value scale, Value bias) {
  auto axes = llvm::to_vector(llvm::seq(axisOf(axis, rankOf(x)), rankOf(x)));
  Value wide = widened(b, x);
  Value centre = mean(b, wide, axes, /*keepDims=*/true);
  Value variance = mean(b, binary(b, Binary::SquaredDifference, wide, centre),
                        axes, /*keepDims=*/true);
  return normalize(b, x, centre, variance, epsilon, scale, bias);
}

} // namespace mlir::ref::importer

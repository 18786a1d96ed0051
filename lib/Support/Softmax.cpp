#include "Support/Softmax.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::ref;

Value ref::buildSoftmax(OpsBuilder &b, Value scores, int64_t axis,
                        Type resultElement, HiddenRows hidden) {
  Type type = getElementTypeOrSelf(scores);
  Indexed x = whole(scores);
  AffineMap rowMap = x.map.dropResult(axis);
  SmallVector<OpFoldResult> rows = applyPermutationMap<OpFoldResult>(
      rowMap, tensor::getMixedSizes(b, b.getLoc(), scores));

  // Less a finite number, -inf has a power of 0.
  Value least = filled(
      b, rows, floatConstant(b, type, type.isF64() ? -DBL_MAX : -FLT_MAX));
  Value largest = buildGeneric(b, x, {least, rowMap}, [&](ValueRange in) {
    return arith::MaxNumFOp::create(b, in[0], in[1]);
  });
  Indexed powers =
      whole(mapElements(b, type, {x, {largest, rowMap}}, [&](ValueRange in) {
        return math::ExpOp::create(b, arith::SubFOp::create(b, in[0], in[1]));
      }));
  Value sums = sumElements(b, rows, type, rowMap, powers,
                           [](ValueRange in) { return in[0]; });
  // Any other sum is 1 or more, so one reciprocal can serve for all its
  // divisions. That of 0 is infinite, and makes NaN of powers of 0.
  Value shares = mapElements(b, type, whole(sums), [&](ValueRange in) {
    Value one = floatConstant(b, type, 1), sum = in[0];
    if (hidden == HiddenRows::Zeros)
      sum = arith::MaximumFOp::create(b, sum, floatConstant(b, type, 0.5));
    return arith::DivFOp::create(b, one, sum);
  });
  return mapElements(
      b, resultElement, {powers, {shares, rowMap}}, [&](ValueRange in) {
        return convertElements(b, arith::MulFOp::create(b, in[0], in[1]),
                               resultElement);
      });
}

#include "Import/Builders/Scan.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"

namespace mlir::ref::importer {

/// So many scans side by side fill the vectors of a step.
constexpr int64_t kEnoughLanes = 16;

/// One step for each position, on all the scans at once.
static Value scanInTurn(GraphBuilder &b, Binary kind, Value x, int64_t axis,
                        Value identity) {
  x = moveAxis(b, x, axis, 0);
  Size one = b.size(1), length = b.shapeOf(x)[0];
  Shape row = b.shapeOf(x);
  row[0] = one;
  Value total = expand(b, identity, row);
  Value all =
      repeat(b, length, {total, x}, [&](Size step, Values state) -> Values {
        Value next =
            binary(b, kind, state[0], sliceAlong(b, x, 0, {step, one}));
        Shape offsets(rankOf(x), b.size(0));
        offsets[0] = step;
        return {next, insertSlice(b, state[1], next, offsets)};
      })[1];
  return moveAxis(b, all, 0, axis);
}

/// Each step takes in the totals from twice as far back, so that vectors can
/// run along the axis itself.
static Value scanByDoubling(GraphBuilder &b, Binary kind, Value x, int64_t axis,
                            Value identity) {
  Size length = b.shapeOf(x)[axis];
  Shape offsets(rankOf(x), b.size(0));
  offsets[axis] = length;
  Value padded = padAlong(b, x, axis, length, b.size(0), identity);
  padded = repeat(
      b, b.ceilLog2(length), padded, [&](Size step, Values state) -> Values {
        Size back =
            b.subtract(length, b.compute<arith::ShLIOp>(b.size(1), step));
        Value earlier = sliceAlong(b, state[0], axis, {back, length});
        Value next = binary(b, kind, earlier,
                            sliceAlong(b, state[0], axis, {length, length}));
        return {insertSlice(b, state[0], next, offsets)};
      })[0];
  return sliceAlong(b, padded, axis, {length, length});
}

Value scan(GraphBuilder &b, Binary kind, Value x, int64_t axis, bool exclusive,
           bool reverse) {
  axis = axisOf(axis, rankOf(x));
  Type element = elementOf(x);
  require(element.isIntOrFloat() && !element.isInteger(1),
          "the op does not take {0}", describe(element));
  Shape others = b.shapeOf(x);
  Size length = std::exchange(others[axis], b.size(1));
  if (llvm::any_of(b.shapeOf(x), isZeroInteger))
    return x;

  x = b.storageOf(widened(b, x));
  Value identity = scalar(b, elementOf(x), kind == Binary::Mul);
  if (reverse)
    x = flip(b, x, axis);
  if (exclusive)
    x = sliceAlong(b, padAlong(b, x, axis, b.size(1), b.size(0), identity),
                   axis, {b.size(0), length});
  llvm::erase_if(others, llvm::IsaPred<Value>);
  x = getConstantIntValue(b.product(others)) >= kEnoughLanes
          ? scanInTurn(b, kind, x, axis, identity)
          : scanByDoubling(b, kind, x, axis, identity);
  if (reverse)
    x = flip(b, x, axis);
  return convert(b, b.retype(x, computeType(element)), element);
}

} // namespace mlir::ref::importer

#include "Import/Builders/Selection.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Scan.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Builders/TopK.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

Value nonZeroPositions(GraphBuilder &b, Value x) {
  Size length = b.product(b.shapeOf(x));
  Value mask = reshape(b, convert(b, x, b.getI1Type()), length);
  if (auto flags = dyn_cast_if_present<DenseElementsAttr>(dataOf(mask))) {
    Integers positions;
    for (auto [position, flag] : llvm::enumerate(flags.getValues<bool>()))
      if (flag)
        positions.push_back(static_cast<int64_t>(position));
    return vectorOf<int64_t>(b, positions);
  }
  Type i64 = b.getI64Type();
  Value zero = b.valueOf(b.size(0)), end = b.valueOf(length);
  Value room = tensor::EmptyOp::create(b, length, i64);
  // Each position is written, and the next overwrites it unless it counts. A
  // branch would be mispredicted.
  auto loop = scf::ForOp::create(
      b, zero, end, b.valueOf(b.size(1)), ValueRange{room, zero},
      [&](OpBuilder &, Location, Value position, ValueRange state) {
        Value counts = arith::IndexCastUIOp::create(
            b, b.getIndexType(), tensor::ExtractOp::create(b, mask, position));
        Value written = tensor::InsertOp::create(
            b, convertElements(b, position, i64), state[0], state[1]);
        scf::YieldOp::create(
            b, ValueRange{written, arith::AddIOp::create(b, state[1], counts)});
      });
  return slice(b, b.shaped(loop.getResult(0), length),
               Span{b.size(0), Value(loop.getResult(1))});
}

Value nonZero(GraphBuilder &b, Value x) {
  Value rest = unsqueeze(b, nonZeroPositions(b, x), 0);
  if (rankOf(x) == 0)
    return rest;
  Values rows(rankOf(x));
  Shape shape = b.shapeOf(x);
  for (int64_t axis = rankOf(x) - 1; axis > 0; --axis) {
    Value size =
        scalarOfSize(b, b.compute<arith::MaxSIOp>(shape[axis], b.size(1)));
    Value outer = binary(b, Binary::Div, rest, size);
    rows[axis] = binary(b, Binary::Sub, std::exchange(rest, outer),
                        binary(b, Binary::Mul, outer, size));
  }
  rows[0] = rest;
  return concat(b, rows, 0);
}

/// The positions of a vector's elements, in a stable ascending order.
static Value orderOf(GraphBuilder &b, Value keys) {
  return topK(b, keys, b.shapeOf(keys)[0], 0, /*largest=*/false)[1];
}

/// Puts each of `values` at its own position.
static Value placed(GraphBuilder &b, Value values, Value positions) {
  return scatterAt(b, values, {positions}, values, std::nullopt,
                   /*wraps=*/false);
}

Values unique(GraphBuilder &b, Value x, int64_t axis, bool isSorted) {
  Value rows = flatten(b, moveAxis(b, x, axis, 0), 1);
  if (elementOf(rows).isInteger(1))
    rows = convert(b, rows, b.getI8Type());
  Shape shape = b.shapeOf(rows);
  Size count = shape[0], one = b.size(1);
  Type i64 = b.getI64Type();
  Value own = counting(b, count), unit = scalar(b, i64, 1);
  // Stable sorts, from the last column to the first.
  Value order = repeat(b, shape[1], own, [&](Size step, Values last) -> Values {
    Size column = b.subtract(b.subtract(shape[1], one), step);
    Value keys = reshape(b, sliceAlong(b, rows, 1, {column, one}), count);
    return {take(b, last[0], orderOf(b, take(b, keys, last[0])))};
  })[0];

  Value sorted = take(b, rows, order);
  Value previous =
      take(b, sorted,
           binary(b, Binary::Sub, binary(b, Binary::Max, own, unit), unit));
  Value isNew = binary(b, Binary::Or, binary(b, Binary::Less, own, unit),
                       reduce(b, Binary::Or,
                              binary(b, Binary::NotEqual, sorted, previous), 1,
                              /*keepDims=*/false));
  Value starts = nonZeroPositions(b, isNew);
  Size distinct = b.shapeOf(starts)[0];
  Value ends =
      sliceAlong(b, concat(b, {starts, vectorOfSizes(b, count, i64)}, 0), 0,
                 {one, distinct});
  Value firsts = take(b, order, starts),
        counts = binary(b, Binary::Sub, ends, starts);
  Value groups = scan(b, Binary::Add, convert(b, isNew, i64), 0,
                      /*exclusive=*/false, /*reverse=*/false);
  groups = binary(b, Binary::Sub, groups, unit);
  if (!isSorted) {
    Value byFirst = orderOf(b, firsts);
    firsts = take(b, firsts, byFirst);
    counts = take(b, counts, byFirst);
    groups = take(b, placed(b, counting(b, distinct), byFirst), groups);
  }
  return {take(b, x, firsts, axis), firsts, placed(b, groups, order), counts};
}

} // namespace mlir::ref::importer

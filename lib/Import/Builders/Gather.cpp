#include "Import/Builders/Gather.h"

#include "IR/Strips.h"
#include "Import/Builders/BlockWeights.h"
#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

Value checkedIndices(GraphBuilder &b, Value indices, Size size, bool wraps) {
  Type type = elementOf(indices), i64 = b.getI64Type();
  require(type.isSignlessInteger() && !type.isInteger(1),
          "its indices must be signed integers, not {0}", describe(type));
  Size least = extreme(b, Binary::Min, indices, 0);
  checkIndices(b, least, extreme(b, Binary::Max, indices, -1), size, wraps);
  indices = convert(b, indices, i64);
  if (!wraps || isZeroInteger(least))
    return indices;
  Value length = b.createOrFold<arith::IndexCastOp>(i64, b.valueOf(size));
  return mapBroadcast(b, indices, i64, [&](ValueRange in) {
    Value isNegative =
        apply(b, Binary::Less, i64, in[0], integerConstant(b, i64, 0));
    return arith::SelectOp::create(
        b, isNegative, arith::AddIOp::create(b, in[0], length), in[0]);
  });
}

static Value readAt(GraphBuilder &b, Value data, Value indices,
                    ArrayRef<Size> shape, int64_t axis, int64_t batch) {
  int64_t indexAxes = rankOf(indices) - batch;
  SmallVector<AffineExpr> loops;
  for (int64_t loop : llvm::concat<int64_t>(llvm::seq(batch),
                                            llvm::seq(axis, axis + indexAxes)))
    loops.push_back(b.getAffineDimExpr(loop));
  Indexed input{indices,
                AffineMap::get(shape.size(), 0, loops, b.getContext())};
  Value result =
      mapElements(b, shape, elementOf(data), input, [&](ValueRange in) {
        Values position;
        for (int64_t from : llvm::seq(rankOf(data)))
          position.push_back(
              from == axis ? convertElements(b, in[0], b.getIndexType())
                           : linalg::IndexOp::create(
                                 b, from < axis ? from : from + indexAxes - 1));
        return tensor::ExtractOp::create(b, data, position);
      });
  return b.shaped(result, shape);
}

/// A gather of indices that have been checked.
static Value readAlong(GraphBuilder &b, Value data, Value indices, int64_t axis,
                       int64_t batch) {
  Shape from = b.shapeOf(data), chosen = b.shapeOf(indices);
  Shape shape(ArrayRef(from).take_front(axis));
  for (int64_t shared : llvm::seq(batch))
    shape[shared] =
        b.same(from[shared], chosen[shared], "batch sizes {0} and {1} differ");
  llvm::append_range(shape, llvm::drop_begin(chosen, batch));
  llvm::append_range(shape, llvm::drop_begin(from, axis + 1));

  // One index is a view, and known ones keep known data known.
  RankedTensorType type = tensorType(shape, elementOf(data));
  if (batch == 0 && isKnown(indices) && typeOf(indices).getNumElements() > 0 &&
      (typeOf(indices).getNumElements() == 1 ||
       (isKnown(data) && dataOf(indices) && isShort(type)))) {
    Values parts;
    for (Size index : sizesOf(b, indices, "indices"))
      parts.push_back(sliceAlong(b, data, axis, {index, b.size(1)}));
    return reshape(b, concat(b, parts, axis), shape);
  }
  return withTypeOf(
      b, readAt(b, b.storageOf(data), indices, shape, axis, batch), data);
}

Value gather(GraphBuilder &b, Value data, Value indices, Gathering options) {
  int64_t axis = axisOf(options.axis, rankOf(data)), batch = options.batchDims;
  require(batch >= 0 && batch <= std::min(axis, rankOf(indices)),
          "it cannot have {0} batch axes", batch);
  if (!options.isInRange)
    indices = checkedIndices(b, indices, b.shapeOf(data)[axis], options.wraps);
  if (std::optional<Encoded> table = encodedBehind(data);
      table && !table->rows && axis == 0) {
    Shape shape = b.shapeOf(indices);
    shape.push_back(b.shapeOf(data)[1]);
    table->rows = indices;
    return b.shaped(realValuesOf(b, *table), shape);
  }
  auto takeOf = [&](Value tensor) {
    return readAlong(b, tensor, indices, axis, batch);
  };
  Value real = batch == 0 ? takeFromBlocks(b, data, axis, takeOf) : nullptr;
  return real ? real : takeOf(data);
}

Coordinates tupleCoordinates(GraphBuilder &b, Value indices,
                             int64_t batchDims) {
  int64_t rank = rankOf(indices) - 1;
  require(batchDims >= 0 && batchDims <= rank,
          "it cannot have {0} batch axes with indices of rank {1}", batchDims,
          rankOf(indices));
  Shape shape = b.shapeOf(indices);
  int64_t length = b.fixed(shape.back(), "number of indexed axes");
  require(length > 0 && length <= static_cast<int64_t>(refops::kMaxRank),
          "it cannot index {0} axes", length);
  Coordinates at;
  for (int64_t axis : llvm::seq(batchDims))
    at.push_back(counting(b, shape[axis], rank - axis));
  for (Value column : splitEvenly(b, indices, -1, length))
    at.push_back(squeeze(b, column, -1));
  return at;
}

Coordinates elementCoordinates(GraphBuilder &b, Value indices, int64_t axis) {
  axis = axisOf(axis, rankOf(indices));
  Coordinates at;
  for (auto [other, size] : llvm::enumerate(b.shapeOf(indices)))
    at.push_back(static_cast<int64_t>(other) == axis
                     ? indices
                     : counting(b, size, rankOf(indices) - other));
  return at;
}

/// The coordinates as positions along the indexed axes, taken as one.
static Value rowsAt(GraphBuilder &b, Value data, const Coordinates &at,
                    bool wraps) {
  require(static_cast<int64_t>(at.size()) <= rankOf(data),
          "it indexes {0} axes of a tensor of rank {1}", at.size(),
          rankOf(data));
  Value rows;
  for (auto [indices, size] : llvm::zip(at, b.shapeOf(data))) {
    Value before =
        rows ? binary(b, Binary::Mul, rows, scalarOfSize(b, size)) : nullptr;
    rows = plus(b, checkedIndices(b, indices, size, wraps), before);
  }
  return rows;
}

Value gatherAt(GraphBuilder &b, Value data, const Coordinates &at, bool wraps) {
  Value rows = rowsAt(b, data, at, wraps);
  Shape from = b.shapeOf(data);
  Shape shape{b.product(ArrayRef(from).take_front(at.size()))};
  llvm::append_range(shape, llvm::drop_begin(from, at.size()));
  return readAlong(b, reshape(b, data, shape), rows, 0, 0);
}

Value scatterAt(GraphBuilder &b, Value data, const Coordinates &at,
                Value updates, std::optional<Binary> combiner, bool wraps) {
  requireSameElements({data, updates});
  Type element = elementOf(data);
  Value rows = rowsAt(b, data, at, wraps);
  Shape shape = b.shapeOf(data), wanted = b.shapeOf(rows);
  Size count = b.product(wanted);
  llvm::append_range(wanted, llvm::drop_begin(shape, at.size()));
  requireRank(updates, wanted.size(), "updates");
  for (auto [given, size] : llvm::zip(b.shapeOf(updates), wanted))
    b.same(given, size, "the updates have a size of {0} where {1} is wanted");

  if (combiner) {
    require(element.isIntOrFloat(), "the op does not take {0}",
            describe(element));
    data = widened(b, data);
    updates = widened(b, updates);
  }
  data = flatten(b, data, at.size());
  Size width = b.shapeOf(data)[1], zero = b.size(0), one = b.size(1);
  Value source = b.storageOf(reshape(b, updates, {count, width}));
  rows = reshape(b, rows, count);
  auto merge = [&](ValueRange in) {
    return apply(b, *combiner, computeType(element), in[0], in[1]);
  };

  // Positions may repeat, so the order of the writes matters.
  Value result =
      repeat(b, count, b.storageOf(data), [&](Size step, Values all) -> Values {
        Value row = convertElements(
            b, tensor::ExtractOp::create(b, rows, b.valueOf(step)),
            b.getIndexType());
        if (!isOneInteger(width)) {
          Value update = sliceAlong(b, source, 0, {step, one});
          if (combiner)
            update =
                mapBroadcast(b, {sliceAlong(b, all[0], 0, {row, one}), update},
                             elementOf(source), merge);
          return {insertSlice(b, all[0], update, {row, zero})};
        }
        Values from{b.valueOf(step), b.valueOf(zero)}, to{row, from[1]};
        Value update = tensor::ExtractOp::create(b, source, from);
        if (combiner)
          update = merge({tensor::ExtractOp::create(b, all[0], to), update});
        return {tensor::InsertOp::create(b, update, all[0], to)};
      })[0];
  return convert(b, reshape(b, withTypeOf(b, result, data), shape), element);
}

Value oneHot(GraphBuilder &b, Value indices, Size depth, int64_t axis, Value on,
             Value off) {
  int64_t rank = rankOf(indices) + 1;
  axis = axisOf(axis, rank);
  b.checkNotNegative(depth);
  indices = unsqueeze(b, convert(b, indices, b.getI64Type()), axis);
  return select(
      b, binary(b, Binary::Equal, indices, counting(b, depth, rank - axis)),
      reshape(b, on, {}), reshape(b, off, {}));
}

} // namespace mlir::ref::importer

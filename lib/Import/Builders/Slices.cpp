#include "Import/Builders/Slices.h"

#include "Import/Builders/Known.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

constexpr const char *kOutside = "index {0} is outside an axis of size {1}";

/// Longer than any axis.
constexpr int64_t kFar = refops::kMaxTensorBytes;

SmallVector<Span> wholeSpans(GraphBuilder &b, Value x) {
  return llvm::map_to_vector(b.shapeOf(x),
                             [&](Size size) { return Span{b.size(0), size}; });
}

static Size wrapped(GraphBuilder &b, Size index, Size size) {
  return b.choose(Predicate::slt, index, b.size(0),
                  b.compute<arith::AddIOp>(index, size), index);
}

Span spanBetween(GraphBuilder &b, Size size, Size start, Size end,
                 int64_t step) {
  require(step != 0, "a step cannot be 0");
  step = std::clamp(step, -kFar, kFar);
  Size least = b.size(step > 0 ? 0 : -1);
  Size most = b.compute<arith::AddIOp>(size, least);
  auto inside = [&](Size index) {
    // The common bounds stay recognizable on an axis of unknown size.
    std::optional<int64_t> known = getConstantIntValue(index);
    if (known && *known >= kFar)
      return most;
    if (known == 0 && step > 0)
      return index;
    index = wrapped(b, index, size);
    return b.compute<arith::MinSIOp>(
        b.choose(Predicate::slt, index, b.size(0), least, index), most);
  };
  Size first = inside(start), last = inside(end);
  Size distance = step > 0 ? b.compute<arith::SubIOp>(last, first)
                           : b.compute<arith::SubIOp>(first, last);
  Size count = b.compute<arith::CeilDivUIOp>(b.atLeastZero(distance),
                                             b.size(std::abs(step)));
  return {first, count, isOneInteger(count) ? 1 : step};
}

/// Holds the least and the greatest of some indices to an axis.
static void checkIndices(GraphBuilder &b, Size least, Size greatest, Size size,
                         bool wraps) {
  b.check(Predicate::slt, greatest, size, kOutside);
  Size first = wraps ? b.compute<arith::SubIOp>(b.size(0), size) : b.size(0);
  b.check(Predicate::sge, least, first, "index {0} is below the least, {1}");
}

Span spanAt(GraphBuilder &b, Size size, Size index) {
  checkIndices(b, index, index, size, /*wraps=*/true);
  return {wrapped(b, index, size), b.size(1)};
}

/// The elements of a known vector at constant positions.
static Value pick(GraphBuilder &b, Value x, ArrayRef<Size> shape,
                  ArrayRef<int64_t> positions) {
  Values all = elementsOf(b, x), taken;
  for (int64_t position : positions)
    taken.push_back(all[position < 0 ? position + all.size() : position]);
  return withTypeOf(b, fromElements(b, shape, storageType(elementOf(x)), taken),
                    x);
}

Value slice(GraphBuilder &b, Value x, ArrayRef<Span> spans) {
  Shape offsets, shape, steps;
  for (const Span &span : spans) {
    offsets.push_back(span.offset);
    shape.push_back(span.count);
    steps.push_back(b.size(span.step));
  }
  if (shape == b.shapeOf(x) && llvm::all_of(steps, isOneInteger))
    return x;
  if (isKnown(x) && isa<Attribute>(offsets[0]) && isa<Attribute>(shape[0])) {
    Integers positions;
    for (int64_t index : llvm::seq(*getConstantIntValue(shape[0])))
      positions.push_back(*getConstantIntValue(offsets[0]) +
                          index * spans[0].step);
    return pick(b, x, shape, positions);
  }
  Value result = extractSlice(b, b.storageOf(x), offsets, shape, steps);
  return withTypeOf(b, b.shaped(result, shape), x);
}

Values split(GraphBuilder &b, Value x, int64_t axis, ArrayRef<Size> sizes) {
  axis = axisOf(axis, rankOf(x));
  SmallVector<Span> spans = wholeSpans(b, x);
  Shape offsets{b.size(0)};
  for (Size size : sizes) {
    b.checkNotNegative(size);
    b.check(Predicate::sle, size,
            b.compute<arith::SubIOp>(spans[axis].count, offsets.back()),
            "a part of size {0} does not fit where {1} elements are left");
    offsets.push_back(b.compute<arith::AddIOp>(offsets.back(), size));
  }
  b.same(offsets.back(), spans[axis].count,
         "the parts add up to {0}, but the axis has size {1}");
  Values parts;
  for (auto [offset, size] : llvm::zip(offsets, sizes)) {
    spans[axis] = {offset, size};
    parts.push_back(slice(b, x, spans));
  }
  return parts;
}

Values splitEvenly(GraphBuilder &b, Value x, int64_t axis, int64_t count) {
  Size size = b.shapeOf(x)[axisOf(axis, rankOf(x))];
  return split(b, x, axis, Shape(count, b.quotient(size, b.size(count))));
}

/// The indices must have been checked.
static Value gatherElements(GraphBuilder &b, Value data, Value indices,
                            ArrayRef<Size> shape, Gathering options) {
  int64_t axis = options.axis;
  int64_t indexAxes = rankOf(indices) - options.batchDims;
  SmallVector<AffineExpr> loops;
  for (int64_t loop : llvm::concat<int64_t>(llvm::seq(options.batchDims),
                                            llvm::seq(axis, axis + indexAxes)))
    loops.push_back(b.getAffineDimExpr(loop));
  Indexed input{indices,
                AffineMap::get(shape.size(), 0, loops, b.getContext())};
  Size size = b.shapeOf(data)[axis];
  Value result =
      mapElements(b, shape, elementOf(data), input, [&](ValueRange in) {
        Size index = convertElements(b, in[0], b.getIndexType());
        if (options.wraps)
          index = wrapped(b, index, size);
        Values position;
        for (int64_t from : llvm::seq(rankOf(data)))
          position.push_back(
              from == axis ? b.valueOf(index)
                           : linalg::IndexOp::create(
                                 b, from < axis ? from : from + indexAxes - 1));
        return tensor::ExtractOp::create(b, data, position);
      });
  return b.shaped(result, shape);
}

Value gather(GraphBuilder &b, Value data, Value indices, Gathering options) {
  Type indexType = elementOf(indices);
  require(indexType.isSignlessInteger() && !indexType.isInteger(1),
          "its indices must be signed integers, not {0}", describe(indexType));
  int64_t axis = options.axis = axisOf(options.axis, rankOf(data));
  int64_t batch = options.batchDims;
  require(batch >= 0 && batch <= std::min(axis, rankOf(indices)),
          "it cannot have {0} batch axes", batch);

  Shape from = b.shapeOf(data), chosen = b.shapeOf(indices);
  Shape shape(ArrayRef(from).take_front(axis));
  for (int64_t shared : llvm::seq(batch))
    shape[shared] =
        b.same(from[shared], chosen[shared], "batch sizes {0} and {1} differ");
  llvm::append_range(shape, llvm::drop_begin(chosen, batch));
  llvm::append_range(shape, llvm::drop_begin(from, axis + 1));

  Size least = extreme(b, Binary::Min, indices, 0);
  checkIndices(b, least, extreme(b, Binary::Max, indices, -1), from[axis],
               options.wraps);
  if (isKnown(data) && isKnown(indices) && dataOf(indices))
    return pick(b, data, shape, integersOf(indices, "indices"));
  if (isKnown(indices) && batch == 0 && typeOf(indices).getNumElements() == 1) {
    SmallVector<Span> spans = wholeSpans(b, data);
    spans[axis] = {wrapped(b, sizesOf(b, indices, "indices")[0], from[axis]),
                   b.size(1)};
    return reshape(b, slice(b, data, spans), shape);
  }
  return withTypeOf(
      b, gatherElements(b, b.storageOf(data), indices, shape, options), data);
}

} // namespace mlir::ref::importer

#include "Import/Builders/Padding.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::ref::importer {

/// Where the `count` elements from `first` on, outside an axis, come from.
static Value sourcesOf(GraphBuilder &b, Size first, Size count, Size size,
                       Padding mode) {
  Value at = plus(b, counting(b, count), scalarOfSize(b, first));
  Size last = b.subtract(size, b.size(1));
  if (mode == Padding::Edge)
    return clip(b, at, scalarOfSize(b, b.size(0)), scalarOfSize(b, last));
  Size period = mode == Padding::Wrap      ? size
                : mode == Padding::Reflect ? b.add(last, last)
                                           : b.add(size, size);
  period = b.compute<arith::MaxSIOp>(period, b.size(1));
  at = binary(b, Binary::Mod, at, scalarOfSize(b, period));
  if (mode == Padding::Wrap)
    return at;
  Size mirror = b.subtract(period, b.size(mode == Padding::Symmetric));
  return binary(b, Binary::Min, at,
                binary(b, Binary::Sub, scalarOfSize(b, mirror), at));
}

static Value extend(GraphBuilder &b, Value x, int64_t axis, Size before,
                    Size after, Padding mode) {
  Size size = b.shapeOf(x)[axis];
  Values parts;
  auto addEdge = [&](Size first, Size count) {
    if (!isZeroInteger(count))
      parts.push_back(
          gather(b, x, sourcesOf(b, first, count, size, mode), {axis}));
  };
  addEdge(b.subtract(b.size(0), before), before);
  parts.push_back(x);
  addEdge(size, after);
  return concat(b, parts, axis);
}

/// What stands for 0 in storage.
static Value zeroOf(GraphBuilder &b, Type element) {
  auto quantized = dyn_cast<quant::UniformQuantizedType>(element);
  return element.isFloat()
             ? floatConstant(b, element, 0)
             : integerConstant(b, storageType(element),
                               quantized ? quantized.getZeroPoint() : 0);
}

Value pad(GraphBuilder &b, Value x, ArrayRef<Size> before, ArrayRef<Size> after,
          Padding mode, Value fill) {
  SmallVector<Span> kept = wholeSpans(b, x);
  require(before.size() == kept.size() && after.size() == kept.size(),
          "it needs two amounts for each of {0} axes", kept.size());
  Shape low(before), high(after), shape;
  Size limit = b.size(refops::kMaxTensorBytes);
  for (auto [span, first, last] : llvm::zip(kept, low, high)) {
    for (Size amount : {first, last})
      b.check(Predicate::ule, b.add(amount, limit), b.add(limit, limit),
              "a padding is above the limit of " +
                  Twine(refops::kMaxTensorBytes));
    Size total = b.add(b.add(first, span.count), last);
    b.check(Predicate::sge, total, b.size(0),
            "its padding leaves {0} elements");
    // A cut may reach past the axis, into the padding at its other end.
    auto takeCut = [&, &span = span](Size &amount, Size &other) {
      Size wanted = b.atLeastZero(b.subtract(b.size(0), amount));
      if (isZeroInteger(wanted))
        return wanted;
      if (mode != Padding::Constant)
        b.check(Predicate::sle, wanted, span.count,
                "it cannot cut {0} elements from {1}");
      Size cut = b.compute<arith::MinSIOp>(wanted, span.count);
      amount = b.add(amount, wanted);
      other = b.subtract(other, b.subtract(wanted, cut));
      span.count = b.subtract(span.count, cut);
      return cut;
    };
    span.offset = takeCut(first, last);
    takeCut(last, first);
    shape.push_back(total);
  }
  x = slice(b, x, kept);

  if (mode != Padding::Constant) {
    for (auto [axis, first, last] : llvm::enumerate(low, high))
      x = extend(b, x, axis, first, last, mode);
    return x;
  }
  if (shape == b.shapeOf(x))
    return x;
  if (fill)
    requireSameElements({x, fill});
  tensorType(shape, elementOf(x));
  Value value = fill ? onlyElementOf(b, fill) : zeroOf(b, elementOf(x));
  return insertSlice(
      b, withTypeOf(b, b.shaped(filled(b, shape, value), shape), x), x, low);
}

Value padAlong(GraphBuilder &b, Value x, int64_t axis, Size before, Size after,
               Value fill) {
  Shape low(rankOf(x), b.size(0)), high(low);
  low[axisOf(axis, rankOf(x))] = before;
  high[axisOf(axis, rankOf(x))] = after;
  return pad(b, x, low, high, Padding::Constant, fill);
}

Value tile(GraphBuilder &b, Value x, ArrayRef<Size> repeats) {
  require(static_cast<int64_t>(repeats.size()) == rankOf(x),
          "it needs a count for each of {0} axes", rankOf(x));
  // Each copy is a step along a new axis, in front of the one that repeats.
  Shape apart, copies, shape;
  for (auto [size, count] : llvm::zip(b.shapeOf(x), repeats)) {
    if (!isOneInteger(count)) {
      apart.push_back(b.size(1));
      copies.push_back(count);
    }
    apart.push_back(size);
    copies.push_back(size);
    shape.push_back(b.product({count, size}));
  }
  return reshape(b, expand(b, reshape(b, x, apart), copies), shape);
}

} // namespace mlir::ref::importer

#include "Import/Builders/Sampling.h"

#include "Import/Builders/Gather.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Slices.h"

namespace mlir::ref::importer {

Value asReals(GraphBuilder &b, Value x) {
  Type element = elementOf(x);
  if (!element.isInteger())
    return widened(b, x);
  return convert(b, x,
                 element.getIntOrFloatBitWidth() > 16 ? Type(b.getF64Type())
                                                      : b.getF32Type());
}

Reals rounded(const Reals &places, bool tiesUp, float slack) {
  Reals before = places.with(Unary::Floor), excess = places - before - 0.5;
  return excess
      .with(tiesUp ? Binary::GreaterEqual : Binary::Greater,
            tiesUp ? -slack : slack)
      .choose(before + 1.0, before);
}

Value sample(Value x, int64_t axis, const Reals &places) {
  GraphBuilder &b = *places.b;
  Size size = b.shapeOf(x)[axis];
  b.check(Predicate::sgt, size, b.size(0), "it cannot resize an empty axis");
  // As integers, since f32 may round the last place of a long axis up.
  Value inside = clip(b, convert(b, places.values, b.getI64Type()),
                      scalarOfSize(b, b.size(0)),
                      scalarOfSize(b, b.subtract(size, b.size(1))));
  return take(b, x, inside, axis);
}

/// Of an element at a distance `d` from the place.
static Reals weightAt(const Reals &d, const Interpolation &how) {
  if (how.kernel == Interpolation::Linear)
    return d.like(1) - d;
  Reals near = (d * (how.slope + 2) - (how.slope + 3)) * d * d + 1.0;
  Reals far = (((d - 5.0) * d + 8.0) * d - 4.0) * how.slope;
  return d.with(Binary::Less, 1.0).choose(near, far);
}

/// The places and weights of the taps, on an axis without ends.
static std::pair<Reals, Reals> kernelAround(const Reals &places,
                                            const Interpolation &how) {
  GraphBuilder &b = *places.b;
  if (how.kernel == Interpolation::Nearest) {
    Value nearest = unsqueeze(b, places.with(Unary::Round).values, {0});
    return {{&b, nearest},
            {&b, padRank(b, places.like(1).values, rankOf(nearest))}};
  }
  Reals reach = places.like(how.kernel == Interpolation::Cubic ? 2 : 1);
  Size half =
      (how.shrinks ? reach / *how.shrinks : reach).with(Unary::Ceil).asSize();
  Reals steps = Reals::below(b, b.add(half, half), elementOf(places.values),
                             1 + rankOf(places.values)) -
                b.subtract(half, b.size(1));
  Reals before = places.with(Unary::Floor);
  Reals distance = (places - before - steps).with(Unary::Abs);
  if (how.shrinks)
    distance = (distance * *how.shrinks).clipped(0, reach);
  return {before + steps, weightAt(distance, how)};
}

Taps tapsAround(const Reals &places, Size size, const Interpolation &how) {
  GraphBuilder &b = *places.b;
  auto [at, weights] = kernelAround(places, how);
  Reals last = places.like(size) - 1.0;
  if (how.outside == Interpolation::Zeros ||
      how.outside == Interpolation::Nothing)
    weights = at.liesWithin(0, last).choose(weights, weights.like(0));
  if (how.outside == Interpolation::Symmetric ||
      how.outside == Interpolation::Reflect) {
    double repeats = how.outside == Interpolation::Symmetric ? 1 : 0;
    Reals period = ((last + repeats) * 2.0).with(Binary::Max, 1.0);
    at = at - at.with(Binary::FloorDiv, period) * period;
    at = at.with(Binary::Min, period - repeats - at);
  }
  if (how.shrinks || how.outside == Interpolation::Nothing)
    weights = weights / Reals{&b, reduce(b, Binary::Add, weights.values, {0},
                                         /*keepDims=*/true)};
  return {at.clipped(0, last).values, weights.values};
}

Value combineTaps(GraphBuilder &b, Value x, int64_t first, ArrayRef<Taps> axes,
                  Binary combiner) {
  Type element = elementOf(x), storage = storageType(element);
  Shape shape = b.shapeOf(x), points;
  for (const Taps &taps : axes)
    points = b.broadcast(points,
                         ArrayRef<Size>(b.shapeOf(taps.indices)).drop_front());
  shape.insert(
      shape.erase(shape.begin() + first, shape.begin() + first + axes.size()),
      points.begin(), points.end());
  tensorType(shape, element);

  // The loops are the result's axes, and then the taps of each axis.
  AffineMap loops = b.getMultiDimIdentityMap(shape.size() + axes.size());
  SmallVector<Indexed> inputs;
  auto read = [&](Value table, size_t axis) {
    SmallVector<AffineExpr> indices{loops.getResult(shape.size() + axis)};
    Shape kept = b.shapeOf(table);
    for (auto [index, size] : llvm::enumerate(llvm::drop_begin(kept)))
      if (!isOneInteger(size))
        indices.push_back(loops.getResult(first + index));
    kept.erase(std::remove_if(kept.begin() + 1, kept.end(), isOneInteger),
               kept.end());
    inputs.push_back(
        {b.storageOf(reshape(b, table, kept)),
         AffineMap::get(loops.getNumDims(), 0, indices, b.getContext())});
  };
  // Only AVX-512 converts a vector of floats to i64.
  for (auto [axis, taps] : llvm::enumerate(axes))
    read(elementOf(taps.indices).isF32()
             ? convert(b, taps.indices, b.getI32Type())
             : convert(b, taps.indices, b.getI64Type()),
         axis);
  for (auto [axis, taps] : llvm::enumerate(axes))
    if (taps.weights)
      read(convert(b, taps.weights, element), axis);

  Value data = b.storageOf(x), zero = identityOf(b, Binary::Add, element);
  Value one = identityOf(b, Binary::Mul, element);
  Value start = filled(b, shape, identityOf(b, combiner, element));
  Value result = buildGeneric(
      b, inputs, {start, loops.getMajorSubMap(shape.size())},
      [&](ValueRange in) {
        Values position;
        for (size_t loop : llvm::seq(shape.size() - points.size()))
          position.push_back(linalg::IndexOp::create(
              b, static_cast<int64_t>(loop) < first ? loop
                                                    : loop + points.size()));
        for (auto [axis, index] : llvm::enumerate(in.take_front(axes.size())))
          position.insert(position.begin() + first + axis,
                          convertElements(b, index, b.getIndexType()));
        Value weight = one;
        for (Value factor : in.drop_front(axes.size()).drop_back())
          weight = apply(b, Binary::Mul, storage, weight, factor);
        Value term = apply(b, Binary::Mul, storage, weight,
                           tensor::ExtractOp::create(b, data, position));
        term = arith::SelectOp::create(
            b, apply(b, Binary::Equal, storage, weight, zero), zero, term);
        return apply(b, combiner, element, in.back(), term);
      });
  return b.retype(b.shaped(result, shape), element);
}

Value interpolate(Value x, int64_t axis, const Reals &places,
                  const Interpolation &how) {
  GraphBuilder &b = *places.b;
  Type element = elementOf(x);
  require(element.isFloat(), "it cannot interpolate {0}", describe(element));
  Taps taps = tapsAround(places, b.shapeOf(x)[axis], how);
  if (how.shrinks)
    return combineTaps(b, x, axis, taps);
  // Written out, so few terms fuse with the layers that follow.
  int64_t count = typeOf(taps.indices).getDimSize(0);
  Value sum;
  for (auto [at, weights] : llvm::zip_equal(
           splitEvenly(b, taps.indices, 0, count),
           splitEvenly(b, convert(b, taps.weights, element), 0, count))) {
    Value factor = padRank(b, squeeze(b, weights, {0}), rankOf(x) - axis);
    sum = plus(b,
               binary(b, Binary::Mul,
                      sample(x, axis, {&b, squeeze(b, at, {0})}), factor),
               sum);
  }
  return sum;
}

} // namespace mlir::ref::importer

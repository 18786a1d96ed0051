#include "Import/Builders/Resize.h"

#include "Import/Builders/Gather.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

Reals Reals::below(GraphBuilder &b, Size count, Type real) {
  b.check(Predicate::sgt, count, b.size(0), "it cannot resize an axis to {0}");
  return {&b, convert(b, counting(b, count), real)};
}

Reals Reals::rounded(bool tiesUp, float slack) const {
  Reals before = with(Unary::Floor), excess = *this - before - 0.5;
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
  return gather(b, x, inside,
                {axis, /*batchDims=*/0, /*wraps=*/false, /*isInRange=*/true});
}

/// Of the element that lies `tap` past the one before the place.
static Reals weightOf(const Reals &fraction, int tap,
                      const Interpolation &how) {
  if (!how.isCubic)
    return tap == 0 ? fraction.like(1) - fraction : fraction;
  Reals d = (fraction - tap).with(Unary::Abs);
  double a = how.slope;
  return tap == 0 || tap == 1 ? (d * (a + 2) - (a + 3)) * d * d + 1.0
                              : (((d - 5.0) * d + 8.0) * d - 4.0) * a;
}

Value interpolate(Value x, int64_t axis, const Reals &places,
                  const Interpolation &how) {
  GraphBuilder &b = *places.b;
  Type element = elementOf(x);
  require(element.isFloat(), "it cannot interpolate {0}", describe(element));
  Reals size = Reals::of(b, b.shapeOf(x)[axis], elementOf(places.values));
  Reals before = places.with(Unary::Floor), fraction = places - before;
  SmallVector<std::pair<Reals, Reals>> taps;
  Reals none = places.like(0), total = none;
  for (int tap :
       how.isCubic ? llvm::seq_inclusive(-1, 2) : llvm::seq_inclusive(0, 1)) {
    Reals at = before + tap, weight = weightOf(fraction, tap, how);
    if (how.excludesOutside) {
      weight = at.with(Binary::Less, size).choose(weight, none);
      weight = at.with(Binary::Less, none).choose(none, weight);
      total = total + weight;
    }
    taps.emplace_back(at, weight);
  }
  Value sum;
  for (const auto &[at, weight] : taps) {
    Reals share = how.excludesOutside ? weight / total : weight;
    Value factor =
        padRank(b, convert(b, share.values, element), rankOf(x) - axis);
    sum = plus(b, binary(b, Binary::Mul, sample(x, axis, at), factor), sum);
  }
  return sum;
}

} // namespace mlir::ref::importer

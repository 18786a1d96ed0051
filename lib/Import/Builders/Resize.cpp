#include "Import/Builders/Resize.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

Value realOfSize(GraphBuilder &b, Size size) {
  return convert(b, scalarOfSize(b, size), b.getF64Type());
}

namespace {

/// Arithmetic on a vector of f64, with an element for each of the result's.
class Places {
public:
  Places(GraphBuilder &b, Value values) : b(&b), values(values) {}
  Places with(Binary kind, const Places &other) const {
    return {*b, binary(*b, kind, values, other.values)};
  }
  Places with(Binary kind, double number) const {
    return with(kind, {*b, scalar(*b, b->getF64Type(), number)});
  }
  Places with(Unary kind) const { return {*b, unary(*b, kind, values)}; }
  template <typename T>
  Places operator+(const T &other) const {
    return with(Binary::Add, other);
  }
  template <typename T>
  Places operator-(const T &other) const {
    return with(Binary::Sub, other);
  }
  template <typename T>
  Places operator*(const T &other) const {
    return with(Binary::Mul, other);
  }
  template <typename T>
  Places operator/(const T &other) const {
    return with(Binary::Div, other);
  }
  /// Of comparisons.
  Places choose(const Places &ifTrue, const Places &ifFalse) const {
    return {*b, select(*b, values, ifTrue.values, ifFalse.values)};
  }

  GraphBuilder *b;
  Value values;
};

} // namespace

/// Where each new element lies on the old axis. `length` is `count` before it
/// was rounded down.
static Places placesOf(const Places &index, const Places &size,
                       const Places &count, const Places &length,
                       Sampling::Grid grid) {
  using Grid = Sampling::Grid;
  if (grid == Grid::Corners)
    return index * (size - 1.0) / (length - 1.0).with(Binary::Max, 1.0);
  if (grid == Grid::Starts)
    return index * size / length;
  Places centre = index + 0.5;
  if (grid == Grid::Symmetric)
    centre = centre + (length - count) / 2.0;
  if (grid == Grid::CentresToStarts)
    return centre * size / length;
  Places place = centre * size / length - 0.5;
  return grid == Grid::PyTorch ? place * (count - 1.0).with(Binary::Min, 1.0)
                               : place;
}

static Places nearest(const Places &places, Sampling::Rounding rounding) {
  using Rounding = Sampling::Rounding;
  if (rounding == Rounding::HalfDown)
    return (places - 0.5).with(Unary::Ceil);
  if (rounding == Rounding::HalfUp)
    return (places + 0.5).with(Unary::Floor);
  return places.with(rounding == Rounding::Down ? Unary::Floor : Unary::Ceil);
}

/// Of the element that lies `tap` past the one before the place.
static Places weightOf(const Places &fraction, int tap, const Sampling &how) {
  Places d = (fraction - static_cast<double>(tap)).with(Unary::Abs);
  double a = how.slope;
  if (how.kind == Sampling::Kind::Linear)
    return d * -1.0 + 1.0;
  return tap == 0 || tap == 1 ? (d * (a + 2) - (a + 3)) * d * d + 1.0
                              : (((d - 5.0) * d + 8.0) * d - 4.0) * a;
}

Value resample(GraphBuilder &b, Value x, int64_t axis, Size count, Value scale,
               const Sampling &how) {
  Size old = b.shapeOf(x)[axis];
  b.check(Predicate::sgt, old, b.size(0), "it cannot resize an empty axis");
  b.check(Predicate::sgt, count, b.size(0), "it cannot resize an axis to {0}");
  Places size(b, realOfSize(b, old)), whole(b, realOfSize(b, count));
  Places places =
      placesOf({b, convert(b, counting(b, count), b.getF64Type())}, size, whole,
               scale ? size * Places(b, scale) : whole, how.grid);
  auto inside = [&](const Places &at) {
    return at.with(Binary::Max, 0.0).with(Binary::Min, size - 1.0);
  };
  auto read = [&](const Places &at) {
    return gather(b, x, convert(b, inside(at).values, b.getI64Type()),
                  {axis, /*batchDims=*/0, /*wraps=*/false, /*isInRange=*/true});
  };
  if (how.kind == Sampling::Kind::Nearest)
    return read(nearest(places, how.rounding));

  Type element = elementOf(x);
  require(element.isFloat(), "it cannot interpolate {0}", describe(element));
  Places before = places.with(Unary::Floor), fraction = places - before;
  SmallVector<std::pair<Places, Places>> taps;
  Places total(b, scalar(b, b.getF64Type(), how.excludesOutside ? 0 : 1));
  for (int tap : how.kind == Sampling::Kind::Linear
                     ? llvm::seq_inclusive(0, 1)
                     : llvm::seq_inclusive(-1, 2)) {
    Places at = before + static_cast<double>(tap),
           weight = weightOf(fraction, tap, how);
    if (how.excludesOutside) {
      weight = at.with(Binary::Equal, inside(at)).choose(weight, weight * 0.0);
      total = total + weight;
    }
    taps.emplace_back(at, weight);
  }
  Value sum;
  for (const auto &[at, weight] : taps) {
    Value share = padRank(b, convert(b, (weight / total).values, element),
                          rankOf(x) - axis);
    sum = plus(b, binary(b, Binary::Mul, read(at), share), sum);
  }
  return sum;
}

} // namespace mlir::ref::importer

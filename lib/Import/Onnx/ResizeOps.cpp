// ONNX's Resize, and the Upsample that came before it. Scales, sizes and places
// are computed in f32, step by step as ONNX Runtime does: f32 has no third, and
// exact arithmetic on its 0.33333334 would put element 1 just before place 3.

#include "Import/Builders/Reductions.h"
#include "Import/Builders/Resize.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

namespace {

struct Resizing {
  enum Mode : uint8_t { Nearest, Linear, Cubic } mode;
  /// What the old and the new elements have in line.
  enum Grid : uint8_t {
    Centres,
    PyTorch,
    Symmetric,
    Corners,
    Starts,
    CentresToStarts
  } grid = Starts;
  /// Before opset 11, places are rounded up on an axis that shrinks.
  enum Rounding : uint8_t {
    HalfDown,
    HalfUp,
    Down,
    Up,
    Early
  } rounding = Early;
  Interpolation weights = {};
  /// Whether each axis has a size of its own, and no scale.
  bool stretches = false;
};

struct NewAxis {
  int64_t axis;
  Size count;
  Reals scale;
};

} // namespace

static Reals realOf(GraphBuilder &b, Size size) {
  return Reals::of(b, size, b.getF32Type());
}

/// Rounds down.
static Size sizeOf(const Reals &real) {
  GraphBuilder &b = *real.b;
  return sizesOf(b, convert(b, real.values, b.getI64Type()), "scales")[0];
}

/// Where each new element lies on the old axis.
static Reals placesOf(const Reals &index, const Reals &size, const Reals &count,
                      const Reals &scale, Resizing::Grid grid) {
  if (grid == Resizing::Corners)
    return index * (size - 1.0) / (count - 1.0).with(Binary::Max, 1.0);
  if (grid == Resizing::Starts)
    return index / scale;
  if (grid == Resizing::Symmetric) {
    Type wide = index.b->getF64Type();
    Reals offset = size / 2.0 * (size.like(1) - count / (scale * size));
    return (offset.as(wide) + (index.as(wide) + 0.5) / scale.as(wide) - 0.5)
        .as(elementOf(index.values));
  }
  Reals centre = (index + 0.5) / scale;
  if (grid == Resizing::CentresToStarts)
    return scale.with(Binary::Equal, 1.0).choose(index, centre);
  return grid == Resizing::PyTorch
             ? (centre - 0.5) * (count - 1.0).with(Binary::Min, 1.0)
             : centre - 0.5;
}

static Reals nearest(const Reals &places, const Reals &scale,
                     Resizing::Rounding rounding) {
  // ONNX Runtime takes a place this close to a half for a tie.
  constexpr float kSlack = 1e-6F;
  if (rounding == Resizing::HalfDown || rounding == Resizing::HalfUp)
    return places.rounded(rounding == Resizing::HalfUp, kSlack);
  Reals down = places.with(Unary::Floor), up = places.with(Unary::Ceil);
  if (rounding == Resizing::Early)
    return scale.with(Binary::Less, 1.0).choose(up, down);
  return rounding == Resizing::Up ? up : down;
}

/// PyTorch's nearest to given sizes, where it multiplies by their ratio. If
/// that takes another element than `found`, exact arithmetic decides.
static Reals arbitrated(const Reals &found, const Reals &index,
                        const Reals &size, const Reals &count) {
  Type wide = index.b->getF64Type();
  Reals exact =
      (index.as(wide) * size.as(wide) / count.as(wide)).with(Unary::Floor);
  return found.with(Binary::Equal, (index * (size / count)).with(Unary::Floor))
      .choose(found, exact.as(elementOf(found.values)));
}

static Value resize(GraphBuilder &b, Value x, ArrayRef<NewAxis> axes,
                    const Resizing &how) {
  // An image that keeps all its sizes is copied, whatever the scales are.
  Shape old = b.shapeOf(x);
  Size changes = b.size(0);
  for (const NewAxis &each : axes)
    changes =
        b.choose(Predicate::eq, each.count, old[each.axis], changes, b.size(1));
  if (isZeroInteger(changes))
    return x;
  for (auto [axis, count, scale] : axes) {
    if (singleReal(scale.values) == 1.0)
      continue;
    scale = realOf(b, changes)
                .with(Binary::Equal, 0.0)
                .choose(scale.like(1), scale);
    Reals index = Reals::below(b, count, b.getF32Type()),
          size = realOf(b, old[axis]);
    Reals places = placesOf(index, size, realOf(b, count), scale, how.grid);
    if (how.mode != Resizing::Nearest) {
      x = interpolate(x, axis, places, how.weights);
      continue;
    }
    places = nearest(places, scale, how.rounding);
    if (how.stretches && how.grid == Resizing::Starts &&
        how.rounding == Resizing::Down)
      places = arbitrated(places, index, size, realOf(b, count));
    x = sample(x, axis, places);
  }
  return x;
}

static SmallVector<NewAxis> byScales(GraphBuilder &b, Value x,
                                     ArrayRef<int64_t> axes, Value given) {
  b.wantsFixedSizes |= !dataOf(given);
  SmallVector<double> scales = realsOf(given, "scales");
  require(scales.size() == axes.size(), "it needs {0} scales, not {1}",
          axes.size(), scales.size());
  SmallVector<NewAxis> all;
  for (auto [axis, scale] : llvm::zip_equal(axes, scales)) {
    require(scale > 0 && scale <= 0x1p20, "it cannot have a scale of {0}",
            scale);
    Size old = b.shapeOf(x)[axis];
    Reals size = realOf(b, old);
    all.push_back({axis,
                   scale == std::floor(scale)
                       ? b.product({old, b.size(static_cast<int64_t>(scale))})
                       : sizeOf(size * scale),
                   size.like(scale)});
  }
  return all;
}

/// `keeps` chooses the one scale of all axes, if they are to have one.
static SmallVector<NewAxis> toSizes(GraphBuilder &b, Value x,
                                    ArrayRef<int64_t> axes, Value given,
                                    std::optional<Binary> keeps) {
  Shape old = b.shapeOf(x), sizes = sizesOf(b, given, "sizes");
  require(sizes.size() == axes.size(), "it needs {0} sizes, not {1}",
          axes.size(), sizes.size());
  SmallVector<NewAxis> all;
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    Reals count = realOf(b, size);
    all.push_back(
        {axis, size,
         size == old[axis] ? count.like(1) : count / realOf(b, old[axis])});
  }
  if (!keeps || all.empty())
    return all;
  Reals scale = all[0].scale;
  for (const NewAxis &each : all)
    scale = scale.with(*keeps, each.scale);
  for (NewAxis &each : all)
    each = {each.axis, sizeOf((scale * realOf(b, old[each.axis])).rounded()),
            scale};
  return all;
}

static Values importUpsample(const Node &n) {
  size_t mode = n.choice("mode", {"nearest", "linear", "bilinear"});
  Value x = n.input(0),
        scales = n.has("scales") ? n.tensor("scales") : n.input(1);
  return {resize(n.b, x, byScales(n.b, x, allAxes(x), scales),
                 {mode == 0 ? Resizing::Nearest : Resizing::Linear})};
}

static Values importResize(const Node &n) {
  if (n.opset < 11)
    return importUpsample(n);
  require(!n.flag("antialias"), "antialias is not supported");
  Resizing how{static_cast<Resizing::Mode>(
                   n.choice("mode", {"nearest", "linear", "cubic"})),
               static_cast<Resizing::Grid>(n.choice(
                   "coordinate_transformation_mode",
                   {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                    "align_corners", "asymmetric", "tf_half_pixel_for_nn"})),
               static_cast<Resizing::Rounding>(n.choice(
                   "nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                    "floor", "ceil"}))};
  how.weights = {how.mode == Resizing::Cubic, n.real("cubic_coeff_a", -0.75),
                 n.flag("exclude_outside")};
  n.optionalInput(1); // The region is for a crop.
  std::optional<Binary> keeps;
  if (size_t policy = n.choice("keep_aspect_ratio_policy",
                               {"stretch", "not_larger", "not_smaller"}))
    keeps = policy == 1 ? Binary::Min : Binary::Max;

  Value x = n.input(0);
  Integers axes = n.has("axes") ? n.integers("axes") : allAxes(x);
  require(axesOf(axes, rankOf(x)).count() == axes.size(),
          "an axis is given twice");
  for (int64_t &axis : axes)
    axis = axisOf(axis, rankOf(x));
  auto isGiven = [&](size_t index) {
    Value list = n.optionalInput(index);
    return list && !llvm::is_contained(typeOf(list).getShape(), 0);
  };
  require(isGiven(2) != isGiven(3), "it needs either scales or sizes");
  how.stretches = isGiven(3) && !keeps;
  return {resize(n.b, x,
                 isGiven(2) ? byScales(n.b, x, axes, n.input(2))
                            : toSizes(n.b, x, axes, n.input(3), keeps),
                 how)};
}

constexpr OnnxOp kOps[] = {
    {"Resize", widely<importResize>, "extrapolation_value"},
    {"Upsample", widely<importUpsample>}};

ArrayRef<OnnxOp> onnxResizeOps() { return kOps; }

} // namespace mlir::ref::importer

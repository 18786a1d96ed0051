// ONNX's Resize, and the Upsample that came before it.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Resize.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

using Grid = Sampling::Grid;
using Rounding = Sampling::Rounding;

/// Rounds a real number of rank 0 down.
static Size sizeOfReal(GraphBuilder &b, Value real) {
  return sizesOf(b, convert(b, real, b.getI64Type()), "scales")[0];
}

static Value resizeByScales(GraphBuilder &b, Value x, ArrayRef<int64_t> axes,
                            Value given, Sampling how, bool isEarly) {
  b.wantsFixedSizes |= !dataOf(given);
  SmallVector<double> scales = realsOf(given, "scales");
  require(scales.size() == axes.size(), "it needs {0} scales, not {1}",
          axes.size(), scales.size());
  for (auto [axis, scale] : llvm::zip_equal(axes, scales)) {
    require(scale > 0 && scale <= 0x1p20, "it cannot have a scale of {0}",
            scale);
    if (scale == 1)
      continue;
    // In f32, as in ONNX Runtime, 0.7 of 10 is 7.
    Size old = b.shapeOf(x)[axis];
    Size count =
        scale == std::floor(scale)
            ? b.product({old, b.size(static_cast<int64_t>(scale))})
            : sizeOfReal(
                  b, scaled(b, convert(b, realOfSize(b, old), b.getF32Type()),
                            scale));
    require(how.grid != Grid::Corners || scale == std::floor(scale) ||
                static_cast<double>(b.fixed(count, "result")) ==
                    scale * static_cast<double>(b.fixed(old, "image")),
            "runtimes disagree on align_corners where a scale gives no whole "
            "size; give it sizes");
    if (isEarly)
      how.rounding = scale < 1 ? Rounding::Up : Rounding::Down;
    x = resample(b, x, axis, count, scalar(b, b.getF64Type(), scale), how);
  }
  return x;
}

static Value resizeToSizes(const Node &n, ArrayRef<int64_t> axes,
                           const Sampling &how) {
  GraphBuilder &b = n.b;
  Value x = n.input(0), scale;
  Shape old = b.shapeOf(x), sizes = sizesOf(b, n.input(3), "sizes");
  require(sizes.size() == axes.size(), "it needs {0} sizes, not {1}",
          axes.size(), sizes.size());
  if (size_t policy = n.choice("keep_aspect_ratio_policy",
                               {"stretch", "not_larger", "not_smaller"})) {
    for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
      Value own =
          binary(b, Binary::Div, realOfSize(b, size), realOfSize(b, old[axis]));
      scale =
          scale ? binary(b, policy == 1 ? Binary::Min : Binary::Max, scale, own)
                : own;
    }
    for (auto [axis, size] : llvm::zip_equal(axes, sizes))
      size = sizeOfReal(
          b, plus(b, binary(b, Binary::Mul, scale, realOfSize(b, old[axis])),
                  scalar(b, b.getF64Type(), 0.5)));
  }
  for (auto [axis, size] : llvm::zip_equal(axes, sizes))
    if (scale || size != old[axis])
      x = resample(b, x, axis, size, scale, how);
  return x;
}

static Values importUpsample(const Node &n) {
  size_t mode = n.choice("mode", {"nearest", "linear", "bilinear"});
  Sampling how{mode == 0 ? Sampling::Kind::Nearest : Sampling::Kind::Linear,
               Grid::Starts};
  return {resizeByScales(n.b, n.input(0), allAxes(n.input(0)),
                         n.has("scales") ? n.tensor("scales") : n.input(1), how,
                         /*isEarly=*/true)};
}

static Values importResize(const Node &n) {
  if (n.opset < 11)
    return importUpsample(n);
  require(!n.flag("antialias"), "antialias is not supported");
  Sampling how{static_cast<Sampling::Kind>(
                   n.choice("mode", {"nearest", "linear", "cubic"})),
               static_cast<Grid>(n.choice(
                   "coordinate_transformation_mode",
                   {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                    "align_corners", "asymmetric", "tf_half_pixel_for_nn"})),
               static_cast<Rounding>(n.choice(
                   "nearest_mode", {"round_prefer_floor", "round_prefer_ceil",
                                    "floor", "ceil"})),
               n.real("cubic_coeff_a", -0.75), n.flag("exclude_outside")};
  Value x = n.input(0), sizes = n.optionalInput(3);
  Integers axes = n.has("axes") ? n.integers("axes") : allAxes(x);
  require(axesOf(axes, rankOf(x)).count() == axes.size(),
          "an axis is given twice");
  for (int64_t &axis : axes)
    axis = axisOf(axis, rankOf(x));
  n.optionalInput(1); // The region is for a crop.
  n.optionalInput(2); // Exporters give empty scales beside sizes.
  if (sizes && !llvm::is_contained(typeOf(sizes).getShape(), 0))
    return {resizeToSizes(n, axes, how)};
  return {resizeByScales(n.b, x, axes, n.input(2), how, /*isEarly=*/false)};
}

constexpr OnnxOp kOps[] = {
    {"Resize", widely<importResize>, "extrapolation_value"},
    {"Upsample", widely<importUpsample>}};

ArrayRef<OnnxOp> onnxResizeOps() { return kOps; }

} // namespace mlir::ref::importer

// ONNX's Resize, with which vision transformers fit their table of positions to
// an image.

#include "Import/Builders/Known.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Resize.h"
#include "Import/Onnx/Ops.h"

namespace mlir::ref::importer {

/// Each element along a resized axis has an entry in a table.
constexpr int64_t kLongestAxis = 1 << 20;

namespace {
enum class Grid : uint8_t { Centres, PyTorch, Symmetric, Corners, Starts };
} // namespace

/// Where each element of a resized axis lies on the old one. The new `length`
/// is not yet rounded down.
static SmallVector<double> placesOf(const Node &n, double size, double length) {
  require(length >= 1 && length <= kLongestAxis,
          "a resized axis must have a size from 1 to {0}", kLongestAxis);
  auto grid = static_cast<Grid>(
      n.choice("coordinate_transformation_mode",
               {"half_pixel", "pytorch_half_pixel", "half_pixel_symmetric",
                "align_corners", "asymmetric"}));
  double count = std::floor(length);
  require(grid != Grid::Corners || count == length,
          "runtimes disagree on align_corners where a scale gives no whole "
          "size; give it sizes");
  auto placeOf = [&](double index) {
    if (count == 1 && (grid == Grid::PyTorch || grid == Grid::Corners))
      return 0.0;
    if (grid == Grid::Corners)
      return index * (size - 1) / (length - 1);
    if (grid == Grid::Starts)
      return index * size / length;
    double shift = grid == Grid::Symmetric ? (length - count) / 2 : 0;
    return (index + 0.5 + shift) * size / length - 0.5;
  };
  return llvm::map_to_vector(llvm::seq(static_cast<int>(count)), placeOf);
}

static void roundToNearest(const Node &n, MutableArrayRef<double> places) {
  size_t mode =
      n.choice("nearest_mode",
               {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  for (double &place : places)
    place = std::array{std::ceil(place - 0.5), std::floor(place + 0.5),
                       std::floor(place), std::ceil(place)}[mode];
}

static Values importResize(const Node &n) {
  GraphBuilder &b = n.b;
  require(n.opset >= 11, "export the model with opset 11 or later");
  require(!n.flag("antialias"), "antialias is not supported");
  n.choice("keep_aspect_ratio_policy", {"stretch"});
  Sampling how{static_cast<Sampling::Kind>(
                   n.choice("mode", {"nearest", "linear", "cubic"})),
               n.real("cubic_coeff_a", -0.75), n.flag("exclude_outside")};
  Value x = n.input(0);
  Integers axes = n.has("axes") ? n.integers("axes") : allAxes(x);
  Shape sizes;
  SmallVector<double> scales;
  if (Value given = n.optionalInput(3)) {
    sizes = sizesOf(b, given, "sizes");
  } else {
    b.wantsFixedSizes |= !dataOf(n.input(2));
    scales = realsOf(n.input(2), "scales");
  }
  require(llvm::all_equal({sizes.size() + scales.size(), axes.size(),
                           size_t(axesOf(axes, rankOf(x)).count())}),
          "it needs one size or scale for each of its distinct axes");

  for (auto [index, given] : llvm::enumerate(axes)) {
    int64_t axis = axisOf(given, rankOf(x));
    Size old = b.shapeOf(x)[axis];
    if (sizes.empty() ? scales[index] == 1 : sizes[index] == old)
      continue;
    auto size = static_cast<double>(b.fixed(old, "image"));
    SmallVector<double> places = placesOf(
        n, size,
        sizes.empty() ? scales[index] * size
                      : static_cast<double>(b.fixed(sizes[index], "result")));
    if (how.kind == Sampling::Kind::Nearest)
      roundToNearest(n, places);
    x = resample(b, x, axis, places, how);
  }
  return {x};
}

constexpr OnnxOp kOps[] = {{"Resize", widely<importResize>}};

ArrayRef<OnnxOp> onnxResizeOps() { return kOps; }

} // namespace mlir::ref::importer

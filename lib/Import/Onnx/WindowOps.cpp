// ONNX's convolutions and poolings, and its shuffles of pixels.

#include "Import/Builders/Convolution.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Pooling.h"
#include "Import/Builders/Quantization.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Shuffles.h"
#include "Import/Onnx/Activations.h"
#include "Import/Onnx/Ops.h"
#include "Import/Onnx/Quantization.h"

namespace mlir::ref::importer {

static size_t spatialAxesOf(const Node &n) {
  require(rankOf(n.input(0)) > 2, "its image must have rank 3 or more");
  return rankOf(n.input(0)) - 2;
}

static Integers listOf(const Node &n, StringRef name, size_t length,
                       int64_t otherwise) {
  Integers list = n.has(name) ? n.integers(name) : Integers(length, otherwise);
  require(list.size() == length, "it needs {0} {1}, not {2}", length, name,
          list.size());
  return list;
}

static Geometry geometryOf(const Node &n, bool roundsUp = false) {
  size_t count = spatialAxesOf(n);
  Integers strides = listOf(n, "strides", count, 1),
           pads = listOf(n, "pads", 2 * count, 0);
  Integers dilations = listOf(n, "dilations", count, 1);
  size_t mode = n.text("auto_pad", "").empty()
                    ? 0
                    : n.choice("auto_pad",
                               {"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"});
  if (mode != 0)
    llvm::fill(pads, 0);
  Geometry geometry{n.flag("channels_last") ? Channels::Last : Channels::First,
                    {}};
  for (size_t axis : llvm::seq(count))
    geometry.axes.push_back({strides[axis], dilations[axis], pads[axis],
                             pads[count + axis],
                             static_cast<Sliding::Same>(mode % 3), roundsUp});
  return geometry;
}

static Convolution convolutionOf(const Node &n, Value weights) {
  size_t count = spatialAxesOf(n);
  requireRank(weights, count + 2, "weights");
  if (n.has("kernel_shape"))
    for (auto [given, size] :
         llvm::zip_equal(listOf(n, "kernel_shape", count, 0),
                         llvm::drop_begin(typeOf(weights).getShape(), 2)))
      require(ShapedType::isDynamic(size) || given == size,
              "its kernel_shape has {0} where its weights have {1}", given,
              size);
  return {geometryOf(n), n.integer("group", 1), {}};
}

static Values importConv(const Node &n) {
  return {convolve(n.b, n.input(0), n.input(1), n.optionalInput(2),
                   convolutionOf(n, n.input(1)))};
}

static Values importFusedConv(const Node &n) {
  Value sum = plus(n.b, importConv(n)[0], n.optionalInput(3));
  ArrayRef<float> alphas = n.reals("activation_params");
  if (!n.has("activation"))
    return {sum};
  ArrayRef<float> betas = alphas.drop_front(alphas.empty() ? 0 : 1);
  return {takeActivation(n.b, n.text("activation", ""), alphas, betas)(sum)};
}

static Values importConvTranspose(const Node &n) {
  Convolution how = convolutionOf(n, n.input(1));
  size_t count = how.axes.size();
  for (int64_t extra : listOf(n, "output_padding", count, 0))
    how.spreads.push_back({extra});
  if (n.has("output_shape")) {
    // Some exporters include the batch and the channels.
    Integers sizes = n.integers("output_shape");
    require(sizes.size() == count || sizes.size() == count + 2,
            "its output_shape needs {0} sizes, not {1}", count, sizes.size());
    for (auto [spread, size] :
         llvm::zip_equal(how.spreads, ArrayRef(sizes).take_back(count))) {
      tensorType(std::max<int64_t>(size, 0), n.b.getI8Type());
      spread.size = n.b.size(std::max<int64_t>(size, 0));
    }
  }
  return {convolve(n.b, n.input(0), n.input(1), n.optionalInput(2), how)};
}

static Values importConvInteger(const Node &n) {
  return {convolveIntegers(n.b, n.input(0), n.optionalInput(2), n.input(1),
                           n.optionalInput(3), convolutionOf(n, n.input(1)))};
}

static Values importQLinearConv(const Node &n) {
  GraphBuilder &b = n.b;
  Convolution how = convolutionOf(n, n.input(3));
  Value image = dequantizeLinear(b, n.input(0),
                                 {n.input(1), n.input(2), how.channelAxis()});
  Value weights = dequantizeLinear(b, n.input(3), {n.input(4), n.input(5), 0});
  Value bias = n.optionalInput(8);
  if (bias && !(quantizedSource(image) && quantizedSource(weights)))
    bias = dequantizeLinear(
        b, bias, {binary(b, Binary::Mul, n.input(1), n.input(4)), {}, 0});
  return {quantizeLinear(b, convolve(b, image, weights, bias, how),
                         {n.input(6), n.input(7), how.channelAxis()},
                         elementOf(n.input(7)))};
}

static Pooling poolingOf(const Node &n) {
  require(n.has("kernel_shape"), "the attribute 'kernel_shape' is missing");
  Integers window = listOf(n, "kernel_shape", spatialAxesOf(n), 0);
  return {geometryOf(n, n.flag("ceil_mode")),
          getAsIndexOpFoldResult(n.b.getContext(), window)};
}

static Values importLpPool(const Node &n) {
  GraphBuilder &b = n.b;
  auto p = static_cast<double>(n.integer("p", 2));
  require(p > 0, "its p must be positive");
  auto power = [&](Value x, double exponent) {
    return binary(b, Binary::Pow, x, scalar(b, elementOf(x), exponent));
  };
  return {power(
      sumPool(b, power(unary(b, Unary::Abs, n.input(0)), p), poolingOf(n)),
      1 / p)};
}

static Values importAveragePool(const Node &n) {
  return {
      averagePool(n.b, n.input(0), poolingOf(n), n.flag("count_include_pad"))};
}

constexpr OnnxOp kOps[] = {
    {"AveragePool", widely<importAveragePool>},
    {"Conv", importConv},
    {"ConvInteger", importConvInteger},
    {"ConvTranspose", importConvTranspose},
    {"DepthToSpace",
     [](const Node &n) -> Values {
       return {depthToSpace(n.b, n.input(0), Channels::First,
                            n.integer("blocksize"),
                            n.choice("mode", {"DCR", "CRD"}) == 1)};
     }},
    {"LpPool", widely<importLpPool>},
    {"MaxPool",
     [](const Node &n) -> Values {
       return {maxPool(n.b, n.input(0), poolingOf(n))};
     },
     "storage_order"},
    {"QLinearConv", importQLinearConv},
    {"SpaceToDepth",
     [](const Node &n) -> Values {
       return {spaceToDepth(n.b, n.input(0), Channels::First,
                            n.integer("blocksize"),
                            n.choice("mode", {"DCR", "CRD"}) == 1)};
     }},
    {"com.microsoft.FusedConv", widely<importFusedConv>},
    {"com.microsoft.QLinearConv", importQLinearConv},
};

ArrayRef<OnnxOp> onnxWindowOps() { return kOps; }

} // namespace mlir::ref::importer

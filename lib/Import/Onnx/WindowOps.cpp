// ONNX's convolutions and poolings, and its shuffles of pixels.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Convolution.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Pooling.h"
#include "Import/Builders/Quantization.h"
#include "Import/Builders/Sampling.h"
#include "Import/Builders/Shuffles.h"
#include "Import/Builders/Slices.h"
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

static Geometry geometryOf(const Node &n, size_t count, bool roundsUp = false) {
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
  return {geometryOf(n, count), n.integer("group", 1), {}};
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

/// Samples each window, and then convolves those as an image of windows by
/// taps.
static Values importDeformConv(const Node &n) {
  GraphBuilder &b = n.b;
  Value weights = n.input(1), offsets = n.input(2), mask = n.optionalInput(4);
  Convolution how = convolutionOf(n, weights);
  Shape from = b.shapeOf(n.input(0)), kernel = b.shapeOf(weights),
        window(llvm::drop_begin(kernel, 2));
  Windows windows(b, n.input(0), how, window);
  Size groups = b.size(n.integer("offset_group", 1)), taps = b.product(window);
  b.check(Predicate::sgt, groups, b.size(0),
          "it cannot have {0} groups of offsets");
  Shape result = windows.shapeOf(kernel[0]),
        places(llvm::drop_begin(result, 2));
  Size count = b.product(places), one = b.size(1);

  // Each of these has some numbers for each of [batch, groups, taps, windows].
  auto numbersOf = [&](Value given, int64_t numbers) {
    requireRank(given, rankOf(weights), "offsets and mask");
    for (auto [size, wanted] : llvm::zip_equal(
             b.shapeOf(given),
             windows.shapeOf(b.product({groups, taps, b.size(numbers)}))))
      b.same(size, wanted,
             "its offsets or its mask have a size of {0} where {1} is wanted");
    given = reshape(b, given, {from[0], groups, taps, b.size(numbers), count});
    return splitEvenly(b, moveAxis(b, given, 3, 0), 0, numbers);
  };
  auto asPoints = [&](Value numbers) {
    return Reals{&b, transpose(b, squeeze(b, numbers, {0}), {0, 3, 2, 1})};
  };
  Shape split(from);
  split[0] = b.product({from[0], groups});
  split[1] = b.quotient(from[1], groups);
  SmallVector<Taps> axes{
      {reshape(b, counting(b, split[0]), {one, from[0], one, one, groups})}};
  Shape all(window);
  all.append(places);
  auto rank = static_cast<int64_t>(window.size());
  for (auto [index, axis, sliding, shifts] :
       llvm::enumerate(windows.axes, how.axes, numbersOf(offsets, rank))) {
    Type real = elementOf(offsets);
    Reals plain = Reals::below(b, axis.count, real, rank - index) *
                      b.size(sliding.stride) -
                  axis.before +
                  Reals::below(b, window[index], real, 2 * rank - index) *
                      b.size(sliding.dilation);
    Value at = plus(b, shifts,
                    reshape(b, expand(b, plain.values, all), {taps, count}));
    axes.push_back(tapsAround(asPoints(at), axis.size,
                              {Interpolation::Linear, Interpolation::Zeros}));
  }
  if (mask)
    axes[1].weights = binary(b, Binary::Mul, axes[1].weights,
                             asPoints(numbersOf(mask, 1)[0]).values);

  Value samples = combineTaps(
      b, moveAxis(b, reshape(b, n.input(0), split), 1, -1), 0, axes);
  Value sums = convolve(b, reshape(b, samples, {from[0], count, taps, from[1]}),
                        reshape(b, weights, {kernel[0], kernel[1], one, taps}),
                        n.optionalInput(3),
                        {{Channels::Last, {{}, {}}}, how.groups, {}});
  return {reshape(b, moveAxis(b, sums, -1, 1), result)};
}

/// Each pixel gathers from the blocks that cover it.
static Values importCol2Im(const Node &n) {
  GraphBuilder &b = n.b;
  requireRank(n.input(0), 3, "input");
  Shape from = b.shapeOf(n.input(0)),
        sizes = sizesOf(b, n.input(1), "image_shape"),
        block = sizesOf(b, n.input(2), "block_shape"), counts;
  require(!sizes.empty() && sizes.size() == block.size(),
          "its image has {0} axes, and its blocks {1}", sizes.size(),
          block.size());
  Geometry geometry = geometryOf(n, sizes.size());
  auto rank = static_cast<int64_t>(sizes.size());
  SmallVector<Taps> axes;
  Shape joined{from[0]};
  Integers order{0};
  for (auto [index, size, taps, how] :
       llvm::enumerate(sizes, block, geometry.axes)) {
    b.checkNotNegative(size);
    b.check(Predicate::sgt, taps, b.size(0),
            "its blocks cannot have a size of {0}");
    Size stride = b.size(how.stride), one = b.size(1),
         step = b.size(how.reachOf(2) - 1);
    Size room = b.subtract(b.add(size, b.size(how.before + how.after - 1)),
                           b.product({b.subtract(taps, one), step}));
    b.check(Predicate::sge, room, b.size(0),
            "its blocks do not fit the padded image");
    Size count = counts.emplace_back(
        b.add(b.compute<arith::DivUIOp>(room, stride), one));
    Type f64 = b.getF64Type();
    Reals pixel = Reals::below(b, size, f64, rank - index) + b.size(how.before);
    // Without dilation, only every stride-th tap can meet a pixel.
    Reals tap =
        how.dilation > 1
            ? Reals::below(b, taps, f64, rank + 1)
            : Reals::below(b, b.compute<arith::CeilDivUIOp>(taps, stride), f64,
                           rank + 1) *
                      stride +
                  pixel.with(Binary::Mod, stride);
    Reals start = (pixel - tap * step) / stride;
    Reals meets = start.with(Unary::Floor)
                      .clipped(0, start.like(count) - 1.0)
                      .with(Binary::Equal, start)
                      .with(Binary::And, tap.with(Binary::Less, taps));
    axes.push_back(
        {meets.choose(tap * count + start, tap.like(0)).values, meets.values});
    joined.push_back(b.product({taps, count}));
    order.append({static_cast<int64_t>(2 + index),
                  static_cast<int64_t>(2 + rank + index)});
  }
  b.same(from[2], b.product(counts),
         "its input has {0} blocks, but its image takes {1}");
  Shape apart{from[0], b.quotient(from[1], block)};
  llvm::append_range(apart, llvm::concat<Size>(block, counts));
  order.push_back(1);
  joined.push_back(apart[1]);
  Value blocks =
      reshape(b, transpose(b, reshape(b, n.input(0), apart), order), joined);
  return {moveAxis(b, combineTaps(b, blocks, 1, axes), -1, 1)};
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
  return {geometryOf(n, window.size(), n.flag("ceil_mode")),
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

static Values importMaxPool(const Node &n) {
  GraphBuilder &b = n.b;
  Pooling how = poolingOf(n);
  Value image = n.input(0), largest = maxPool(b, image, how);
  bool isColumnMajor = n.flag("storage_order");
  if (!n.wants(1))
    return {largest, nullptr};
  Shape shape = b.shapeOf(image), sizes(llvm::drop_begin(shape, 2));
  Value pixels = pixelsOfLargest(b, image, largest, how);
  Size area = b.product(sizes);
  if (isColumnMajor) {
    Value numbers = reshape(b, counting(b, area), Shape(llvm::reverse(sizes)));
    numbers = transpose(b, numbers,
                        Integers(llvm::reverse(llvm::seq(rankOf(numbers)))));
    pixels = take(b, reshape(b, numbers, area), pixels);
  }
  Value planes = reshape(b, counting(b, b.product({shape[0], shape[1]})),
                         {shape[0], shape[1]});
  return {largest,
          plus(b, pixels,
               binary(b, Binary::Mul, padRank(b, planes, rankOf(image)),
                      scalarOfSize(b, area)))};
}

static Values importMaxUnpool(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  Pooling how = poolingOf(n);
  Shape shape = b.shapeOf(x);
  for (auto [size, taps, axis] :
       llvm::zip_equal(llvm::drop_begin(shape, 2), how.window, how.axes))
    size = b.add(b.product({size, b.size(axis.stride)}),
                 b.size(axis.reachOf(b.fixed(taps, "window")) - axis.stride -
                        axis.before - axis.after));
  if (n.optionalInput(2))
    shape = sizesOf(b, n.input(2), "output_shape");
  require(static_cast<int64_t>(shape.size()) == rankOf(x),
          "its output_shape needs {0} sizes, not {1}", rankOf(x), shape.size());
  Value zeros = expand(b, scalar(b, elementOf(x), 0), shape);
  return {reshape(b,
                  scatterAt(b, reshape(b, zeros, b.product(shape)),
                            {n.input(1)}, x, std::nullopt, /*wraps=*/false),
                  shape)};
}

constexpr OnnxOp kOps[] = {
    {"AveragePool", widely<importAveragePool>},
    {"Col2Im", widely<importCol2Im>},
    {"Conv", importConv},
    {"ConvInteger", importConvInteger},
    {"ConvTranspose", importConvTranspose},
    {"DeformConv", widely<importDeformConv>},
    {"DepthToSpace",
     [](const Node &n) -> Values {
       return {depthToSpace(n.b, n.input(0), Channels::First,
                            n.integer("blocksize"),
                            n.choice("mode", {"DCR", "CRD"}) == 1)};
     }},
    {"LpPool", widely<importLpPool>},
    {"MaxPool", importMaxPool},
    {"MaxUnpool", importMaxUnpool},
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

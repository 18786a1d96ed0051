// TFLite's ops on images, which have their channels last.

#include "Import/Builders/Convolution.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Pooling.h"
#include "Import/Builders/Resize.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Shuffles.h"
#include "Import/TFLite/Layer.h"

namespace mlir::ref::importer {

using tflite::Opcode;

template <typename Options>
static Geometry geometryOf(const Layer &l) {
  Geometry how{
      Channels::Last,
      {{l.option(&Options::stride_h)}, {l.option(&Options::stride_w)}}};
  if constexpr (!llvm::is_one_of<Options, tflite::Pool2DOptions,
                                 tflite::TransposeConvOptions>::value) {
    how.axes[0].dilation = l.option(&Options::dilation_h_factor);
    how.axes[1].dilation = l.option(&Options::dilation_w_factor);
  }
  if constexpr (std::is_same_v<Options, tflite::Conv3DOptions>)
    how.axes.insert(how.axes.begin(), {l.option(&Options::stride_d),
                                       l.option(&Options::dilation_d_factor)});
  if (l.option(&Options::padding) == tflite::WindowPadding::SAME)
    for (Sliding &axis : how.axes)
      axis.same = Sliding::Same::OddAfter;
  return how;
}

/// `order` gives the weights the axes that `convolve` takes. A transposed op
/// has the shape of its result first, then its weights, and then its image.
template <typename Options>
static Values importConvolution(const Layer &l, ArrayRef<int64_t> order,
                                bool isTransposed = false) {
  GraphBuilder &b = l.b;
  Value image = l.real(isTransposed ? 2 : 0),
        bias = l.optionalInput(isTransposed ? 3 : 2);
  requireRank(image, order.size(), "image");
  requireRank(l.input(1), order.size(), "weights");
  Value weights = dequantize(b, transpose(b, l.weights(1), order));
  Convolution how{geometryOf<Options>(l), 1, {}};
  if (isTransposed) {
    Shape sizes = sizesOf(b, l.input(0), "output shape");
    require(sizes.size() == order.size(), "its output shape needs {0} sizes",
            order.size());
    for (auto [index, axis] : llvm::enumerate(how.axes)) {
      axis.same = Sliding::Same::OddAfter;
      how.spreads.push_back({0, sizes[index + 1]});
    }
  } else {
    how.groups =
        b.fixed(b.quotient(b.shapeOf(image).back(), b.shapeOf(weights)[1]),
                "number of channels");
  }
  if (bias)
    bias = reshapeInferring(b, bias, {b.size(-1)});
  return {l.activate(convolve(b, image, weights, bias, how),
                     l.option(&Options::fused_activation_function))};
}

static Value averageInside(GraphBuilder &b, Value image, const Pooling &how) {
  return averagePool(b, image, how, /*countsPadding=*/false);
}

static Value rootMeanSquare(GraphBuilder &b, Value image, const Pooling &how) {
  return unary(b, Unary::Sqrt,
               averageInside(b, unary(b, Unary::Square, image), how));
}

template <Value (*Pool)(GraphBuilder &, Value, const Pooling &)>
static Values importPool(const Layer &l) {
  using Options = tflite::Pool2DOptions;
  Pooling how{geometryOf<Options>(l),
              {l.b.size(l.option(&Options::filter_height)),
               l.b.size(l.option(&Options::filter_width))}};
  return {l.activate(Pool(l.b, l.real(0), how),
                     l.option(&Options::fused_activation_function))};
}

template <typename Options, Sampling::Kind Kind>
static Values importResize(const Layer &l) {
  constexpr bool kIsNearest = Kind == Sampling::Kind::Nearest;
  bool aligns = l.option(&Options::align_corners),
       centres = l.option(&Options::half_pixel_centers);
  require(!aligns || !centres,
          "it cannot both align corners and centre pixels");
  Sampling how{Kind,
               aligns    ? Sampling::Grid::Corners
               : centres ? Sampling::Grid::Centres
                         : Sampling::Grid::Starts,
               aligns || centres ? Sampling::Rounding::HalfUp
                                 : Sampling::Rounding::Down};
  Value x = kIsNearest ? l.input(0) : l.real(0);
  requireRank(x, 4, "image");
  Shape sizes = sizesOf(l.b, l.input(1), "size");
  require(sizes.size() == 2, "it needs 2 sizes, not {0}", sizes.size());
  // Lines first, while there are few of them.
  for (int64_t axis : {2, 1})
    if (sizes[axis - 1] != l.b.shapeOf(x)[axis])
      x = resample(l.b, x, axis, sizes[axis - 1], {}, how);
  return {x};
}

/// Pads the axes after the batch by the third input, or with `cuts` cuts them.
static Value padBlocks(const Layer &l, Value x, bool cuts) {
  GraphBuilder &b = l.b;
  Shape amounts = sizesOf(b, l.input(2), "paddings");
  require(amounts.size() % 2 == 0 &&
              static_cast<int64_t>(amounts.size() / 2) < rankOf(x),
          "it needs two amounts for each axis of its block");
  Shape before(rankOf(x), b.size(0)), after(before);
  for (auto [index, amount] : llvm::enumerate(amounts)) {
    b.checkNotNegative(amount);
    (index % 2 == 0 ? before : after)[1 + index / 2] =
        cuts ? b.subtract(b.size(0), amount) : amount;
  }
  return pad(b, x, before, after);
}

constexpr TFLiteOp kOps[] = {
    {Opcode::AVERAGE_POOL_2D, importPool<averageInside>},
    {Opcode::BATCH_TO_SPACE_ND,
     [](const Layer &l) -> Values {
       return {padBlocks(
           l, batchToSpace(l.b, l.input(0), integersOf(l.input(1), "block")),
           /*cuts=*/true)};
     }},
    {Opcode::CONV_2D,
     [](const Layer &l) {
       return importConvolution<tflite::Conv2DOptions>(l, {0, 3, 1, 2});
     }},
    {Opcode::CONV_3D,
     [](const Layer &l) {
       return importConvolution<tflite::Conv3DOptions>(l, {4, 3, 0, 1, 2});
     }},
    {Opcode::CONV_3D_TRANSPOSE,
     [](const Layer &l) {
       return importConvolution<tflite::Conv3DOptions>(l, {4, 3, 0, 1, 2},
                                                       /*isTransposed=*/true);
     }},
    {Opcode::DEPTHWISE_CONV_2D,
     [](const Layer &l) {
       return importConvolution<tflite::DepthwiseConv2DOptions>(l,
                                                                {3, 0, 1, 2});
     }},
    {Opcode::DEPTH_TO_SPACE,
     [](const Layer &l) -> Values {
       return {
           depthToSpace(l.b, l.input(0), Channels::Last,
                        l.option(&tflite::DepthToSpaceOptions::block_size))};
     }},
    {Opcode::L2_POOL_2D, importPool<rootMeanSquare>},
    {Opcode::MAX_POOL_2D, importPool<maxPool>},
    {Opcode::RESIZE_BILINEAR,
     importResize<tflite::ResizeBilinearOptions, Sampling::Kind::Linear>},
    {Opcode::RESIZE_NEAREST_NEIGHBOR,
     importResize<tflite::ResizeNearestNeighborOptions,
                  Sampling::Kind::Nearest>},
    {Opcode::SPACE_TO_BATCH_ND,
     [](const Layer &l) -> Values {
       return {spaceToBatch(l.b, padBlocks(l, l.input(0), /*cuts=*/false),
                            integersOf(l.input(1), "block"))};
     }},
    {Opcode::SPACE_TO_DEPTH,
     [](const Layer &l) -> Values {
       return {
           spaceToDepth(l.b, l.input(0), Channels::Last,
                        l.option(&tflite::SpaceToDepthOptions::block_size))};
     }},
    {Opcode::TRANSPOSE_CONV,
     [](const Layer &l) {
       return importConvolution<tflite::TransposeConvOptions>(
           l, {3, 0, 1, 2}, /*isTransposed=*/true);
     }},
};

ArrayRef<TFLiteOp> tfliteImageOps() { return kOps; }

} // namespace mlir::ref::importer

#include "Import/Builders/Convolution.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

namespace {

/// One spatial axis, once its padding is settled.
struct Axis {
  int64_t taps;
  Size before, after, windows;
};

} // namespace

static Axis settle(GraphBuilder &b, const Sliding &how, Size size,
                   Size window) {
  constexpr int64_t kMost = 1 << 20;
  int64_t taps = b.fixed(window, "window");
  require(std::min({taps, how.stride, how.dilation}) > 0 &&
              std::min(how.before, how.after) >= 0 &&
              std::max({taps, how.stride, how.dilation, how.before,
                        how.after}) <= kMost,
          "its window, strides and dilations must be from 1 to {0}, and its "
          "pads from 0 to that",
          kMost);
  Size reach = b.size((taps - 1) * how.dilation + 1),
       stride = b.size(how.stride);
  Size before = b.size(how.before), after = b.size(how.after);
  if (how.same != Sliding::Same::No) {
    Size steps =
        b.subtract(b.compute<arith::CeilDivUIOp>(size, stride), b.size(1));
    Size total = b.atLeastZero(
        b.subtract(b.add(b.product({steps, stride}), reach), size));
    before = b.compute<arith::DivUIOp>(total, b.size(2));
    after = b.subtract(total, before);
    if (how.same == Sliding::Same::OddBefore)
      std::swap(before, after);
  }
  Size padded = b.add(b.add(before, size), after);
  b.check(Predicate::sle, reach, padded,
          "a window of {0} does not fit a padded image of {1}");
  Size steps = b.compute<arith::DivUIOp>(b.subtract(padded, reach), stride);
  return {taps, before, after, b.add(steps, b.size(1))};
}

/// Makes [batch, groups, windows..., taps...] of [batch, groups, image...],
/// where the channels come last or before the taps.
static Value windowsOf(GraphBuilder &b, Value image, ArrayRef<Sliding> how,
                       ArrayRef<Axis> axes, bool channelsLast) {
  Shape from = b.shapeOf(image), shape{from[0], from[1]};
  Shape before(from.size(), b.size(0)), after(before);
  size_t count = axes.size(), firstTap = 2 + count + !channelsLast;
  SmallVector<AffineExpr> indices{b.getAffineDimExpr(0), b.getAffineDimExpr(1)};
  for (auto [index, axis] : llvm::enumerate(axes)) {
    shape.push_back(axis.windows);
    before[index + 2 + !channelsLast] = axis.before;
    after[index + 2 + !channelsLast] = axis.after;
    indices.push_back(b.getAffineDimExpr(2 + index) * how[index].stride +
                      b.getAffineDimExpr(firstTap + index) *
                          how[index].dilation);
  }
  for (const Axis &axis : axes)
    shape.push_back(b.size(axis.taps));
  size_t channels = channelsLast ? shape.size() : 2 + count;
  shape.insert(shape.begin() + channels, channelsLast ? from.back() : from[2]);
  indices.insert(channelsLast ? indices.end() : indices.begin() + 2,
                 b.getAffineDimExpr(channels));

  tensorType(shape, elementOf(image));
  Indexed input{pad(b, image, before, after),
                AffineMap::get(shape.size(), 0, indices, b.getContext())};
  return b.shaped(mapElements(b, shape, elementOf(image), input,
                              [](ValueRange in) { return in[0]; }),
                  shape);
}

/// With one channel to a group there is no product to speak of, so vectors run
/// along the image.
static Value convolveEachChannel(GraphBuilder &b, Value image, Value weights,
                                 ArrayRef<Sliding> how, ArrayRef<Axis> axes) {
  Shape shape = b.shapeOf(image), before(2, b.size(0)), after(before);
  size_t rank = shape.size(), loops = rank + axes.size();
  SmallVector<AffineExpr> pixels{b.getAffineDimExpr(0), b.getAffineDimExpr(1)};
  SmallVector<AffineExpr> taps{pixels[1]};
  for (auto [index, axis] : llvm::enumerate(axes)) {
    shape[index + 2] = axis.windows;
    before.push_back(axis.before);
    after.push_back(axis.after);
    taps.push_back(b.getAffineDimExpr(rank + index));
    pixels.push_back(b.getAffineDimExpr(index + 2) * how[index].stride +
                     taps.back() * how[index].dilation);
  }
  SmallVector<Indexed> inputs{
      {pad(b, image, before, after),
       AffineMap::get(loops, 0, pixels, b.getContext())},
      {squeeze(b, weights, 1), AffineMap::get(loops, 0, taps, b.getContext())}};
  Value sums = sumElements(
      b, shape, elementOf(image),
      b.getMultiDimIdentityMap(loops).getMajorSubMap(rank), inputs,
      [&](ValueRange in) { return arith::MulFOp::create(b, in[0], in[1]); });
  return b.shaped(sums, shape);
}

Value convolve(GraphBuilder &b, Value image, Value weights, Value bias,
               ArrayRef<Sliding> how, int64_t groups) {
  Type element = elementOf(image);
  require(element.isFloat(), "the op does not take {0}", describe(element));
  requireSameElements({image, weights});
  requireRank(image, how.size() + 2, "image");
  requireRank(weights, how.size() + 2, "weights");
  require(groups > 0, "it cannot have {0} groups", groups);
  image = widened(b, image);
  weights = widened(b, weights);
  bias = widened(b, bias);

  Shape from = b.shapeOf(image), kernel = b.shapeOf(weights);
  Size count = b.size(groups), outputs = b.quotient(kernel[0], count);
  int64_t channels = b.fixed(kernel[1], "number of channels");
  b.same(from[1], b.product({count, kernel[1]}),
         "the image has {0} channels, but the weights are for {1}");
  SmallVector<Axis> axes;
  Shape windows;
  for (auto [index, sliding] : llvm::enumerate(how)) {
    axes.push_back(settle(b, sliding, from[index + 2], kernel[index + 2]));
    windows.push_back(axes.back().windows);
  }
  if (bias)
    bias = reshape(b, bias, kernel[0]);
  if (channels == 1 && isOneInteger(outputs)) {
    Value sums = convolveEachChannel(b, image, weights, how, axes);
    return convert(
        b, plus(b, sums, bias ? padRank(b, bias, rankOf(image) - 1) : bias),
        element);
  }

  // The longer run of neighbouring elements goes last, to be copied as vectors.
  bool channelsLast = channels >= axes.back().taps;
  Shape grouped(from);
  grouped[1] = kernel[1];
  grouped.insert(grouped.begin() + 1, count);
  image = reshape(b, image, grouped);
  if (channelsLast) {
    image = moveAxis(b, image, 2, -1);
    weights = moveAxis(b, weights, 1, -1);
  }
  Size depth = b.product(ArrayRef(kernel).drop_front());
  Value rows = reshape(b, windowsOf(b, image, how, axes, channelsLast),
                       {from[0], count, b.product(windows), depth});

  BatchMatmulOptions options;
  options.transposeRhs = true;
  Shape matrix{count, outputs, depth};
  Value sums = matmul(
      b, rows, reshape(b, weights, ArrayRef(matrix).drop_front(groups == 1)),
      options);
  if (bias)
    sums = plus(b, sums, reshape(b, bias, {count, b.size(1), outputs}));
  windows.insert(windows.begin(), {from[0], kernel[0]});
  if (groups == 1) {
    // A transpose that comes last cancels against one in the next layer.
    Shape pixels(windows);
    std::rotate(pixels.begin() + 1, pixels.begin() + 2, pixels.end());
    return moveAxis(b, convert(b, reshape(b, sums, pixels), element), -1, 1);
  }
  return reshape(b, moveAxis(b, convert(b, sums, element), -1, -2), windows);
}

} // namespace mlir::ref::importer

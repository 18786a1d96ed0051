#include "Import/Builders/Windows.h"

#include "Import/Builders/Padding.h"

namespace mlir::ref::importer {

int64_t Sliding::reachOf(int64_t taps) const {
  constexpr int64_t kMost = 1 << 20;
  require(std::min({taps, stride, dilation}) > 0 &&
              std::min(before, after) >= 0 &&
              std::max({taps, stride, dilation, before, after}) <= kMost,
          "its window, strides and dilations must be from 1 to {0}, and its "
          "pads from 0 to that",
          kMost);
  return (taps - 1) * dilation + 1;
}

Windows::Axis settle(GraphBuilder &b, const Sliding &how, Size size,
                     int64_t taps) {
  Size reach = b.size(how.reachOf(taps)), stride = b.size(how.stride);
  Size before = b.size(how.before), after = b.size(how.after), one = b.size(1);
  if (how.same != Sliding::Same::No) {
    Size count = b.compute<arith::CeilDivUIOp>(size, stride);
    b.check(Predicate::sgt, size, b.size(0), "its image is empty");
    Size covered =
        how.stride == 1
            ? one
            : b.subtract(size, b.product({b.subtract(count, one), stride}));
    Size total = b.atLeastZero(b.subtract(reach, covered));
    before = b.compute<arith::DivUIOp>(total, b.size(2));
    after = b.subtract(total, before);
    if (how.same == Sliding::Same::OddBefore)
      std::swap(before, after);
    return {taps, size, before, after, count};
  }

  Size padded = b.add(size, b.size(how.before + how.after +
                                   (how.roundsUp ? how.stride - 1 : 0)));
  b.check(Predicate::sle, reach, padded,
          "a window of {0} does not fit a padded image of {1}");
  // A size that stays is then the very same `?`.
  Size count =
      how.stride == 1
          ? b.add(size, b.size(how.before + how.after + 1 - how.reachOf(taps)))
          : b.add(b.compute<arith::DivUIOp>(b.subtract(padded, reach), stride),
                  one);
  // No window starts behind the image.
  if (how.roundsUp)
    count = b.compute<arith::MinSIOp>(
        count, b.compute<arith::CeilDivUIOp>(b.add(size, before), stride));
  return {taps, size, before, after, count};
}

Windows::Windows(GraphBuilder &b, Value image, const Geometry &geometry,
                 ArrayRef<Size> window)
    : b(b), geometry(geometry) {
  requireRank(image, window.size() + 2, "image");
  Shape shape = b.shapeOf(image);
  batch = shape[0];
  for (auto [index, how, taps] : llvm::enumerate(geometry.axes, window))
    axes.push_back(settle(b, how, shape[geometry.spatialAxis(index)],
                          b.fixed(taps, "window")));
}

Shape Windows::shapeOf(ArrayRef<Size> channels) const {
  return geometry.arrange<Size>(
      batch, channels, llvm::map_to_vector(axes, std::mem_fn(&Axis::count)));
}

Value Windows::padded(Value image, Value fill) const {
  Shape before(rankOf(image), b.size(0)), after(before);
  for (auto [index, axis, how] : llvm::enumerate(axes, geometry.axes)) {
    int64_t place = geometry.spatialAxis(index);
    before[place] = axis.before;
    after[place] = axis.after;
    if (!how.roundsUp && isa<Value>(axis.count))
      continue;
    Size last =
        b.product({b.subtract(axis.count, b.size(1)), b.size(how.stride)});
    after[place] =
        b.atLeastZero(b.subtract(b.add(last, b.size(how.reachOf(axis.taps))),
                                 b.add(axis.before, axis.size)));
  }
  return pad(b, image, before, after, Padding::Constant, fill);
}

SmallVector<AffineExpr> Windows::loops(size_t first, size_t count) const {
  return llvm::map_to_vector(llvm::seq(first, first + count), [&](size_t loop) {
    return b.getAffineDimExpr(loop);
  });
}

SmallVector<AffineExpr> Windows::channelLoops(size_t channelAxes) const {
  return loops(geometry.channelAxis(), channelAxes);
}

SmallVector<AffineExpr> Windows::tapLoops(size_t channelAxes) const {
  return loops(1 + channelAxes + axes.size(), axes.size());
}

SmallVector<AffineExpr> Windows::indices(size_t channelAxes,
                                         ArrayRef<AffineExpr> channels) const {
  SmallVector<AffineExpr> pixels = loops(
      geometry.channels == Channels::First ? 1 + channelAxes : 1, axes.size());
  for (auto [pixel, tap, how] :
       llvm::zip_equal(pixels, tapLoops(channelAxes), geometry.axes))
    pixel = pixel * how.stride + tap * how.dilation;
  return geometry.arrange<AffineExpr>(b.getAffineDimExpr(0), channels, pixels);
}

} // namespace mlir::ref::importer

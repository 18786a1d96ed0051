#include "Import/Builders/WindowSums.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Quantization.h"
#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::ref::importer {

/// Fewer filters on one channel would leave most lanes idle.
constexpr int64_t kLeastFilters = 16;

Value centredElement(GraphBuilder &b, Value tensor, Value element,
                     Type sumType) {
  Value wide = convertElements(
      b, element, sumType, !plainType(elementOf(tensor)).isUnsignedInteger());
  std::optional<Quantization> quantization = Quantization::of(tensor.getType());
  if (!quantization || quantization->zeros[0] == 0)
    return wide;
  return arith::SubIOp::create(
      b, wide, integerConstant(b, sumType, quantization->zeros[0]));
}

/// Has `sizes` in place of one axis.
static Shape splitAxis(Shape shape, int64_t axis, ArrayRef<Size> sizes) {
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  return shape;
}

static Value repeatChannels(GraphBuilder &b, Value image, int64_t axis,
                            Size times) {
  Shape shape = b.shapeOf(image);
  Value copies = expand(b, unsqueeze(b, image, axis + 1),
                        splitAxis(shape, axis, {shape[axis], times}));
  shape[axis] = b.product({shape[axis], times});
  return reshape(b, copies, shape);
}

Value sumWindows(GraphBuilder &b, Value image, Value weights,
                 const Convolution &how, Type sumType) {
  Shape kernel = b.shapeOf(weights);
  Windows windows(b, image, how, ArrayRef(kernel).drop_front(2));
  int64_t axis = how.channelAxis();
  Size groups = b.size(how.groups), filters = b.quotient(kernel[0], groups);
  Size depth = b.size(b.fixed(kernel[1], "number of channels"));
  b.same(b.shapeOf(image)[axis], b.product({groups, depth}),
         "the image has {0} channels, but the weights are for {1}");
  Shape result = windows.shapeOf(kernel[0]);
  tensorType(result, sumType);
  if (llvm::any_of(result, isZeroInteger) || isZeroInteger(depth))
    return b.shaped(
        filled(b, result, arith::ConstantOp::create(b, b.getZeroAttr(sumType))),
        result);

  bool isDepthwise =
      how.groups > 1 && isOneInteger(depth) &&
      getConstantIntValue(filters).value_or(kLeastFilters) < kLeastFilters;
  if (isDepthwise && !isOneInteger(filters))
    image = repeatChannels(b, image, axis, filters);
  image = windows.padded(image);

  // Groups of several channels have an axis, and a loop, of their own.
  bool hasGroups = how.groups > 1 && !isDepthwise;
  Shape channels = hasGroups ? Shape{groups, filters} : Shape{kernel[0]};
  if (hasGroups) {
    image =
        reshape(b, image, splitAxis(b.shapeOf(image), axis, {groups, depth}));
    weights = reshape(b, weights, splitAxis(kernel, 0, channels));
  }
  Shape shape = windows.shapeOf(channels);
  unsigned loops = shape.size() + windows.axes.size() + (isDepthwise ? 0 : 1);
  SmallVector<AffineExpr> ofWeights = windows.channelLoops(channels.size());
  SmallVector<AffineExpr> ofImage(ofWeights);
  if (!isDepthwise)
    ofImage.back() = b.getAffineDimExpr(loops - 1);
  ofWeights.push_back(isDepthwise ? b.getAffineConstantExpr(0)
                                  : ofImage.back());
  ofWeights.append(windows.tapLoops(channels.size()));

  auto indexed = [&](Value tensor, ArrayRef<AffineExpr> indices) {
    return Indexed{b.storageOf(tensor),
                   AffineMap::get(loops, 0, indices, b.getContext())};
  };
  Value sums =
      sumElements(b, shape, sumType,
                  b.getMultiDimIdentityMap(loops).getMajorSubMap(shape.size()),
                  {indexed(image, windows.indices(channels.size(), ofImage)),
                   indexed(weights, ofWeights)},
                  [&](ValueRange in) {
                    Value pixel = centredElement(b, image, in[0], sumType);
                    return ArithBuilder(b, b.getLoc())
                        .mul(pixel, centredElement(b, weights, in[1], sumType));
                  });
  return reshape(b, b.shaped(sums, shape), result);
}

} // namespace mlir::ref::importer

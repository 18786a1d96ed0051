#include "Winograd/Layer.h"

#include "Graph/Factors.h"
#include "Graph/View.h"
#include "IR/Windows.h"
#include "Support/Constants.h"

using namespace mlir;
using namespace mlir::ref;
using winograd::Layer;

/// Finds the constant behind any transposes. Gives how far each loop steps
/// through it, or nothing. Its shape settles any `?` among their sizes.
static SmallVector<int64_t> findWeights(const Indexed &weights,
                                        MutableArrayRef<int64_t> sizes,
                                        Layer &layer) {
  View view{weights.value, {}};
  for (auto [index, size] :
       llvm::zip_equal(weights.map.getResults(),
                       cast<ShapedType>(weights.value.getType()).getShape())) {
    Digits &digits = view.axes.emplace_back();
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (size < 1 || (!loop && size > 1))
      return {};
    if (loop)
      sizes[loop.getPosition()] = size;
    if (size > 1)
      digits.push_back(loop.getPosition());
  }
  while (!ConstantBytes::of(view.tensor)) {
    auto step =
        stepBack(view, getAsIndexOpFoldResult(weights.map.getContext(), sizes));
    if (!std::holds_alternative<View>(step))
      return {};
    view = std::get<View>(step);
  }
  layer.weights.taps = constantBehind(view.tensor);
  SmallVector<int64_t> steps(sizes.size());
  int64_t step = 1;
  for (const Digits &digits : llvm::reverse(view.axes))
    for (unsigned loop : llvm::reverse(digits))
      steps[loop] = std::exchange(step, step * sizes[loop]);
  return steps;
}

/// Whether the transforms fit 16 bits, and the doubled sums 32.
static bool staysExact(const Layer &layer) {
  auto largest = [](ArrayRef<int64_t> zeros, bool isSigned) {
    double middle = isSigned ? -0.5 : 127.5, most = 0;
    for (int64_t zero : zeros)
      most = std::max(most, std::abs(static_cast<double>(zero) - middle));
    return most + 127.5;
  };
  Value zero = layer.image.zero.value;
  double pixel =
             largest(zero ? constantIntegers(zero) : SmallVector<int64_t>{0},
                     layer.image.isSigned),
         weight = largest(layer.weights.zeros, layer.weights.isSigned),
         growth = std::exp2(layer.doublings()),
         terms = static_cast<double>(layer.channels);
  for (const Layer::Axis &axis : layer.axes)
    terms *= static_cast<double>(axis.taps);
  return growth * std::max(pixel, growth * weight) <= INT16_MAX &&
         growth * terms * pixel * weight <= INT32_MAX;
}

static bool readTypes(const NewFactor &weights, Type sum, AffineExpr filter,
                      Layer &layer) {
  Type ofImage = getElementTypeOrSelf(layer.image.operand.value),
       ofWeights = getElementTypeOrSelf(weights.operand.value);
  const Indexed &zero = layer.image.zero;
  if (sum.isF32())
    return ofImage.isFloat() && ofWeights.isF32() && !zero.value &&
           !weights.zero.value;
  if (!sum.isInteger(32) || !ofImage.isInteger(8) || !ofWeights.isInteger(8) ||
      (zero.value && zero.map.getNumResults() > 0))
    return false;
  layer.isInteger = true;
  layer.weights.isSigned = weights.isSigned;
  if (weights.zero.value) {
    if (!llvm::all_of(weights.zero.map.getResults(),
                      [&](AffineExpr index) { return index == filter; }))
      return false;
    layer.weights.zeros = constantIntegers(weights.zero.value);
  }
  return staysExact(layer);
}

std::optional<Layer> Layer::of(linalg::GenericOp op) {
  Operation *term = termOf(op);
  if (!term || op->hasAttr(kScheduleAttr))
    return std::nullopt;
  std::optional<NewFactor> image = matchFactor(op, term->getOperand(0)),
                           weights = matchFactor(op, term->getOperand(1));
  if (!image || !weights)
    return std::nullopt;
  if (slides(weights->operand.map))
    std::swap(image, weights);
  AffineMap read = image->operand.map, ofWeights = weights->operand.map,
            written = op.getIndexingMapsArray().back();
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  if (!slides(read) || slides(ofWeights) || llvm::is_contained(sizes, 0) ||
      !written.isProjectedPermutation() ||
      written.getNumResults() != op.getNumParallelLoops() ||
      written.getNumResults() != read.getNumResults() ||
      llvm::any_of(loopsOf(written), [&](unsigned loop) {
        return linalg::isReductionIterator(op.getIteratorTypesArray()[loop]);
      }))
    return std::nullopt;

  Layer layer;
  layer.image = *image;
  SmallVector<int64_t> steps = findWeights(weights->operand, sizes, layer);
  // Each summed loop is a tap of one axis, or the channels.
  SmallVector<unsigned> summed;
  op.getReductionDims(summed);
  auto channel = dyn_cast<AffineDimExpr>(read.getResults().back());
  unsigned filter = loopsOf(written).back();
  if (steps.empty() || !channel ||
      !llvm::is_contained(summed, channel.getPosition()) ||
      !ofWeights.isFunctionOfDim(filter) ||
      !llvm::all_of(summed, [&](unsigned loop) {
        return ofWeights.isFunctionOfDim(loop);
      }))
    return std::nullopt;
  llvm::erase(summed, channel.getPosition());
  layer.channels = sizes[channel.getPosition()];
  layer.filters = sizes[filter];
  layer.weights.depthStep = steps[channel.getPosition()];
  layer.weights.columnStep = steps[filter];

  for (auto [index, loop] :
       llvm::zip(read.getResults().drop_back(), loopsOf(written))) {
    Axis &axis = layer.axes.emplace_back();
    axis.size = sizes[loop];
    axis.stride = coefficientOf(index, loop);
    AffineExpr plain = getAffineDimExpr(loop, op.getContext()) * axis.stride;
    auto *tap = llvm::find_if(summed, [index = index](unsigned each) {
      return index.isFunctionOfDim(each);
    });
    if (tap != summed.end()) {
      int64_t dilation = coefficientOf(index, *tap);
      plain = plain + getAffineDimExpr(*tap, op.getContext()) * dilation;
      axis.taps = sizes[*tap];
      axis.dilation = axis.taps == 1 ? 1 : dilation;
      for (int64_t place : std::exchange(layer.weights.places, {}))
        for (int64_t step : llvm::seq(axis.taps))
          layer.weights.places.push_back(place + step * steps[*tap]);
      summed.erase(tap);
    }
    if (simplifyAffineExpr(index - plain, op.getNumLoops(), 0) != 0 ||
        ofWeights.isFunctionOfDim(loop) ||
        std::min(axis.stride, axis.dilation) != 1)
      return std::nullopt;
  }
  if (!summed.empty() ||
      !readTypes(*weights, getElementTypeOrSelf(op.getResult(0)),
                 written.getResults().back(), layer))
    return std::nullopt;
  return layer;
}

#include "Import/Builders/Convolution.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Quantization.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

static void requireFit(Value image, Value weights, const Convolution &how) {
  requireRank(image, how.axes.size() + 2, "image");
  requireRank(weights, how.axes.size() + 2, "weights");
  require(how.groups > 0, "it cannot have {0} groups", how.groups);
}

static Value sumsOf(GraphBuilder &b, Value image, Value weights,
                    const Convolution &how, Type sumType) {
  return (how.isTransposed() ? spreadWindows : sumWindows)(b, image, weights,
                                                           how, sumType);
}

/// A vector, ready to broadcast along that axis of `x`.
static Value alongAxis(GraphBuilder &b, Value vector, Value x, int64_t axis) {
  return rankOf(vector) == 0 ? vector : padRank(b, vector, rankOf(x) - axis);
}

/// Integers with their zero point in their type if that can hold it, and else
/// taken off them. Several run along `axis`.
static Value withZeroPoints(GraphBuilder &b, Value integers, Value zeros,
                            int64_t axis) {
  if (!zeros)
    return integers;
  require(rankOf(zeros) <= 1, "its zero points must be a scalar or a vector");
  if (dataOf(zeros))
    if (Integers all = integersOf(zeros, "zero point");
        !all.empty() && llvm::all_equal(all))
      return b.retype(integers,
                      quantizedType(typeOf(integers), {1}, all[0], 0));
  Type wide = b.getIntegerType(elementOf(integers).isInteger(8) ? 16 : 32);
  Value offsets = alongAxis(b, convert(b, zeros, wide), integers, axis);
  return binary(b, Binary::Sub, convert(b, integers, wide), offsets);
}

static Value withOneZeroPoint(GraphBuilder &b, Value quantized,
                              const Quantization &parameters) {
  Value integers = b.retype(quantized, plainType(elementOf(quantized)));
  return withZeroPoints(b, integers, vectorOf<int64_t>(b, parameters.zeros),
                        parameters.axis);
}

/// Null unless the scales can wait until the sums are done.
static Value convolveQuantized(GraphBuilder &b, Value image, Value weights,
                               Value bias, const Convolution &how) {
  if (!image || !weights)
    return {};
  int64_t outputAxis = how.isTransposed() ? 1 : 0;
  Shape terms = b.shapeOf(weights);
  terms.erase(terms.begin() + outputAxis);
  QuantizedSums sums{*Quantization::of(image.getType()),
                     *Quantization::of(weights.getType()), b.product(terms)};
  SmallVector<double> &scales = sums.weights.scales;
  if (sums.input.scales.size() > 1 ||
      (scales.size() > 1 && sums.weights.axis != outputAxis) ||
      std::max(sums.input.storage.getWidth(), sums.weights.storage.getWidth()) >
          16)
    return {};

  image = withOneZeroPoint(b, image, sums.input);
  sums.values = sumsOf(b, image, withOneZeroPoint(b, weights, sums.weights),
                       how, sums.type());
  sums.columnAxis = how.channelAxis();
  if (ArrayRef<double>::size_type count = scales.size();
      how.isTransposed() && count > 1)
    for (size_t index : llvm::seq(count * (how.groups - 1)))
      scales.push_back(scales[index]);

  auto byChannel = [&](Value vector) {
    return vector ? alongAxis(b, vector, image, how.channelAxis()) : vector;
  };
  SmallVector<float> units = llvm::map_to_vector(scales, [&](double scale) {
    return static_cast<float>(sums.input.scale(0) * scale);
  });
  bool isInSteps = bias && elementOf(bias).isInteger();
  Value real = convert(b, sums.values, b.getF32Type());
  if (isInSteps)
    real = plus(b, real, byChannel(convert(b, bias, b.getF32Type())));
  real = binary(b, Binary::Mul, real, byChannel(vectorOf<float>(b, units)));
  if (!isInSteps)
    real = plus(b, real, byChannel(bias));

  sums.bias = !bias || isInSteps ? bias : quantizedSource(bias);
  if (!bias || isInSteps ||
      (sums.bias && storageType(elementOf(sums.bias)).isInteger(32) &&
       llvm::all_of(Quantization::of(sums.bias.getType())->zeros,
                    [](int64_t zero) { return zero == 0; })))
    b.sumsBehind[real] = sums;
  return real;
}

Value convolve(GraphBuilder &b, Value image, Value weights, Value bias,
               const Convolution &how) {
  Type element = elementOf(image);
  require(element.isFloat(), "the op does not take {0}", describe(element));
  requireSameElements({image, weights});
  requireFit(image, weights, how);
  if (Shape kernel = b.shapeOf(weights); bias) {
    requireRank(bias, 1, "bias");
    b.same(b.shapeOf(bias)[0],
           how.isTransposed() ? b.product({kernel[1], b.size(how.groups)})
                              : kernel[0],
           "the bias has {0} values for {1} channels");
  }
  if (Value real = convolveQuantized(b, quantizedSource(image),
                                     quantizedSource(weights), bias, how))
    return real;

  require(!bias || elementOf(bias).isFloat(),
          "an integer bias needs a quantized input, and weights with one scale "
          "or one for each output");
  image = widened(b, image);
  Value sums = sumsOf(b, image, widened(b, weights), how, elementOf(image));
  if (bias)
    sums =
        plus(b, sums, alongAxis(b, widened(b, bias), sums, how.channelAxis()));
  return convert(b, sums, element);
}

Value convolveIntegers(GraphBuilder &b, Value image, Value imageZero,
                       Value weights, Value weightZeros,
                       const Convolution &how) {
  requireFit(image, weights, how);
  for (Value operand : {image, weights})
    require(elementOf(operand).isInteger(8), "the op does not take {0}",
            describe(elementOf(operand)));
  image = withZeroPoints(b, image,
                         imageZero ? reshape(b, imageZero, {}) : imageZero, 0);
  return sumsOf(b, image, withZeroPoints(b, weights, weightZeros, 0), how,
                b.getI32Type());
}

} // namespace mlir::ref::importer

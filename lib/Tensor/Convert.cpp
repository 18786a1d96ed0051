#include "Tensor/Convert.h"

#include "Tensor/Elements.h"
#include "Tensor/Text.h"

using namespace refops;

template <typename To, typename From>
static bool fits(From value) {
  using Range = std::numeric_limits<To>;
  return value > 0 ? static_cast<uint64_t>(value) <= uint64_t{Range::max()}
                   : static_cast<int64_t>(value) >= int64_t{Range::min()};
}

/// Not through `double`, which cannot hold every 64-bit integer.
template <typename From, typename To>
static llvm::Error convertIntegers(const Tensor &source, Tensor &target) {
  for (size_t i = 0, count = source.elementCount(); i < count; ++i) {
    From value = source.data<From>()[i];
    if (!fits<To>(value))
      return llvm::createStringError("the value " + formatElement(source, i) +
                                     " does not fit " +
                                     toString(target.type()));
    target.data<To>()[i] = static_cast<To>(+value);
  }
  return llvm::Error::success();
}

llvm::Expected<Tensor> refops::convert(Tensor tensor, ElementType type) {
  if (tensor.type() == type)
    return tensor;
  if (tensor.type() == ElementType::Bool ||
      (isFloat(tensor.type()) && !isFloat(type)))
    return llvm::createStringError(
        toString(tensor.type()) + " has no plain meaning as " + toString(type));
  llvm::Expected<Tensor> result = Tensor::create(type, tensor.shape());
  if (!result)
    return result;
  llvm::Error error = withElementType(tensor.type(), [&](auto from) {
    using From = decltype(from);
    return withElementType(type, [&](auto to) -> llvm::Error {
      using To = decltype(to);
      if constexpr (std::is_integral_v<From> && std::is_integral_v<To>)
        return convertIntegers<From, To>(tensor, *result);
      for (size_t i = 0, count = tensor.elementCount(); i < count; ++i)
        result->data<To>()[i] =
            nearest<To>(static_cast<double>(tensor.data<From>()[i]));
      return llvm::Error::success();
    });
  });
  if (error)
    return error;
  return result;
}

/// Gives each element of the result from the source's, its scale and its zero.
static llvm::Expected<Tensor>
mapQuantized(const Tensor &source, ElementType type,
             const Quantization &quantization,
             llvm::function_ref<double(double, float, double)> map) {
  llvm::Expected<Tensor> result = Tensor::create(type, source.shape());
  if (!result)
    return result;
  size_t stride = 1;
  if (quantization.axis)
    for (int64_t size :
         llvm::drop_begin(source.shape(), *quantization.axis + 1))
      stride *= size;
  for (size_t i = 0, count = source.elementCount(); i < count; ++i) {
    size_t channel = i / stride % quantization.scales.size();
    result->set(i, map(source.get(i),
                       static_cast<float>(quantization.scales[channel]),
                       static_cast<double>(quantization.zeroPoints[channel])));
  }
  return result;
}

llvm::Expected<Tensor> refops::quantize(const Tensor &real, ElementType storage,
                                        const Quantization &quantization) {
  return mapQuantized(
      real, storage, quantization, [&](double value, float scale, double zero) {
        float steps = std::nearbyint(static_cast<float>(value) / scale);
        return std::clamp((std::isnan(steps) ? 0 : steps) + zero,
                          static_cast<double>(quantization.min),
                          static_cast<double>(quantization.max));
      });
}

llvm::Expected<Tensor> refops::dequantize(const Tensor &stored,
                                          const Quantization &quantization) {
  return mapQuantized(stored, ElementType::F32, quantization,
                      [](double value, float scale, double zero) {
                        return static_cast<float>(value - zero) * scale;
                      });
}

void refops::fillRandomly(Tensor &tensor,
                          const std::optional<Quantization> &quantization,
                          std::mt19937_64 &random) {
  // A 32-bit bias from its whole range would saturate every result.
  int64_t low =
      quantization ? std::max<int64_t>(quantization->min, INT16_MIN) : 0;
  int64_t high =
      quantization ? std::min<int64_t>(quantization->max, UINT16_MAX) : 1;
  double choices = static_cast<double>(high - low + 1);
  bool takesFloats = isFloat(tensor.type());
  // The standard's distributions give other values with each C++ library.
  for (size_t i = 0, count = tensor.elementCount(); i < count; ++i) {
    double unit = static_cast<double>(random() >> 11) * 0x1p-53;
    tensor.set(i, takesFloats
                      ? 2 * unit - 1
                      : static_cast<double>(low) + std::floor(unit * choices));
  }
}

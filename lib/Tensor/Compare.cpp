#include "Tensor/Compare.h"

#include "Tensor/Elements.h"
#include "Tensor/Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace refops;

template <typename T>
static double gapBetween(T left, T right) {
  if constexpr (std::is_integral_v<T>) {
    // Subtracted first, or 64-bit neighbours would round to the same double.
    return static_cast<double>(static_cast<uint64_t>(std::max(left, right)) -
                               static_cast<uint64_t>(std::min(left, right)));
  } else {
    auto a = static_cast<double>(left), b = static_cast<double>(right);
    if (a == b || (std::isnan(a) && std::isnan(b)))
      return 0;
    return std::isnan(a - b) ? INFINITY : std::fabs(a - b);
  }
}

static Shape indexOf(size_t position, const Shape &shape) {
  Shape index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = static_cast<int64_t>(position % shape[axis]);
  return index;
}

llvm::Error refops::compare(const Tensor &actual, const Tensor &expected,
                            double absolute, double relative) {
  if (actual.shape() != expected.shape())
    return llvm::createStringError("the shape is " + toString(actual.shape()) +
                                   ", expected " + toString(expected.shape()));
  size_t differing = 0, worst = 0;
  double worstExcess = 0;
  withElementType(actual.type(), [&](auto zero) {
    using T = decltype(zero);
    for (size_t i = 0, count = actual.elementCount(); i < count; ++i) {
      T wanted = expected.data<T>()[i];
      double excess = gapBetween(actual.data<T>()[i], wanted);
      if (excess > 0 && std::isfinite(excess))
        excess -= absolute + relative * std::fabs(static_cast<double>(wanted));
      differing += excess > 0;
      if (excess > worstExcess) {
        worstExcess = excess;
        worst = i;
      }
    }
  });
  if (!differing)
    return llvm::Error::success();
  Shape index = indexOf(worst, actual.shape());
  return llvm::createStringError(llvm::formatv(
      "{0} of {1} elements differ (atol {2}, rtol {3}); the worst, at [{4}], "
      "is {5}, expected {6}",
      differing, actual.elementCount(),
      formatNumber(absolute, ElementType::F32),
      formatNumber(relative, ElementType::F32), llvm::iterator_range(index),
      formatElement(actual, worst), formatElement(expected, worst)));
}

size_t refops::countNaNs(const Tensor &tensor) {
  size_t count = 0;
  withElementType(tensor.type(), [&](auto zero) {
    using T = decltype(zero);
    for (T element : llvm::ArrayRef(tensor.data<T>(), tensor.elementCount()))
      count += std::isnan(static_cast<double>(element));
  });
  return count;
}

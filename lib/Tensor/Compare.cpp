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

Distance refops::distanceOf(const Tensor &actual, const Tensor &expected) {
  Distance distance;
  size_t width = expected.shape().empty() ? 1 : expected.shape().back();
  double moved = 0, length = 0;
  for (size_t row = 0; row < expected.elementCount(); row += width) {
    double both = 0, ours = 0, theirs = 0;
    for (size_t i = row; i < row + width; ++i) {
      double x = actual.get(i), y = expected.get(i);
      if (!std::isfinite(y) && (x == y || (std::isnan(x) && std::isnan(y))))
        continue;
      double apart = std::isnan(x - y) ? HUGE_VAL : std::abs(x - y);
      distance.largest = std::max(distance.largest, apart);
      moved += apart * apart;
      both += x * y;
      ours += x * x;
      theirs += y * y;
    }
    length += theirs;
    double cosine = both / std::sqrt(ours * theirs);
    if (ours != 0 || theirs != 0)
      distance.leastCosine =
          std::min(distance.leastCosine, std::isnan(cosine) ? 0 : cosine);
  }
  distance.relative = moved == 0 ? 0 : std::sqrt(moved / length);
  return distance;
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

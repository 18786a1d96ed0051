#include "Winograd/Form.h"

#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ref::winograd;

/// Toom and Cook's points, in the order that keeps errors least. The last
/// product of a run is at infinity.
constexpr double kPoints[kLargestPatch + 1] = {0, 1, -1, 2, -2, 0.5, -0.5};

/// Adds the products for `count` taps that lie `stride` apart from `first` on.
static void addRun(Form &form, int64_t first, int64_t count, int64_t stride,
                   int64_t taps) {
  int64_t finite = form.patch() + count - 2;
  for (int64_t own : llvm::seq(finite + 1)) {
    // The polynomial that is 0 at each other point, and its value at this one.
    Row &ofImage =
        form.fromImage.emplace_back((form.patch() - 1) * stride + taps);
    ofImage[first] = 1;
    double value = 1;
    for (int64_t other : llvm::seq(finite)) {
      if (other == own)
        continue;
      for (int64_t at = first + finite * stride; at >= first; at -= stride)
        ofImage[at] = (at > first ? ofImage[at - stride] : 0) -
                      kPoints[other] * ofImage[at];
      value *= own < finite ? kPoints[own] - kPoints[other] : 1;
    }
    auto power = [&](int64_t exponent, int64_t highest) {
      return own < finite ? std::pow(kPoints[own], exponent)
                          : static_cast<double>(exponent == highest);
    };
    Row &ofTaps = form.fromTaps.emplace_back(taps);
    for (int64_t tap : llvm::seq(count))
      ofTaps[first + tap * stride] = power(tap, count - 1) / value;
    for (int64_t result : llvm::seq(form.patch()))
      form.toResults[result].push_back(power(result, form.patch() - 1));
  }
}

/// A longer or a strided window is the sum of runs of up to three taps.
Form::Form(int64_t patch, int64_t taps, int64_t stride)
    : toResults(taps == 1 ? 1 : patch) {
  for (int64_t phase : llvm::seq(std::min(stride, taps)))
    for (int64_t first = phase; first < taps; first += 3 * stride)
      addRun(*this, first,
             std::min<int64_t>(3, (taps - first - 1) / stride + 1), stride,
             taps);
}

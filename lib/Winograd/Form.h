// Winograd's way to compute a patch of results along one axis of a convolution:
//
//   patch = toResults * ((fromImage * pixels) times (fromTaps * taps))

#ifndef REFOPS_LIB_WINOGRAD_FORM_H
#define REFOPS_LIB_WINOGRAD_FORM_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::ref::winograd {

/// The most results in a patch, along one axis.
constexpr int64_t kLargestPatch = 6;

using Row = SmallVector<double>;

struct Form {
  /// With a patch of 2, a result reads only its own window, and all numbers are
  /// 0, 1/2 or 1, or their negatives. One tap takes a patch of 1.
  Form(int64_t patch, int64_t taps, int64_t stride);

  SmallVector<Row, 0> fromImage, fromTaps, toResults;

  int64_t patch() const { return static_cast<int64_t>(toResults.size()); }
  int64_t products() const { return static_cast<int64_t>(fromImage.size()); }
  int64_t pixels() const { return static_cast<int64_t>(fromImage[0].size()); }
};

} // namespace mlir::ref::winograd

#endif // REFOPS_LIB_WINOGRAD_FORM_H

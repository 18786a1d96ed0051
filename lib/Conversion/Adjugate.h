#ifndef REFOPS_LIB_CONVERSION_ADJUGATE_H
#define REFOPS_LIB_CONVERSION_ADJUGATE_H

#include "Support/Generic.h"

namespace mlir::ref {

/// The adjugates of the square float matrices in the axes `rowAxis` and
/// `rowAxis + 1`, in f64 for f64 and else in f32. A 1x1 matrix stays as it is.
/// Takes O(n^3) steps.
Value buildAdjugate(OpsBuilder &b, Value matrices, int64_t rowAxis);

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_ADJUGATE_H

#ifndef REFOPS_LIB_SUPPORT_SOFTMAX_H
#define REFOPS_LIB_SUPPORT_SOFTMAX_H

#include "Support/Generic.h"

namespace mlir::ref {

/// What a row gives whose elements are all -inf.
enum class HiddenRows : uint8_t { NaN, Zeros };

/// The steps of a softmax of f32 or f64, as linalg.generic ops.
Value buildSoftmax(OpsBuilder &b, Value scores, int64_t axis,
                   Type resultElement, HiddenRows hidden);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_SOFTMAX_H

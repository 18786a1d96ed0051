#ifndef REFOPS_LIB_SUPPORT_RETYPE_H
#define REFOPS_LIB_SUPPORT_RETYPE_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Replaces element types by others with the same bits, in every value and
/// function signature under `root`, and drops the casts that this makes idle.
void retypeElements(Operation *root, function_ref<Type(Type)> replace);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_RETYPE_H

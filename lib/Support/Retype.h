#ifndef REFOPS_LIB_SUPPORT_RETYPE_H
#define REFOPS_LIB_SUPPORT_RETYPE_H

#include "mlir/IR/Builders.h"

namespace mlir::ref {

/// Replaces element types by others with the same bits, in every value and
/// function signature under `root`, and drops the casts that this makes idle.
void retypeElements(Operation *root, function_ref<Type(Type)> replace);

/// Has the present readers of a tensor read what `build` makes just after it,
/// cast to `type`.
void reroute(ImplicitLocOpBuilder &b, Value tensor, Type type,
             function_ref<Value()> build);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_RETYPE_H

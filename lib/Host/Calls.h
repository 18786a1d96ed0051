#ifndef REFOPS_LIB_HOST_CALLS_H
#define REFOPS_LIB_HOST_CALLS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ref {

/// Replaces a call on tensors, whose callee has been lowered, by one in the
/// convention of Target/Interface.h. It uses only upstream's dialects.
void callCompiled(func::CallOp call, const SymbolTable &lowered);

} // namespace mlir::ref

#endif // REFOPS_LIB_HOST_CALLS_H

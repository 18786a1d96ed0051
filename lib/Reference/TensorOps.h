// Constants, and the ops that only move elements about.

#ifndef REFOPS_LIB_REFERENCE_TENSOROPS_H
#define REFOPS_LIB_REFERENCE_TENSOROPS_H

#include "Reference/Values.h"

namespace refops::reference {

/// Runs the one region of a tensor.generate or tensor.pad at an index.
using ElementAt = llvm::function_ref<SharedTensor(Index)>;

/// Empty if `op` is not one of these ops, and null if it failed.
std::optional<SharedTensor>
runTensorOp(mlir::Operation *op, const Tensors &operands, ElementAt elementAt);

/// An integer or index scalar for `value`.
SharedTensor createInteger(mlir::Value value, int64_t number);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_TENSOROPS_H

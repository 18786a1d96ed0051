// Ops that repeat scalar steps: those of linalg, and elementwise ones.

#ifndef REFOPS_LIB_REFERENCE_LOOPS_H
#define REFOPS_LIB_REFERENCE_LOOPS_H

#include "Reference/Values.h"

namespace refops::reference {

/// Runs an op of a body that is no scalar step, such as a call or a branch,
/// once each of `names` stands for one of `tensors`.
using RunNested = llvm::function_ref<mlir::FailureOr<Tensors>(
    mlir::Operation *op, mlir::ValueRange names, const Tensors &tensors)>;

/// An op's operands, then the outer values that its regions use.
llvm::SmallVector<mlir::Value> inputsOf(mlir::Operation *op);

/// Runs `op` on the values of `inputsOf(op)`, in the order of its loops. A
/// scalar op counts as elementwise.
mlir::FailureOr<Tensors> runLoops(mlir::Operation *op, const Tensors &inputs,
                                  RunNested runNested);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_LOOPS_H

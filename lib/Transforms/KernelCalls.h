// What an entry has in place of an op that has become a kernel.

#ifndef REFOPS_LIB_TRANSFORMS_KERNELCALLS_H
#define REFOPS_LIB_TRANSFORMS_KERNELCALLS_H

#include "Support/Generic.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ref {

/// Calls a kernel once for each thread, unless the work turns out too small.
void emitCalls(OpsBuilder &b, func::FuncOp kernel, ValueRange operands,
               linalg::LinalgOp op);

/// Adds the time since `start`, and the op's operations, to the workspace's
/// counters for the entry's `call`-th kernel.
void recordProfile(OpsBuilder &b, linalg::LinalgOp op, int64_t call,
                   func::FuncOp clock, Value start);

} // namespace mlir::ref

#endif // REFOPS_LIB_TRANSFORMS_KERNELCALLS_H

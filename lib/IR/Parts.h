// Work that threads share is an scf.parallel over its parts.

#ifndef REFOPS_LIB_IR_PARTS_H
#define REFOPS_LIB_IR_PARTS_H

#include "Support/Index.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::ref {

/// The product of the op's loop sizes.
Index stepsOfLoops(OpsBuilder &b, linalg::LinalgOp op);

/// Emits `body` for each of `threads` parts, or for just one while `op` has
/// fewer steps than `parallelWork`.
void forEachPart(OpsBuilder &b, int64_t threads, int64_t parallelWork,
                 linalg::LinalgOp op, function_ref<void(const Share &)> body);

/// The most parts that such a loop can have.
int64_t mostPartsOf(scf::ParallelOp loop);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_PARTS_H

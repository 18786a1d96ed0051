// Chooses schedules from a model of the target. All tuning numbers are here.

#ifndef REFOPS_LIB_STRATEGY_STRATEGY_H
#define REFOPS_LIB_STRATEGY_STRATEGY_H

#include "Strategy/Target.h"
#include "Support/Product.h"

namespace mlir::ref {

/// What a `?` is taken to be where a choice depends on it.
constexpr int64_t kAssumedSize = 256;

/// Each completes the schedule written on the op, or says why it cannot be
/// obeyed. Only the blocks depend on `threads`, so the order of the sums, and
/// with it the bits, do not.
LogicalResult scheduleProduct(const Product &product, const Target &target,
                              int64_t threads);
LogicalResult scheduleLoops(linalg::LinalgOp op, const Target &target,
                            int64_t threads);

/// The loops' total size, with kAssumedSize for each `?`.
double assumedSizeOf(linalg::LinalgOp op, ArrayRef<unsigned> loops);

/// Fills in `threads` and `parallelWork`, given the op's assumed time on one.
void chooseThreads(Schedule &schedule, linalg::LinalgOp op, double cycles,
                   int64_t threads);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_STRATEGY_H

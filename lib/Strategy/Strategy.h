// Chooses schedules from a model of the target. All tuning numbers are here.

#ifndef REFOPS_LIB_STRATEGY_STRATEGY_H
#define REFOPS_LIB_STRATEGY_STRATEGY_H

#include "IR/Product.h"
#include "Target/Target.h"

namespace mlir::ref {

/// What a `?` is taken to be where a choice depends on it.
constexpr int64_t kAssumedSize = 256;

// Each completes the schedule written on the op, or says why it cannot be
// obeyed. A product's tile does not depend on the threads, so neither does the
// order of its sums, nor their bits.

LogicalResult scheduleTile(const Product &product, const Target &target);
/// `weightBytes` are those of the whole program.
void scheduleBlocks(const Product &product, const Target &target,
                    int64_t threads, int64_t weightBytes);
LogicalResult scheduleLoops(linalg::LinalgOp op, const Target &target,
                            int64_t threads);

// The time on one thread. A product needs its tile.

double productCycles(const Product &product, const Target &target);
double loopCycles(linalg::LinalgOp op, const Target &target);

/// The loops' total size, with kAssumedSize for each `?`.
double assumedSizeOf(linalg::LinalgOp op, ArrayRef<unsigned> loops);

/// Fills in `threads` and `parallelWork`, given the op's assumed time on one.
void chooseThreads(Schedule &schedule, linalg::LinalgOp op, double cycles,
                   int64_t threads);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_STRATEGY_H

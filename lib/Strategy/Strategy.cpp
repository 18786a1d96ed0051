#include "Strategy/Strategy.h"

#include "Strategy/Passes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Strategy/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// A thread must save more than it costs to start and to join, about 1.6 us.
constexpr double kLeastCyclesForAThread = 8000;

double ref::assumedSizeOf(linalg::LinalgOp op, ArrayRef<unsigned> loops) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  double total = 1;
  for (unsigned loop : loops)
    total *= static_cast<double>(
        ShapedType::isStatic(sizes[loop]) ? sizes[loop] : kAssumedSize);
  return total;
}

void ref::chooseThreads(Schedule &schedule, linalg::LinalgOp op, double cycles,
                        int64_t threads) {
  if (schedule.threads)
    return;
  if (!op.hasDynamicShape()) {
    schedule.threads = static_cast<int64_t>(std::clamp(
        cycles / kLeastCyclesForAThread, 1.0, static_cast<double>(threads)));
    return;
  }
  schedule.threads = threads;
  double steps =
      assumedSizeOf(op, llvm::to_vector(llvm::seq(op.getNumLoops())));
  if (threads > 1 && !schedule.parallelWork)
    schedule.parallelWork = static_cast<int64_t>(2 * kLeastCyclesForAThread *
                                                 steps / std::max(cycles, 1.0));
}

static LogicalResult schedule(linalg::LinalgOp op, const Target &target,
                              int64_t threads) {
  Schedule written = Schedule::of(op);
  if (op.hasPureBufferSemantics())
    return written.dot ? success() : scheduleLoops(op, target, threads);
  if (written.threads.value_or(1) > threads)
    return emitError(op.getLoc(), "the schedule has threads = ")
           << *written.threads << ", but the program is compiled for "
           << threads;
  if (std::optional<Product> product = Product::match(op)) {
    if (written.bypassCache == true)
      return emitError(op.getLoc(),
                       "a product's stores cannot bypass the cache");
    return scheduleProduct(*product, target, threads);
  }
  if (written.hasProductFields())
    return emitError(
        op.getLoc(),
        "this op is not a product, so its schedule may "
        "have only lanes, threads, parallel_work and bypass_cache");
  return success();
}

namespace {

struct ChooseSchedules : ref::impl::SchedulePassBase<ChooseSchedules> {
  using Base::Base;

  void runOnOperation() final {
    llvm::Expected<Target> target = Target::get(triple, cpu);
    if (!target) {
      emitError(UnknownLoc::get(&getContext()), toString(target.takeError()));
      return signalPassFailure();
    }
    getOperation()->walk([&](linalg::LinalgOp op) {
      if (failed(schedule(op, *target,
                          std::clamp<int64_t>(threads, 1, kMaxThreads))))
        signalPassFailure();
    });
  }
};

} // namespace

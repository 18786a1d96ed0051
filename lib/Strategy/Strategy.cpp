#include "Strategy/Strategy.h"

#include "IR/Masks.h"
#include "IR/Membership.h"
#include "Strategy/Group.h"
#include "Strategy/Passes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_FINDGROUPSPASS
#define GEN_PASS_DEF_SCHEDULEPASS
#include "Strategy/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// A thread must save more than it costs to start and to join. On Zen 3, two
/// nearly halve 13,000 cycles, and slow 5,500 down.
constexpr double kLeastCyclesForAThread = 6000;

double ref::assumedSizeOf(linalg::LinalgOp op, ArrayRef<unsigned> loops) {
  double total = 1;
  for (unsigned loop : loops) {
    int64_t size = staticSizeOf(op, loop);
    total *=
        static_cast<double>(ShapedType::isStatic(size) ? size : kAssumedSize);
  }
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

static LogicalResult scheduleOnTensors(linalg::LinalgOp op,
                                       const Target &target, int64_t threads) {
  LoopSchedule written = LoopSchedule::of(op);
  if (written.threads.value_or(1) > threads)
    return emitError(op.getLoc(), "the schedule has threads = ")
           << *written.threads << ", but the program is compiled for "
           << threads;
  if (auto product = dyn_cast<ProductOp>(*op)) {
    if (written.bypassCache == true)
      return emitError(op.getLoc(),
                       "a product's stores cannot bypass the cache");
    return scheduleTile(Product(product), target);
  }
  if (hasProductFields(op))
    return emitError(
        op.getLoc(),
        "this op is not a product, so its schedule may "
        "have only lanes, threads, parallel_work and bypass_cache");
  return success();
}

static int64_t weightBytesOf(Operation *root) {
  int64_t bytes = 0;
  root->walk([&](memref::GlobalOp global) {
    bytes += global.getType().getNumElements() * bytesOf(global.getType());
  });
  return bytes;
}

static FailureOr<Target> targetOf(Operation *root, StringRef triple,
                                  StringRef cpu, StringRef features) {
  llvm::Expected<Target> target = Target::get(triple, cpu, features);
  if (!target)
    return emitError(UnknownLoc::get(root->getContext()),
                     toString(target.takeError()));
  return std::move(*target);
}

namespace {

struct ChooseSchedules : ref::impl::SchedulePassBase<ChooseSchedules> {
  using Base::Base;

  void runOnOperation() final {
    FailureOr<Target> target = targetOf(getOperation(), triple, cpu, features);
    if (failed(target))
      return signalPassFailure();
    target->savesSpace = optimizeSize;
    auto most = std::clamp<int64_t>(threads, 1, kMaxThreads);
    int64_t weightBytes = weightBytesOf(getOperation());
    getOperation()->walk([&](linalg::LinalgOp op) {
      bool isOnBuffers = op.hasPureBufferSemantics();
      if (auto product = dyn_cast<ProductOp>(*op); product && isOnBuffers)
        scheduleBlocks(Product(product), *target, most, weightBytes);
      else if (failed(isOnBuffers ? scheduleLoops(op, *target, most)
                                  : scheduleOnTensors(op, *target, most)))
        signalPassFailure();
    });
  }
};

struct FindGroups : ref::impl::FindGroupsPassBase<FindGroups> {
  using Base::Base;

  void runOnOperation() final {
    FailureOr<Target> target = targetOf(getOperation(), triple, cpu, features);
    if (failed(target))
      return signalPassFailure();
    target->savesSpace = optimizeSize;
    // The next pass trusts these marks, so none may come from the program.
    getOperation()->walk([](Operation *op) {
      op->removeAttr(kGroupAttr);
      op->removeAttr(kHidesAttr);
    });
    findGroups(
        getOperation(),
        {*target, std::clamp<int64_t>(threads, 1, kMaxThreads), taskRows});
  }
};

} // namespace

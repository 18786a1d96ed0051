// Lowers the scf.parallel around each kernel call to OpenMP. A run of them
// shares one region, since a barrier costs far less than starting threads.
// Another construct or clause needs its function in Engine/OpenMP.cpp.

#include "Transforms/Passes.h"

#include "Support/Generic.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SHARETHREADSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// LLVM takes more than linear time over one region.
constexpr size_t kMaxLoopsInRegion = 32;

/// The loop and those that follow it. The ops between them, which only compute
/// addresses, move ahead of the first.
static SmallVector<scf::ParallelOp> gatherRun(scf::ParallelOp first) {
  SmallVector<scf::ParallelOp> run{first};
  for (Operation &op : llvm::make_early_inc_range(llvm::make_range(
           ++first->getIterator(), first->getBlock()->end()))) {
    auto loop = dyn_cast<scf::ParallelOp>(op);
    if (loop && run.size() < kMaxLoopsInRegion &&
        isEqualConstantIntOrValue(loop.getUpperBound()[0],
                                  first.getUpperBound()[0]))
      run.push_back(loop);
    else if (isMemoryEffectFree(&op) && op.getNumRegions() == 0 &&
             !op.hasTrait<OpTrait::IsTerminator>())
      op.moveBefore(first);
    else
      break;
  }
  return run;
}

static void lowerRun(ArrayRef<scf::ParallelOp> run) {
  scf::ParallelOp first = run.front();
  OpsBuilder b(first.getLoc(), first);
  auto asI32 = [&](Value index) {
    return convertElements(b, index, b.getI32Type());
  };
  omp::ParallelOperands clauses;
  clauses.numThreads = asI32(first.getUpperBound()[0]);
  auto region = omp::ParallelOp::create(b, clauses);
  Block *body = b.createBlock(&region.getRegion());

  // A work-sharing loop does every part even if OpenMP grants fewer threads.
  for (scf::ParallelOp loop : run) {
    b.setInsertionPointToEnd(body);
    omp::LoopNestOperands bounds;
    bounds.loopLowerBounds = {asI32(loop.getLowerBound()[0])};
    bounds.loopUpperBounds = {asI32(loop.getUpperBound()[0])};
    bounds.loopSteps = {asI32(loop.getStep()[0])};
    auto shared = omp::WsloopOp::create(b);
    shared.setNowait(loop == run.back());
    b.createBlock(&shared.getRegion());
    auto nest = omp::LoopNestOp::create(b, bounds);
    Block *step =
        b.createBlock(&nest.getRegion(), {}, b.getI32Type(), b.getLoc());
    loop.getInductionVars()[0].replaceAllUsesWith(
        convertElements(b, step->getArgument(0), b.getIndexType()));
    for (Operation &op :
         llvm::make_early_inc_range(loop.getBody()->without_terminator()))
      op.moveBefore(step, step->end());
    omp::YieldOp::create(b, ValueRange());
  }
  b.setInsertionPointToEnd(body);
  omp::TerminatorOp::create(b);
}

namespace {

struct ShareThreads : ref::impl::ShareThreadsPassBase<ShareThreads> {
  void runOnOperation() final {
    SmallVector<scf::ParallelOp> loops;
    getOperation().walk([&](scf::ParallelOp loop) {
      if (loop.getNumLoops() == 1 && loop.getNumResults() == 0)
        loops.push_back(loop);
    });
    for (size_t next = 0; next < loops.size();) {
      SmallVector<scf::ParallelOp> run = gatherRun(loops[next]);
      lowerRun(run);
      next += run.size();
    }
    for (scf::ParallelOp loop : loops)
      loop.erase();
  }
};

} // namespace

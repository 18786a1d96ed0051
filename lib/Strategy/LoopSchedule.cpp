// Schedules for everything but products.

#include "Strategy/Strategy.h"

#include "Support/Generic.h"

#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ref;

/// About how many instructions a transcendental function expands to.
constexpr int64_t kMathInstructions = 24;
/// About how many instructions a loop should have in flight. A math function is
/// one long chain, and the core looks only so far past it.
constexpr int64_t kInstructionsInFlight = 160;
/// Past this, the generator moves strided lanes in a loop.
constexpr int64_t kMaxStridedLanes = 16;
/// In a body's loop each lane takes a scalar register. So many hide a load.
constexpr int64_t kLoopingLanes = 8;

constexpr int64_t kLineBytes = 64;

/// A result this large leaves the caches before it is read, so fetching its
/// lines only to overwrite them is a waste.
constexpr double kLeastBypassingBytes = 16 << 20;
/// Each run has slow edges, up to the cache lines that it fills.
constexpr int64_t kLeastBypassingRun = 4096;

namespace {

/// What one step of a loop nest takes.
struct LoopModel {
  LoopModel(linalg::LinalgOp op, const Target &target);

  std::optional<LoopGroup> vectorLoops;
  int64_t instructions = 0;
  /// How many of the widest elements a register holds.
  int64_t native = 1;
  bool isStrided = false;
  double steps = 0;
  /// The instructions of the body's own loops, which are scalar.
  double looped = 0;

  double cycles() const {
    return steps * static_cast<double>(instructions) / 3 /
               static_cast<double>(isStrided ? 2 : native) +
           steps * looped / 4;
  }
};

} // namespace

LoopModel::LoopModel(linalg::LinalgOp op, const Target &target)
    : instructions(op->getNumOperands()),
      steps(assumedSizeOf(op, llvm::to_vector(llvm::seq(op.getNumLoops())))) {
  steps /= assumedSizeOf(op, speltOutLoops(op));
  SmallVector<LoopGroup> groups = groupLoops(op, op.getNumLoops());
  if (std::optional<size_t> chosen = chooseVectorGroup(op, groups))
    vectorLoops = groups[*chosen];

  int64_t widest = 1;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()))
      continue;
    widest = std::max(widest, bytesOf(operand.get().getType()));
    if (vectorLoops) {
      unsigned loop = vectorLoops->back();
      isStrided |= op.getMatchingIndexingMap(&operand).isFunctionOfDim(loop) &&
                   !runsAlongLastAxis(op, &operand, loop);
    }
  }
  for (Operation &step : op.getBlock()->without_terminator()) {
    if (auto loop = dyn_cast<scf::ForOp>(step))
      looped +=
          static_cast<double>(loop.getBody()->getOperations().size()) *
          loop.getStaticTripCount().value_or(APInt(64, 1)).roundToDouble();
    instructions +=
        isa<math::MathDialect>(step.getDialect()) ? kMathInstructions : 1;
    for (Type type : step.getResultTypes())
      if (!type.isIndex())
        widest = std::max(widest, bytesOf(type));
  }
  native = std::max<int64_t>(1, target.vectorBytes / widest);
}

/// Whether a gather reads runs of elements along these loops, from places that
/// all lanes share.
static bool readsRuns(linalg::LinalgOp op,
                      const std::optional<LoopGroup> &loops) {
  if (!loops || llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
        return op.getMatchingIndexingMap(input).isFunctionOfDim(loops->back());
      }))
    return false;
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    for (OpOperand &use : index->getUses())
      if (index.getDim() == loops->back() &&
          !(isa<memref::LoadOp>(use.getOwner()) &&
            &use == &use.getOwner()->getOpOperands().back()))
        return false;
  return true;
}

/// Whether the steps of a spelt-out loop may store to more lines of one set
/// than L1 has ways. Each store should then fill its line.
static bool storesCollide(linalg::LinalgOp op) {
  OpOperand *output = op.getDpsInitOperand(0);
  auto type = cast<MemRefType>(output->get().getType());
  unsigned loop = speltOutLoops(op)[0];
  std::optional<unsigned> axis =
      op.getMatchingIndexingMap(output).getResultPosition(
          getAffineDimExpr(loop, op.getContext()));
  int64_t stride = axis ? type.getStridesAndOffset().first[*axis] : 1;
  return staticSizeOf(op, loop) > 8 &&
         (ShapedType::isDynamic(stride) || stride * bytesOf(type) % 2048 == 0);
}

double ref::loopCycles(linalg::LinalgOp op, const Target &target) {
  return LoopModel(op, target).cycles();
}

LogicalResult ref::scheduleLoops(linalg::LinalgOp op, const Target &target,
                                 int64_t threads) {
  LoopSchedule schedule = LoopSchedule::of(op);
  LoopModel model(op, target);
  int64_t vectors = std::clamp<int64_t>(
      llvm::bit_floor<uint64_t>(kInstructionsInFlight / model.instructions), 2,
      4);
  int64_t lanes = model.native * vectors;
  if (model.looped > 0)
    lanes = kLoopingLanes;
  // Its steps keep the core busy, and what they share fills the registers.
  else if (!speltOutLoops(op).empty())
    lanes = storesCollide(op)
                ? kLineBytes / bytesOf(op.getDpsInits()[0].getType())
                : model.native;
  else if (model.isStrided)
    lanes = std::min(model.native, kMaxStridedLanes);
  // The indices of a gather are wider than its elements, and often scalars.
  else if (op.hasIndexSemantics() && !readsRuns(op, model.vectorLoops))
    lanes = std::min(std::max(model.native, target.vectorBytes / 4),
                     kMaxStridedLanes);
  // The lanes of a reduction set the order of its sums, and so its bits.
  if (target.savesSpace &&
      !(model.vectorLoops &&
        linalg::isReductionIterator(
            op.getIteratorTypesArray()[model.vectorLoops->back()])))
    lanes = model.looped > 0 ? 1 : std::min(lanes, model.native);
  if (!isVectorizable(op)) {
    if (schedule.lanes.value_or(1) > 1 || schedule.threads.value_or(1) > 1)
      return emitError(op.getLoc(),
                       "this op can run only in scalar loops on one "
                       "thread, so its schedule cannot be obeyed");
    lanes = threads = 1;
  }
  if (op.getNumParallelLoops() == 0)
    threads = 1;
  schedule.lanes = schedule.lanes.value_or(lanes);

  bool canBypass = op.getNumReductionLoops() == 0 && op.getNumDpsInits() == 1 &&
                   isVectorizable(op);
  if (schedule.bypassCache == true && !canBypass)
    return emitError(op.getLoc(),
                     "bypass_cache needs an elementwise op with one result");
  if (!schedule.bypassCache && canBypass && model.vectorLoops &&
      !model.isStrided && !op.hasDynamicShape() &&
      staticSizeOf(op, *model.vectorLoops) >= kLeastBypassingRun &&
      model.steps *
              static_cast<double>(bytesOf(op.getDpsInits()[0].getType())) >=
          kLeastBypassingBytes)
    schedule.bypassCache = true;
  chooseThreads(schedule, op, model.cycles(), threads);
  schedule.writeTo(op);
  return success();
}

// Moves each linalg op into a function of its own. Identical layers then share
// their code, and the entry stays a short list of calls.

#include "IR/Entry.h"
#include "IR/KernelFunctions.h"
#include "IR/Loops.h"
#include "IR/Membership.h"
#include "IR/Parts.h"
#include "IR/Scratch.h"
#include "Memory/Passes.h"
#include "Sizes/TraceSizes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// The op, after those that only set up its results: its fills, and buffers
/// that nothing else uses.
static SmallVector<Operation *> opsOfKernel(linalg::LinalgOp op) {
  SmallVector<Operation *> ops;
  for (linalg::FillOp fill : fillsOf(op)) {
    if (auto buffer = fill.output().getDefiningOp<memref::AllocOp>();
        buffer && fill.output().hasNUses(2))
      ops.push_back(buffer);
    ops.push_back(fill);
  }
  ops.push_back(op);
  return ops;
}

static bool hasNothingToWrite(linalg::LinalgOp op) {
  return llvm::all_of(op.getDpsInits(), [](Value output) {
    return llvm::is_contained(cast<ShapedType>(output.getType()).getShape(), 0);
  });
}

static std::string describe(linalg::LinalgOp op) {
  std::string text = isa<ProductOp>(op) ? "product " : "loops ";
  llvm::raw_string_ostream stream(text);
  llvm::interleave(
      op.getStaticLoopRanges(), stream,
      [&](int64_t size) {
        stream << (ShapedType::isDynamic(size) ? "?" : std::to_string(size));
      },
      "x");
  if (std::optional<Membership> place = Membership::of(op))
    stream << " in group " << place->group;
  for (Operation &step : *op.getBlock())
    if (auto reason = step.getAttrOfType<StringAttr>(kMissedAttr))
      stream << " (not the fast path: " << reason.getValue() << ")";
  return StringRef(text).rtrim().str();
}

/// Fusion has left each step of the body where it came from.
static Location layersOf(linalg::LinalgOp op) {
  SmallVector<Location> places{op.getLoc()};
  for (Operation &step : op.getBlock()->without_terminator())
    places.push_back(step.getLoc());
  return FusedLoc::get(op.getContext(), places);
}

/// The memory that a product needs for itself.
static SmallVector<ExtraArgument> allocateScratch(OpsBuilder &b,
                                                  linalg::LinalgOp any) {
  SmallVector<ExtraArgument> buffers;
  auto op = dyn_cast<ProductOp>(*any);
  if (!op)
    return buffers;
  auto allocate = [&](const Index &elements, Type type, StringRef role) {
    if (!elements.is(0))
      buffers.emplace_back(memref::AllocOp::create(b, elements.fold(b), type),
                           role);
  };
  Product product(op);
  allocate(waitingElements(b, product), product.laneType(), kWaitingAttr);
  OpBuilder::InsertionGuard guard(b);
  // Panels that serve several tasks must outlive each.
  if (product.sum.getRepack())
    b.setInsertionPoint(op->getParentOp());
  allocate(scratchElements(b, product), product.rhs.elementType(),
           kScratchAttr);
  return buffers;
}

namespace {

class Outliner {
public:
  Outliner(ModuleOp module, bool profile)
      : module(module), functions(module), profile(profile) {}

  void outlineAll(func::FuncOp entry) {
    SmallVector<linalg::LinalgOp> ops;
    entry.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
    // Backwards, so that an op takes its fills before they become kernels.
    SmallVector<SmallVector<Operation *>> kernels;
    DenseSet<Operation *> taken;
    for (linalg::LinalgOp op : llvm::reverse(ops))
      if (!taken.contains(op))
        taken.insert_range(kernels.emplace_back(opsOfKernel(op)));

    std::optional<EntryInterface> interface = EntryInterface::of(entry);
    SmallVector<KernelCall, 0> calls;
    for (ArrayRef<Operation *> kernel : llvm::reverse(kernels)) {
      auto op = cast<linalg::LinalgOp>(kernel.back());
      if (!hasNothingToWrite(op)) {
        replaceByCall(kernel, static_cast<int64_t>(calls.size()));
        calls.push_back({layersOf(op), describe(op),
                         op->getAttrOfType<DictionaryAttr>(kScheduleAttr)});
      }
      for (Operation *moved : llvm::reverse(kernel))
        if (moved->use_empty())
          moved->erase();
    }
    if (profile)
      entry->setAttr(kProfiledAttr, UnitAttr::get(entry.getContext()));
    if (interface) {
      interface->kernels = std::move(calls);
      interface->writeTo(entry);
    }
  }

  void finish() { functions.finish(); }

private:
  void replaceByCall(ArrayRef<Operation *> ops, int64_t call) {
    auto op = cast<linalg::LinalgOp>(ops.back());
    Schedule schedule = Schedule::of(op);
    int64_t threads = schedule.threads.value_or(1);
    OpsBuilder b(op.getLoc(), op);
    forEachPart(b, threads, schedule.parallelWork.value_or(0), op,
                [&](const Share &share) {
                  SmallVector<ExtraArgument> extras = allocateScratch(b, op);
                  if (threads > 1) {
                    extras.emplace_back(share.part.build(b), kPartAttr);
                    extras.emplace_back(share.parts.build(b), kPartsAttr);
                  }
                  Value start = profile ? readClock(b) : Value();
                  functions.call(b, ops, extras);
                  if (profile)
                    record(b, op, share, call, start);
                });
  }

  Value readClock(OpsBuilder &b) {
    if (!clock)
      clock = declareFunction(module, kClockFunction,
                              b.getFunctionType({}, b.getI64Type()));
    return func::CallOp::create(b, clock).getResult(0);
  }

  /// Adds to the workspace's counters for the entry's `call`-th kernel: the
  /// mean time of the threads, and the operations of them all.
  void record(OpsBuilder &b, linalg::LinalgOp op, const Share &share,
              int64_t call, Value start) {
    Value elapsed = arith::SubIOp::create(b, readClock(b), start);
    Index time(b, convertElements(b, elapsed, b.getIndexType()));
    auto group = op->getParentOfType<scf::ParallelOp>();
    time = time / (group ? Index(b, group.getUpperBound()[0]) : share.parts);
    int64_t perStep =
        isa<ProductOp>(op)
            ? 2
            : static_cast<int64_t>(op.getBlock()->getOperations().size()) - 1;
    Interval operations = share.of(stepsOfLoops(b, op) * perStep /
                                   staticSizeOf(op, speltOutLoops(op)));
    int64_t slot = kFirstProfileSlot + 2 * call;
    Value header = workspaceView(b, op->getParentOfType<func::FuncOp>(),
                                 MemRefType::get(slot + 2, b.getI64Type()));
    for (const Index &amount : {time, operations.end - operations.begin}) {
      Value number = convertElements(b, amount.build(b), b.getI64Type());
      memref::AtomicRMWOp::create(b, arith::AtomicRMWKind::addi, number, header,
                                  Index(slot++).build(b));
    }
  }

  ModuleOp module;
  KernelFunctions functions;
  bool profile;
  func::FuncOp clock;
};

struct OutlineKernels : ref::impl::OutlineKernelsPassBase<OutlineKernels> {
  using Base::Base;

  void runOnOperation() final {
    Outliner outliner(getOperation(), profile);
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function.isPublic())
        outliner.outlineAll(function);
    outliner.finish();
    // Scratch sizes ask their operands for sizes.
    for (func::FuncOp entry : boundEntries(getOperation()))
      traceSizes(entry);
  }
};

} // namespace

// Places every temporary in the caller's workspace. Temporaries that are never
// alive together share a slot, whose size may be a function of the `?` sizes.
// Those within shared work have their slots once for each part.

#include "IR/Entry.h"
#include "IR/Parts.h"
#include "Memory/Passes.h"
#include "Memory/SizeGuards.h"
#include "Sizes/Sources.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/CheckedArithmetic.h"

namespace mlir::ref {
#define GEN_PASS_DEF_PLANWORKSPACEPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// More than any machine has. Sizes stop here, so that their sum cannot wrap.
constexpr int64_t kTooManyBytes = int64_t{1} << 48;

namespace {

struct Temporary {
  memref::AllocOp op;
  /// Positions in the function of the first and the last use.
  int64_t first = INT64_MAX, last = 0;
  size_t slot = 0;
};

struct Slot {
  int64_t busyUntil = 0;
  /// Of its largest static temporary.
  int64_t bytes = 0;
  bool isDynamic = false, isPerPart = false;
};

struct Layout {
  /// Of each slot; of the first part's, where each has its own.
  SmallVector<Index> starts;
  Index partBytes, end;
};

/// Copies computations on sizes to the start of a function.
class SizeCloner {
public:
  SizeCloner(OpsBuilder &b, Value sizes, Value copyOfSizes) : b(b) {
    if (sizes)
      mapping.map(sizes, copyOfSizes);
  }

  /// Null if the value depends on more than the arguments' sizes.
  Value clone(Value value) {
    for (Operation *op : sourcesOf(value, [&](Operation *op) {
           return (isMemoryEffectFree(op) || isa<memref::LoadOp>(op)) &&
                  op->getResult(0).getType().isIntOrIndexOrFloat() &&
                  visited.insert(op).second;
         }))
      cloneOperation(op);
    return mapping.lookupOrNull(value);
  }

  bool cloneOperation(Operation *op) {
    return op->getNumRegions() == 0 &&
           llvm::all_of(op->getOperands(),
                        [&](Value operand) { return clone(operand); }) &&
           b.clone(*op, mapping);
  }

private:
  OpsBuilder &b;
  IRMapping mapping;
  DenseSet<Operation *> visited;
};

/// Whether the call may get as far as `op`, as far as sizes tell; null if it
/// always may. A branch that is not taken may have sizes that make no sense,
/// which only its own checks would show.
class Reach {
public:
  Reach(OpsBuilder &b, SizeCloner &cloner, func::FuncOp entry)
      : b(b), cloner(cloner) {
    for (Operation &op : entry.front())
      visitWithin(op, {});
  }

  Value of(Operation *op) const { return conditions.lookup(op); }

private:
  void visitWithin(Operation &parent, Value outer) {
    for (Region &region : parent.getRegions()) {
      Value holds = outer;
      for (Operation &op : region.getOps()) {
        if (Value more =
                isCheck(&op) ? cloner.clone(op.getOperand(0)) : Value())
          holds = holds ? arith::SelectOp::create(b, holds, more, holds) : more;
        if (isa<memref::AllocOp>(op))
          conditions[&op] = holds;
        visitWithin(op, holds);
      }
    }
  }

  OpsBuilder &b;
  SizeCloner &cloner;
  DenseMap<Operation *, Value> conditions;
};

class Planner {
public:
  Planner(func::FuncOp entry, unsigned pointerBits)
      : entry(entry), interface(*EntryInterface::of(entry)),
        pointerBits(pointerBits), b(entry.getLoc(), entry.getContext()),
        sizes(interface.takesSizes() ? entry.getArgument(0) : Value()),
        checks(llvm::filter_to_vector(llvm::make_pointer_range(entry.front()),
                                      isCheck)),
        header(headerBytes()) {
    findTemporaries();
    assignSlots();
  }

  LogicalResult run() {
    if (sizes && failed(emitPlanFunction()))
      return failure();
    // The checks go first, since a size may be a quotient.
    b.setInsertionPointToStart(&entry.front());
    SizeCloner cloner(b, sizes, sizes);
    // Before any check that would store its values in the workspace.
    if (sizes)
      SizeGuards(b, interface, sizes)
          .requirePlanned(*withPadding(header).known());
    for (Operation *check : checks)
      if (cloner.cloneOperation(check))
        check->erase();
    FailureOr<Layout> layout = layOut(cloner);
    if (failed(layout))
      return failure();
    if (sizes) {
      SizeGuards guards(b, interface, sizes);
      guards.requireRoom(Index(kWorkspaceSizeSlot).build(b),
                         withPadding(layout->end).build(b));
      for (auto [slot, size] : resultSizes)
        guards.requireRoom(cloner.clone(slot), cloner.clone(size));
    }
    placeTemporaries(*layout);
    if (!sizes) {
      interface.workspaceSize = withPadding(layout->end).known();
      if (!interface.workspaceSize ||
          !llvm::isUIntN(pointerBits, *interface.workspaceSize))
        return entry.emitError("the workspace is too large for this target");
      emitSizeFunction();
    }
    interface.writeTo(entry);
    return success();
  }

private:
  void findTemporaries() {
    DenseMap<Operation *, std::pair<int64_t, int64_t>> spans;
    int64_t clock = 0;
    entry.walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions())
        spans[op].first = ++clock;
      spans[op].second = clock;
    });
    BufferViewFlowAnalysis aliases(entry);
    entry.walk([&](memref::AllocOp op) {
      Temporary &temporary = temporaries.emplace_back(Temporary{op});
      for (Value alias : aliases.resolve(op)) {
        for (Operation *user : alias.getUsers()) {
          // A use within a loop lasts as long as the loop. It is the alias
          // that counts: a branch's result outlives the block that made it.
          auto [first, last] =
              spans[alias.getParentBlock()->findAncestorOpInBlock(*user)];
          temporary.first = std::min(temporary.first, first);
          temporary.last = std::max(temporary.last, last);
        }
      }
    });
    llvm::sort(temporaries, [](const Temporary &x, const Temporary &y) {
      return x.first < y.first;
    });
  }

  void assignSlots() {
    for (Temporary &temporary : temporaries) {
      bool isDynamic = !temporary.op.getType().hasStaticShape();
      int64_t bytes = isDynamic ? 0 : *bytesOf(temporary.op, {}).known();
      auto shared = temporary.op->getParentOfType<scf::ParallelOp>();
      bool isPerPart = shared != nullptr;
      mostParts = std::max(mostParts, shared ? mostPartsOf(shared) : 1);
      auto isTaken = [&](const Slot &slot) {
        return slot.busyUntil >= temporary.first || slot.isPerPart != isPerPart;
      };
      // The free slot of the same kind whose size is closest.
      auto misfit = [&](const Slot &slot) {
        return std::tuple(isTaken(slot), slot.isDynamic != isDynamic,
                          std::abs(slot.bytes - bytes));
      };
      Slot *slot = llvm::min_element(slots, [&](const Slot &x, const Slot &y) {
        return misfit(x) < misfit(y);
      });
      if (slot == slots.end() || isTaken(*slot))
        slot = &slots.emplace_back();
      *slot = {temporary.last, std::max(slot->bytes, bytes),
               slot->isDynamic || isDynamic, isPerPart};
      temporary.slot = slot - slots.begin();
    }
  }

  Index bytesOf(memref::AllocOp op, ValueRange dynamicSizes) {
    int64_t bytes = ref::bytesOf(op.getType());
    for (int64_t size : op.getType().getShape())
      if (ShapedType::isStatic(size))
        bytes = std::min(llvm::checkedMul(bytes, size).value_or(kTooManyBytes),
                         kTooManyBytes);
    Index total = bytes;
    for (Value size : dynamicSizes) {
      Index factor(b, size);
      total = min(total, Index(kTooManyBytes) / max(factor, 1) + 1) * factor;
    }
    return ceilDiv(total, kBufferAlignment) * kBufferAlignment;
  }

  int64_t headerBytes() {
    auto words = static_cast<int64_t>(
        entry->hasAttr(kProfiledAttr) ? 2 * interface.kernels.size() : 0);
    bool hasChecks = entry
                         .walk([](func::CallOp call) {
                           return isCheck(call) ? WalkResult::interrupt()
                                                : WalkResult::advance();
                         })
                         .wasInterrupted();
    return words == 0 && !hasChecks
               ? 0
               : llvm::alignTo((kFirstProfileSlot + words) * 8,
                               kBufferAlignment);
  }

  static Index withPadding(const Index &bytes) {
    return bytes.is(0) ? 0 : bytes + (kBufferAlignment - 1);
  }

  static LogicalResult refuse(Operation *op) {
    return emitError(
        op->getLoc(),
        "cannot be compiled: the size of this result depends on "
        "tensor values or on a loop, not only on the arguments' sizes");
  }

  FailureOr<Layout> layOut(SizeCloner &cloner) {
    SmallVector<Index> lengths = llvm::map_to_vector(
        slots, [](const Slot &slot) { return Index(slot.bytes); });
    // Most layers repeat the sizes of others.
    DenseSet<std::tuple<size_t, Type, Values, Value>> counted;
    Reach reach(b, cloner, entry);
    for (Temporary &temporary : temporaries) {
      Value isReached = reach.of(temporary.op);
      if (!counted
               .insert({temporary.slot, temporary.op.getType(),
                        temporary.op.getDynamicSizes(), isReached})
               .second)
        continue;
      Values dynamicSizes =
          llvm::map_to_vector(temporary.op.getDynamicSizes(),
                              [&](Value size) { return cloner.clone(size); });
      if (llvm::is_contained(dynamicSizes, Value()))
        return refuse(temporary.op);
      for (Value &size : dynamicSizes)
        if (isReached)
          size = arith::SelectOp::create(b, isReached, size, Index(0).build(b));
      lengths[temporary.slot] =
          max(lengths[temporary.slot], bytesOf(temporary.op, dynamicSizes));
    }
    Layout layout{SmallVector<Index>(slots.size()), 0, header};
    auto append = [&](bool isPerPart) {
      Index bytes = 0;
      for (auto [slot, length, start] :
           llvm::zip_equal(slots, lengths, layout.starts)) {
        if (slot.isPerPart == isPerPart) {
          start = layout.end + bytes;
          bytes = bytes + length;
        }
      }
      return bytes;
    };
    layout.end = layout.end + append(/*isPerPart=*/false);
    layout.partBytes = min(append(/*isPerPart=*/true), kTooManyBytes);
    layout.end = layout.end + layout.partBytes * mostParts;
    return layout;
  }

  void placeTemporaries(const Layout &layout) {
    if (temporaries.empty())
      return;
    Value workspace = workspaceView(
        b, entry,
        MemRefType::get(layout.end.known().value_or(kTooManyBytes),
                        b.getI8Type()));
    Values starts = llvm::map_to_vector(
        layout.starts, [&](const Index &start) { return start.build(b); });
    Value partBytes = layout.partBytes.build(b);
    for (Temporary &temporary : temporaries) {
      OpsBuilder at(temporary.op.getLoc(), temporary.op);
      Index start(at, starts[temporary.slot]);
      if (auto shared = temporary.op->getParentOfType<scf::ParallelOp>())
        start = start +
                Index(at, shared.getInductionVars()[0]) * Index(at, partBytes);
      temporary.op.replaceAllUsesWith(
          memref::ViewOp::create(at, temporary.op.getType(), workspace,
                                 start.build(at),
                                 temporary.op.getDynamicSizes())
              .getResult());
      temporary.op.erase();
    }
  }

  Block *startFunction(StringRef suffix, TypeRange arguments, Type result) {
    b.setInsertionPointAfter(entry);
    auto function = func::FuncOp::create(b, (entry.getName() + suffix).str(),
                                         b.getFunctionType(arguments, result));
    function->setAttr("llvm.bareptr", b.getUnitAttr());
    b.setInsertionPointToStart(function.addEntryBlock());
    return &function.front();
  }

  void emitSizeFunction() {
    Type type = b.getIntegerType(pointerBits);
    startFunction(kWorkspaceSizeSuffix, {}, type);
    func::ReturnOp::create(b,
                           integerConstant(b, type, *interface.workspaceSize));
  }

  LogicalResult emitPlanFunction() {
    Value planSizes =
        startFunction(kPlanSuffix, sizes.getType(), b.getI32Type())
            ->getArgument(0);
    SizeCloner cloner(b, sizes, planSizes);
    SizeGuards guards(b, interface, planSizes);
    int64_t byteLimit = pointerBits == 32 ? int64_t{1} << 31 : kTooManyBytes;
    guards.requireArgumentsBelow(byteLimit);
    for (Operation *check : checks)
      cloner.cloneOperation(check);
    for (Operation *user : llvm::make_early_inc_range(sizes.getUsers())) {
      auto store = dyn_cast<memref::StoreOp>(user);
      if (!store)
        continue;
      if (!cloner.cloneOperation(user))
        return refuse(user);
      resultSizes.emplace_back(store.getIndices()[0], store.getValue());
      user->erase();
    }
    guards.requireResultsBelow(byteLimit);
    FailureOr<Layout> layout = layOut(cloner);
    if (failed(layout))
      return failure();
    Value bytes =
        convertElements(b, withPadding(layout->end).build(b), b.getI64Type());
    guards.requireBelow(bytes, byteLimit,
                        "the workspace is too large for this target");
    memref::StoreOp::create(b, bytes, planSizes,
                            Index(kWorkspaceSizeSlot).build(b));
    func::ReturnOp::create(b, integerConstant(b, b.getI32Type(), 0));
    return success();
  }

  func::FuncOp entry;
  EntryInterface interface;
  unsigned pointerBits;
  OpsBuilder b;
  Value sizes;
  /// Those outside loops and branches.
  SmallVector<Operation *> checks;
  /// The bytes for a check's values and the profile.
  int64_t header;
  /// The slot and the value of each `?` of the results.
  SmallVector<std::pair<Value, Value>> resultSizes;
  SmallVector<Temporary> temporaries;
  SmallVector<Slot> slots;
  int64_t mostParts = 1;
};

struct PlanWorkspace : ref::impl::PlanWorkspacePassBase<PlanWorkspace> {
  using Base::Base;

  void runOnOperation() final {
    for (func::FuncOp entry : boundEntries(getOperation()))
      if (failed(Planner(entry, pointerBits).run()))
        return signalPassFailure();
  }
};

} // namespace

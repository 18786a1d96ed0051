// Places every temporary in the caller's workspace, in phases. The first phase
// has those whose sizes follow from the arguments', and is planned before the
// call. Each other starts where the call reads a size from its data, and takes
// its memory from what is left.

#include "IR/Entry.h"
#include "IR/Markers.h"
#include "Memory/Passes.h"
#include "Memory/SizeGuards.h"
#include "Memory/Temporaries.h"
#include "Sizes/SizeAnalysis.h"
#include "Sizes/Sources.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::ref {
#define GEN_PASS_DEF_PLANWORKSPACEPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

namespace {

/// Copies computations on sizes to the start of a phase.
class SizeCloner {
public:
  /// `read` starts the phase, and `block` holds it.
  SizeCloner(OpsBuilder &b, SizeAnalysis &analysis, Value read, Block *block)
      : b(b), analysis(analysis), read(read), block(block) {}

  /// Null if the value depends on a later read.
  Value clone(Value value) {
    if (analysis.later(analysis.lastReadFor(value), read) != read)
      return {};
    for (Operation *op : sourcesOf(value, [&](Operation *op) {
           Value result = op->getResult(0);
           return !mapping.contains(result) && analysis.onlyComputes(op) &&
                  !(read && analysis.later(read, result) == read);
         }))
      b.clone(*op, mapping);
    return mapping.lookupOrDefault(value);
  }

  bool cloneOperation(Operation *op) {
    return llvm::all_of(op->getOperands(),
                        [&](Value operand) { return clone(operand); }) &&
           b.clone(*op, mapping);
  }

  /// 0 where a check on the way would fail. A branch that is not taken may have
  /// sizes that make no sense, which only its own checks would show.
  Values sizesOf(memref::AllocOp op) {
    Operation *outermost = block->findAncestorOpInBlock(*op);
    if (searched.insert(outermost).second)
      findConditions(*outermost, {});
    Value isReached = conditions.lookup(op);
    return llvm::map_to_vector(op.getDynamicSizes(), [&](Value size) {
      Value &copy = guarded[{size, isReached}];
      if (!copy && isReached)
        copy = arith::SelectOp::create(b, isReached, clone(size),
                                       Index(0).build(b));
      return copy ? copy : clone(size);
    });
  }

  IRMapping mapping;

private:
  void findConditions(Operation &parent, Value outer) {
    for (Region &region : parent.getRegions()) {
      Value holds = outer;
      for (Operation &op : region.getOps()) {
        if (Value more = isCheck(&op) ? clone(op.getOperand(0)) : Value())
          holds = holds ? arith::SelectOp::create(b, holds, more, holds) : more;
        if (isa<memref::AllocOp>(op))
          conditions[&op] = holds;
        findConditions(op, holds);
      }
    }
  }

  OpsBuilder &b;
  SizeAnalysis &analysis;
  Value read;
  Block *block;
  DenseSet<Operation *> searched;
  DenseMap<Operation *, Value> conditions;
  DenseMap<std::pair<Value, Value>, Value> guarded;
};

struct Phase {
  Arena arena;
  /// Those in its own block that need no later read. They go first, since a
  /// size may be a quotient.
  SmallVector<Operation *> checks;
  /// Late phases that are never alive together take turns in one stretch.
  int64_t stretch = 0;
};

class Planner {
public:
  Planner(func::FuncOp entry, unsigned pointerBits)
      : entry(entry), interface(*EntryInterface::of(entry)),
        pointerBits(pointerBits), b(entry.getLoc(), entry.getContext()),
        sizes(interface.takesSizes() ? entry.getArgument(0) : Value()),
        analysis(sizes) {}

  LogicalResult run(bool isTight) {
    findPhases(isTight);
    SmallVector<func::CallOp> keeps = callsOf(kKeepFunction, entry);
    stretches += static_cast<int64_t>(keeps.size());
    interface.grows |= stretches > 0;
    header = headerBytes();
    if (interface.grows && !sizes) {
      (void)entry.insertArgument(
          0, MemRefType::get(kFirstSizeSlot, b.getI64Type()), {}, b.getLoc());
      sizes = entry.getArgument(0);
    }
    if (sizes)
      emitPlanFunction();
    Index end = startFirstPhase();
    for (auto &[read, phase] : llvm::drop_begin(phases))
      startLatePhase(read, phase);
    placeWhatIsKept(keeps);
    for (Phase &phase : llvm::make_second_range(phases)) {
      llvm::for_each(phase.checks, std::mem_fn(&Operation::erase));
      for (Temporary temporary : phase.arena.temporaries())
        temporary.op.erase();
    }
    if (!sizes) {
      interface.workspaceSize = withPadding(end).known();
      if (!interface.workspaceSize ||
          !llvm::isUIntN(pointerBits, *interface.workspaceSize))
        return entry.emitError(kTooLarge);
      Type type = b.getIntegerType(pointerBits);
      startFunction(kWorkspaceSizeSuffix, {}, type);
      func::ReturnOp::create(
          b, integerConstant(b, type, *interface.workspaceSize));
    }
    interface.writeTo(entry);
    return success();
  }

private:
  static constexpr llvm::StringLiteral kTooLarge =
      "the workspace is too large for this target";

  int64_t byteLimit() const {
    return pointerBits == 32 ? int64_t{1} << 31 : kTooManyBytes;
  }

  Block *blockOf(Value read) {
    return read ? read.getParentBlock() : &entry.front();
  }

  void findPhases(bool isTight) {
    phases.try_emplace(Value());
    for (Temporary temporary : findTemporaries(entry))
      phases[analysis.lastReadFor(temporary.op.getDynamicSizes())].arena.add(
          temporary);
    SizeGuesses guesses;
    for (Phase &phase : llvm::make_second_range(phases))
      phase.arena.chooseSlots(guesses, isTight);
    entry.walk([&](func::CallOp call) {
      if (!isCheck(call))
        return;
      Value read = analysis.lastReadFor(call.getOperands());
      if (phases.contains(read) && call->getBlock() == blockOf(read))
        phases[read].checks.push_back(call);
    });
    SmallVector<int64_t> busyUntil;
    for (Phase &phase : llvm::make_second_range(llvm::drop_begin(phases))) {
      ArrayRef<Temporary> all = phase.arena.temporaries();
      int64_t *free = llvm::find_if(
          busyUntil, [&](int64_t last) { return last < all[0].first; });
      if (free == busyUntil.end())
        free = &busyUntil.emplace_back();
      for (const Temporary &temporary : all)
        *free = std::max(*free, temporary.last);
      phase.stretch = free - busyUntil.begin();
    }
    stretches = static_cast<int64_t>(busyUntil.size());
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
    return words == 0 && !hasChecks && !interface.grows
               ? 0
               : llvm::alignTo((kFirstProfileSlot + words) * 8,
                               kBufferAlignment);
  }

  static Index withPadding(const Index &bytes) {
    return bytes.is(0) ? 0 : bytes + (kBufferAlignment - 1);
  }

  Arena::Layout layOut(const Phase &phase, SizeCloner &cloner) {
    for (Operation *check : phase.checks)
      cloner.cloneOperation(check);
    return phase.arena.layOut(
        b, [&](memref::AllocOp op) { return cloner.sizesOf(op); });
  }

  Index startFirstPhase() {
    Phase &phase = phases.front().second;
    b.setInsertionPointToStart(&entry.front());
    SizeCloner cloner(b, analysis, {}, &entry.front());
    SizeGuards guards(b, interface, sizes);
    // Before any check that would store its values in the workspace.
    if (sizes)
      guards.requirePlanned(*withPadding(header).known());
    Arena::Layout layout = layOut(phase, cloner);
    Index end = layout.bytes + header;
    if (sizes)
      guards.requireRoom(Index(kWorkspaceSizeSlot).build(b),
                         withPadding(end).build(b));
    for (auto [slot, size] : plannedSizes)
      guards.requireRoom(cloner.clone(slot), cloner.clone(size));
    if (phase.arena.temporaries().empty() && stretches == 0)
      return end;
    workspace = workspaceView(
        b, entry,
        MemRefType::get(stretches ? kTooManyBytes
                                  : end.known().value_or(kTooManyBytes),
                        b.getI8Type()));
    phase.arena.place(b, layout, workspace, header);
    if (stretches) {
      ledger = memref::AllocaOp::create(
          b, MemRefType::get(1 + 2 * stretches, b.getIndexType()));
      for (int64_t cell : llvm::seq(1 + 2 * stretches))
        note(cell, cell == 0 ? end : 0);
    }
    return end;
  }

  Index noted(int64_t cell) {
    return {
        b, memref::LoadOp::create(b, ledger, Index(cell).build(b)).getResult()};
  }

  void note(int64_t cell, const Index &number) {
    Value value = number.build(b);
    memref::StoreOp::create(b, value, ledger, Index(cell).build(b));
  }

  /// A stretch that is too short is given up for a new one at the end. That is
  /// twice as long at least, so that all those given up are shorter together.
  /// Gives the start and the length.
  std::pair<Index, Index> takeStretch(int64_t stretch, const Index &least) {
    int64_t startCell = 1 + 2 * stretch, lengthCell = startCell + 1;
    Index end = noted(0), start = noted(startCell), length = noted(lengthCell);
    Value needed = least.build(b);
    Value fits = arith::CmpIOp::create(b, arith::CmpIPredicate::sle, needed,
                                       length.build(b));
    auto keepOr = [&](const Index &kept, const Index &other) {
      Value one = kept.build(b);
      return Index(b,
                   b.createOrFold<arith::SelectOp>(fits, one, other.build(b)));
    };
    start = keepOr(start, end);
    length = keepOr(length, max(least, length * 2));
    end = max(end, start + length);
    note(0, end);
    note(startCell, start);
    note(lengthCell, length);
    SizeGuards guards(b, interface, sizes);
    Value bytes = withPadding(end).build(b);
    guards.requireBelow(bytes, byteLimit(), kTooLarge);
    guards.askForWorkspace(bytes);
    return {start, length};
  }

  void startLatePhase(Value read, Phase &phase) {
    b.setInsertionPointAfterValue(read);
    memref::AllocOp first = phase.arena.temporaries()[0].op;
    b.setLoc(first.getLoc());
    SizeCloner cloner(b, analysis, read, blockOf(read));
    Arena::Layout layout = layOut(phase, cloner);
    phase.arena.place(b, layout, workspace,
                      takeStretch(phase.stretch, layout.bytes).first);
  }

  /// The last stretches are theirs.
  void placeWhatIsKept(ArrayRef<func::CallOp> keeps) {
    int64_t stretch = stretches;
    for (func::CallOp call : keeps) {
      b.setInsertionPoint(call);
      b.setLoc(call.getLoc());
      auto [start, length] = takeStretch(
          --stretch, ceilDiv(Index(b, call.getOperand(0)), kBufferAlignment) *
                         kBufferAlignment);
      call->replaceAllUsesWith(ValueRange{start.build(b), length.build(b)});
      call.erase();
    }
    for (func::CallOp call : callsOf(kWorkspaceFunction, entry)) {
      call.getResult(0).replaceAllUsesWith(workspace);
      call.erase();
    }
  }

  Block *startFunction(StringRef suffix, TypeRange arguments, Type result) {
    b.setLoc(entry.getLoc());
    b.setInsertionPointAfter(entry);
    auto function = func::FuncOp::create(b, (entry.getName() + suffix).str(),
                                         b.getFunctionType(arguments, result));
    function->setAttr("llvm.bareptr", b.getUnitAttr());
    b.setInsertionPointToStart(function.addEntryBlock());
    return &function.front();
  }

  void emitPlanFunction() {
    Value planSizes =
        startFunction(kPlanSuffix, sizes.getType(), b.getI32Type())
            ->getArgument(0);
    SizeCloner cloner(b, analysis, {}, &entry.front());
    cloner.mapping.map(sizes, planSizes);
    SizeGuards guards(b, interface, planSizes);
    guards.requireArgumentsBelow(byteLimit());
    Arena::Layout layout = layOut(phases.front().second, cloner);
    for (Operation *user : llvm::make_early_inc_range(sizes.getUsers())) {
      auto store = dyn_cast<memref::StoreOp>(user);
      if (store && !cloner.cloneOperation(store)) {
        Value unknown = integerConstant(b, b.getI64Type(), -1);
        memref::StoreOp::create(b, unknown, planSizes,
                                cloner.clone(store.getIndices()[0]));
      } else if (store && !interface.lendsResults) {
        plannedSizes.emplace_back(store.getIndices()[0], store.getValue());
        store.erase();
      }
    }
    if (!interface.lendsResults)
      guards.requireResultsBelow(byteLimit());
    Value bytes = convertElements(
        b, withPadding(layout.bytes + header).build(b), b.getI64Type());
    guards.requireBelow(bytes, byteLimit(), kTooLarge);
    memref::StoreOp::create(b, bytes, planSizes,
                            Index(kWorkspaceSizeSlot).build(b));
    func::ReturnOp::create(b, integerConstant(b, b.getI32Type(), 0));
  }

  func::FuncOp entry;
  EntryInterface interface;
  unsigned pointerBits;
  OpsBuilder b;
  Value sizes, workspace;
  SizeAnalysis analysis;
  /// The bytes for a check's values and the profile.
  int64_t header = 0;
  /// The slot and the value of each `?` of the results.
  SmallVector<std::pair<Value, Value>> plannedSizes;
  /// By the read that starts each; the first has none.
  llvm::MapVector<Value, Phase> phases;
  int64_t stretches = 0;
  /// The end of the bytes in use, then the start and length of each stretch.
  Value ledger;
};

struct PlanWorkspace : ref::impl::PlanWorkspacePassBase<PlanWorkspace> {
  using Base::Base;

  void runOnOperation() final {
    for (func::FuncOp entry : boundEntries(getOperation()))
      if (failed(Planner(entry, pointerBits).run(tight)))
        return signalPassFailure();
  }
};

} // namespace

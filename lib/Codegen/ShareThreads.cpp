// A run of kernel calls becomes one OpenMP region. Every thread walks the whole
// run, and in each step does the parts that kNextPartFunction gives it. Another
// construct or clause needs its function in Engine/OpenMP.cpp.

#include "Codegen/KernelFunctions.h"
#include "Codegen/Passes.h"
#include "Dialect/NextPart.h"
#include "Support/Entry.h"
#include "Support/Index.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/OpenMP/OpenMPDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SHARETHREADSPASS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// LLVM takes more than linear time over one function.
constexpr size_t kMaxStepsInFunction = 32;

using Steps = ArrayRef<Operation *>;

/// Whether one thread can do all of `op`, and the entry needs nothing back.
static bool isStepForOne(Operation *op) {
  return op->getNumResults() == 0 && !op->hasTrait<OpTrait::IsTerminator>() &&
         !op->walk([](Operation *inner) {
              return isCheck(inner) || isa<scf::ParallelOp>(inner)
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            }).wasInterrupted();
}

/// The block's steps, in runs that only pure ops interrupt.
static SmallVector<SmallVector<Operation *>> runsOf(Block &block) {
  SmallVector<SmallVector<Operation *>> runs(1);
  for (Operation &op : block) {
    if (isa<scf::ParallelOp>(op) || isStepForOne(&op))
      runs.back().push_back(&op);
    else if (!isMemoryEffectFree(&op) && !runs.back().empty())
      runs.emplace_back();
  }
  return runs;
}

static func::FuncOp internalFunction(OpsBuilder &b, StringRef name,
                                     FunctionType type) {
  auto function = func::FuncOp::create(b, name, type);
  function.setPrivate();
  function->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(b.getContext(), LLVM::Linkage::Internal));
  b.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

/// In OpenMP's terms: each thread has its own parts, and then meets the others.
static func::FuncOp buildNextPart(Location location) {
  OpsBuilder b(location, location.getContext());
  Type index = b.getIndexType();
  func::FuncOp function =
      internalFunction(b, kNextPartFunction,
                       b.getFunctionType({index, index, index, index}, index));
  Value thread = function.getArgument(0), team = function.getArgument(1),
        parts = function.getArgument(2), finished = function.getArgument(3);
  using Is = arith::CmpIPredicate;
  Value isFirst =
      arith::CmpIOp::create(b, Is::slt, finished, Index(0).build(b));
  Value next = arith::SelectOp::create(
      b, isFirst, thread, arith::AddIOp::create(b, finished, team));
  Value isOver = arith::CmpIOp::create(b, Is::sge, next, parts);
  // A team of one is in no region of ours, but may be in one of the host's.
  Value hasOthers = arith::CmpIOp::create(b, Is::ne, team, Index(1).build(b));
  scf::IfOp::create(b, arith::AndIOp::create(b, isOver, hasOthers),
                    [&](OpBuilder &, Location) {
                      omp::BarrierOp::create(b);
                      scf::YieldOp::create(b);
                    });
  func::ReturnOp::create(b, next);
  return function;
}

namespace {

/// A function with some steps of a run. It takes the thread's number and the
/// size of its team, and then `operands`.
class Chapter {
public:
  Chapter(Steps steps, bool isShared)
      : b(steps[0]->getLoc(), steps[0]->getContext()) {
    function = internalFunction(b, "ref.run", b.getFunctionType({}, {}));
    Block *body = &function.front();
    thread = body->addArgument(b.getIndexType(), b.getLoc());
    team = body->addArgument(b.getIndexType(), b.getLoc());
    while (!steps.empty()) {
      size_t count = std::max<size_t>(
          1,
          llvm::find_if(steps, llvm::IsaPred<scf::ParallelOp>) - steps.begin());
      add(steps.take_front(count), isShared);
      steps = steps.drop_front(count);
    }
    func::ReturnOp::create(b);
    function.setType(b.getFunctionType(body->getArgumentTypes(), {}));
  }

  func::FuncOp function;
  Values operands;

private:
  /// Views are made again, as there are far more of them than of sizes.
  void bringIn(Value value) {
    if (mapping.contains(value))
      return;
    Operation *source = value.getDefiningOp();
    if (isa_and_present<arith::ConstantOp, memref::GetGlobalOp,
                        ViewLikeOpInterface>(source)) {
      for (Value operand : source->getOperands())
        bringIn(operand);
      b.clone(*source, mapping);
    } else {
      mapping.map(value, passIn(b, function, value, operands));
    }
  }

  /// Starts a loop over this thread's parts, and gives the part.
  Value loopOverParts(Value parts) {
    Type index = b.getIndexType();
    auto loop = scf::WhileOp::create(b, index, Index(-1).build(b));
    Block *ask = b.createBlock(&loop.getBefore(), {}, index, b.getLoc());
    Value next = func::CallOp::create(
                     b, kNextPartFunction, index,
                     ValueRange{thread, team, parts, ask->getArgument(0)})
                     .getResult(0);
    scf::ConditionOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::slt, next, parts),
        next);
    Value part =
        b.createBlock(&loop.getAfter(), {}, index, b.getLoc())->getArgument(0);
    b.setInsertionPoint(scf::YieldOp::create(b, part));
    return part;
  }

  /// One parallel step, or several for one thread.
  void add(Steps steps, bool isShared) {
    for (Operation *step : steps) {
      SetVector<Value> used(step->operand_begin(), step->operand_end());
      getUsedValuesDefinedAbove(step->getRegions(), used);
      for (Value value : used)
        bringIn(value);
    }
    OpBuilder::InsertionGuard guard(b);
    auto shared = dyn_cast<scf::ParallelOp>(steps[0]);
    if (isShared) {
      Value part =
          loopOverParts(shared ? mapping.lookup(shared.getUpperBound()[0])
                               : Index(1).build(b));
      if (shared)
        mapping.map(shared.getInductionVars()[0], part);
    }
    if (shared)
      for (Operation &op : shared.getBody()->without_terminator())
        b.clone(op, mapping);
    else
      for (Operation *step : steps)
        b.clone(*step, mapping);
  }

  OpsBuilder b;
  IRMapping mapping;
  Value thread, team;
};

class Sharer {
public:
  explicit Sharer(ModuleOp module) : module(module), symbols(module) {}

  void visit(Block &block) {
    // First: a loop whose shared work has become a region looks like a step.
    SmallVector<SmallVector<Operation *>> runs = runsOf(block);
    for (Operation &op : block)
      if (!isa<scf::ParallelOp>(op) && !isStepForOne(&op))
        for (Region &region : op.getRegions())
          for (Block &inner : region)
            visit(inner);
    for (Steps run : runs) {
      // Other threads start no sooner than they have work, nor stay longer.
      Steps before = run.take_until(llvm::IsaPred<scf::ParallelOp>);
      Steps shared = run.drop_front(before.size());
      while (!shared.empty() && !isa<scf::ParallelOp>(shared.back()))
        shared = shared.drop_back();
      Steps after = run.drop_front(before.size() + shared.size());
      for (Steps steps : {before, shared, after})
        if (steps.size() > kMaxStepsInFunction ||
            (!steps.empty() && isa<scf::ParallelOp>(steps[0])))
          replace(steps);
    }
  }

private:
  Value ask(OpsBuilder &b, StringRef name) {
    func::FuncOp function =
        declareFunction(module, name, b.getFunctionType({}, b.getI32Type()));
    return convertElements(b, func::CallOp::create(b, function).getResult(0),
                           b.getIndexType());
  }

  void replace(Steps steps) {
    OpsBuilder b(steps[0]->getLoc(), steps.back());
    SetVector<Value> bounds;
    for (Operation *step : steps)
      if (auto shared = dyn_cast<scf::ParallelOp>(step))
        bounds.insert(shared.getUpperBound()[0]);
    if (!bounds.empty() && !symbols.lookup(kNextPartFunction))
      symbols.insert(buildNextPart(module.getLoc()), module.begin());
    Index threads = 1;
    for (Value bound : bounds)
      threads = max(threads, Index(b, bound));
    SmallVector<std::pair<func::FuncOp, Values>> chapters;
    for (size_t first = 0; first < steps.size(); first += kMaxStepsInFunction) {
      Chapter chapter(steps.drop_front(first).take_front(kMaxStepsInFunction),
                      isa<scf::ParallelOp>(steps[0]));
      chapter.function.setName(("ref.run." + Twine(count++)).str());
      symbols.insert(chapter.function);
      chapters.emplace_back(chapter.function, chapter.operands);
    }
    auto callAll = [&](Value thread, Value team) {
      for (auto [function, operands] : chapters) {
        operands.insert(operands.begin(), {thread, team});
        func::CallOp::create(b, function, operands);
      }
    };
    Value zero = Index(0).build(b), one = Index(1).build(b);
    Value wanted = threads.build(b);
    if (!threads.known()) {
      Value isAlone =
          arith::CmpIOp::create(b, arith::CmpIPredicate::eq, wanted, one);
      auto branch = scf::IfOp::create(b, isAlone, /*withElseRegion=*/true);
      b.setInsertionPointToStart(branch.thenBlock());
      callAll(zero, one);
      b.setInsertionPointToStart(branch.elseBlock());
    }
    if (threads.is(1)) {
      callAll(zero, one);
    } else {
      omp::ParallelOperands clauses;
      clauses.numThreads = convertElements(b, wanted, b.getI32Type());
      b.createBlock(&omp::ParallelOp::create(b, clauses).getRegion());
      Value thread = ask(b, "omp_get_thread_num");
      callAll(thread, ask(b, "omp_get_num_threads"));
      omp::TerminatorOp::create(b);
    }
    for (Operation *step : steps)
      step->erase();
  }

  ModuleOp module;
  SymbolTable symbols;
  int64_t count = 0;
};

struct ShareThreads : ref::impl::ShareThreadsPassBase<ShareThreads> {
  void runOnOperation() final {
    Sharer sharer(getOperation());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!function.isPublic() || function.isExternal())
        continue;
      sharer.visit(function.front());
      eraseDeadOps(function);
    }
    // Upstream looks each callee up from the top of the module.
    Block *all = getOperation().getBody();
    for (auto global : llvm::to_vector(all->getOps<memref::GlobalOp>()))
      global->moveBefore(all, all->end());
  }
};

} // namespace

// Moves each linalg op into a function of its own. Identical layers then share
// their code, and the entry stays a short list of calls.

#include "Transforms/Entry.h"
#include "Transforms/KernelCalls.h"
#include "Transforms/Kernels/Kernel.h"
#include "Transforms/Passes.h"
#include "Transforms/TraceSizes.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::ref {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Whether a vectorizable op stores to every element of that result. Its map
/// may hold an axis at 0.
static bool writesAllOf(linalg::LinalgOp op, OpOperand &output) {
  for (auto [index, size] :
       llvm::zip_equal(op.getMatchingIndexingMap(&output).getResults(),
                       op.getShape(&output)))
    if (size != 1 && !isa<AffineDimExpr>(index))
      return false;
  return true;
}

/// The op, after those that only set up its results: the fills that a generator
/// can start from in registers, and buffers that nothing else uses.
static SmallVector<Operation *> opsOfKernel(linalg::LinalgOp op) {
  SmallVector<Operation *> ops;
  if (isa<linalg::FillOp>(op) || (!isVectorizable(op) && !Schedule::of(op).dot))
    return {op};
  DenseSet<Value> outputs;
  for (OpOperand &output : op.getDpsInitsMutable())
    if (writesAllOf(op, output))
      outputs.insert(output.get());
  for (Operation *before = op->getPrevNode();
       before && (isa<linalg::FillOp, memref::AllocOp>(before) ||
                  (isMemoryEffectFree(before) && before->getNumRegions() == 0));
       before = before->getPrevNode()) {
    auto fill = dyn_cast<linalg::FillOp>(before);
    if (!fill)
      continue;
    // Past any other fill, the order of writes could matter.
    if (!outputs.erase(fill.output()) ||
        llvm::is_contained(op.getDpsInputs(), fill.output()) ||
        fill.value().getType() != getElementTypeOrSelf(fill.output()))
      break;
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

static std::string describe(linalg::LinalgOp op, const Schedule &schedule) {
  std::string text = schedule.dot ? "product " : "loops ";
  llvm::raw_string_ostream stream(text);
  llvm::interleave(
      op.getStaticLoopRanges(), stream,
      [&](int64_t size) {
        stream << (ShapedType::isDynamic(size) ? "?" : std::to_string(size));
      },
      "x");
  return StringRef(text).rtrim().str();
}

namespace {

class Outliner {
public:
  Outliner(ModuleOp module, bool profile)
      : module(module), symbols(module), profile(profile) {}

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
        calls.push_back({op.getLoc(), describe(op, Schedule::of(op)),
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

private:
  /// Fills `operands` with the values that the function takes from its caller.
  static func::FuncOp buildFunction(ArrayRef<Operation *> ops,
                                    Values &operands) {
    OpsBuilder b(ops.back()->getLoc(), ops.back()->getContext());
    auto function =
        func::FuncOp::create(b, "ref.kernel", b.getFunctionType({}, {}));
    function.setPrivate();
    Block *body = function.addEntryBlock();
    b.setInsertionPointToStart(body);
    IRMapping mapping;
    for (Operation *op : ops) {
      SetVector<Value> used(op->operand_begin(), op->operand_end());
      getUsedValuesDefinedAbove(op->getRegions(), used);
      for (Value value : used) {
        if (mapping.contains(value))
          continue;
        if (auto constant = value.getDefiningOp<arith::ConstantOp>()) {
          b.clone(*constant, mapping);
        } else if (value.getType().isF16() || value.getType().isBF16()) {
          // LLVM may pass one of these through its runtime library.
          OpsBuilder caller(value.getLoc(), ops.back());
          operands.push_back(
              arith::BitcastOp::create(caller, b.getI16Type(), value));
          Value bits = body->addArgument(b.getI16Type(), value.getLoc());
          mapping.map(
              value,
              arith::BitcastOp::create(b, value.getType(), bits).getResult());
        } else {
          mapping.map(value,
                      body->addArgument(value.getType(), value.getLoc()));
          operands.push_back(value);
        }
      }
      b.clone(*op, mapping);
    }
    func::ReturnOp::create(b);
    function.setType(b.getFunctionType(body->getArgumentTypes(), {}));
    return function;
  }

  static void addArgument(func::FuncOp function, Type type, StringRef role) {
    Builder b(function);
    (void)function.insertArgument(
        function.getNumArguments(), type,
        b.getDictionaryAttr(b.getNamedAttr(role, b.getUnitAttr())),
        function.getLoc());
  }

  func::FuncOp share(func::FuncOp function) {
    llvm::hash_code hash = hash_value(function.getFunctionType());
    function.walk([&](Operation *op) {
      hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
    });
    SmallVector<func::FuncOp> &similar = known[hash];
    for (func::FuncOp other : similar) {
      if (other.getFunctionType() == function.getFunctionType() &&
          OperationEquivalence::isRegionEquivalentTo(
              &other.getBody(), &function.getBody(),
              OperationEquivalence::IgnoreLocations)) {
        function.erase();
        return other;
      }
    }
    function.setName(("ref.kernel." + Twine(count++)).str());
    symbols.insert(function);
    similar.push_back(function);
    return function;
  }

  void replaceByCall(ArrayRef<Operation *> ops, int64_t call) {
    auto op = cast<linalg::LinalgOp>(ops.back());
    Schedule schedule = Schedule::of(op);
    OpsBuilder b(op.getLoc(), op);
    Values operands;
    func::FuncOp function = buildFunction(ops, operands);

    int64_t threads = schedule.threads.value_or(1);
    if (std::optional<Product> product = Product::match(op);
        product && schedule.dot) {
      if (Index elements = scratchElements(b, *product, schedule);
          !elements.is(0)) {
        // Whole cache lines, so that threads write to none in common.
        OpFoldResult length = getAsOpFoldResult(
            (ceilDiv(elements, kBufferAlignment) * kBufferAlignment).build(b));
        operands.push_back(memref::AllocOp::create(
            b, ArrayRef<OpFoldResult>{b.getIndexAttr(threads), length},
            product->rhs.elementType()));
        addArgument(function, operands.back().getType(), kScratchAttr);
      }
    }
    if (threads > 1) {
      addArgument(function, b.getIndexType(), kPartAttr);
      addArgument(function, b.getIndexType(), kPartsAttr);
    }

    if (profile && !clock)
      clock = declareFunction(module, kClockFunction,
                              b.getFunctionType({}, b.getI64Type()));
    Value start =
        profile ? func::CallOp::create(b, clock).getResult(0) : Value();
    emitCalls(b, share(function), operands, op);
    if (profile)
      recordProfile(b, op, call, clock, start);
  }

  ModuleOp module;
  SymbolTable symbols;
  bool profile;
  func::FuncOp clock;
  DenseMap<llvm::hash_code, SmallVector<func::FuncOp>> known;
  int64_t count = 0;
};

struct OutlineKernels : ref::impl::OutlineKernelsPassBase<OutlineKernels> {
  using Base::Base;

  void runOnOperation() final {
    Outliner outliner(getOperation(), profile);
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (function.isPublic())
        outliner.outlineAll(function);
    // Scratch sizes ask their operands for sizes.
    for (func::FuncOp entry : boundEntries(getOperation()))
      traceSizes(entry);
  }
};

} // namespace

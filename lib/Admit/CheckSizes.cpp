// Upstream folds assume that sizes agree: a cast to a static type can erase the
// very `?` that a later check would read. So the checks come first, and each
// size is traced back to the arguments' as they are made.

#include "Admit/Checker.h"
#include "Admit/Passes.h"
#include "IR/Entry.h"
#include "Sizes/Sources.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_CHECKSIZESPASS
#include "Admit/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static bool isDynamicTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Whether the verifier has seen all that `op` depends on.
static bool isStatic(Operation *op) {
  return !isa<linalg::GenericOp, tensor::PadOp>(op) &&
         llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) &&
         llvm::none_of(op->getOperandTypes(), isDynamicTensor) &&
         llvm::none_of(op->getResultTypes(), isDynamicTensor);
}

/// Leaves out what follows a check that never holds, in a branch or a loop that
/// a call may well skip. Folding on with its sizes would build invalid IR.
static void endAt(func::CallOp check) {
  Operation *yield = check->getBlock()->getTerminator();
  OpsBuilder b(check.getLoc(), yield);
  Operation *last = yield->getPrevNode();
  auto loop = dyn_cast<scf::ForOp>(check->getParentOp());
  for (OpOperand &use : yield->getOpOperands()) {
    Type type = use.get().getType();
    if (loop)
      use.set(loop.getRegionIterArg(use.getOperandNumber()));
    else if (auto tensor = dyn_cast<RankedTensorType>(type))
      use.set(tensor::EmptyOp::create(
          b, type,
          SmallVector<Value>(tensor.getNumDynamicDims(),
                             arith::ConstantIndexOp::create(b, 0))));
    else
      use.set(arith::ConstantOp::create(b, b.getZeroAttr(type)));
  }
  while (last != check)
    std::exchange(last, last->getPrevNode())->erase();
}

/// Drops the checks that always hold, and reports sizes that never agree.
static LogicalResult settle(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    for (Region &region : op.getRegions())
      if (!region.empty() && failed(settle(region.front())))
        return failure();
    if (!isCheck(&op))
      continue;
    auto constants = llvm::map_to_vector(op.getOperands(), [](Value operand) {
      return getConstantIntValue(operand);
    });
    StringRef message = op.getAttrOfType<StringAttr>(kMessageAttr);
    bool isOwnLimit = static_cast<bool>(op.removeAttr(kOwnLimitAttr));
    if (constants[0].value_or(0) != 0) {
      op.erase();
    } else if (constants[0] && isa<scf::IfOp, scf::ForOp>(op.getParentOp()) &&
               !isOwnLimit) {
      endAt(cast<func::CallOp>(op));
      break;
    } else if (constants[0] && constants[1] && constants[2]) {
      return emitError(op.getLoc(),
                       fillCheckMessage(message, Twine(*constants[1]),
                                        Twine(*constants[2])));
    }
  }
  return success();
}

/// Upstream's folds take a slice to drop its first axes of size 1. Where it
/// keeps one that is or may turn out to be such, this gives the reshape that
/// drops the right ones.
template <typename Slice>
static std::optional<SmallVector<ReassociationIndices>>
groupsIfAmbiguous(Slice op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<ReassociationIndices> groups(1);
  bool keptAny = false, keptUnit = false, isAmbiguous = false;
  for (auto [axis, size] : llvm::enumerate(op.getStaticSizes())) {
    if (dropped[axis]) {
      isAmbiguous |= keptUnit;
    } else {
      keptUnit |= size == 1 || ShapedType::isDynamic(size);
      if (std::exchange(keptAny, true))
        groups.emplace_back();
    }
    groups.back().push_back(static_cast<int64_t>(axis));
  }
  return isAmbiguous ? std::optional(groups) : std::nullopt;
}

static void dropAxesApart(tensor::ExtractSliceOp op) {
  auto groups = groupsIfAmbiguous(op);
  if (!groups)
    return;
  OpsBuilder b(op.getLoc(), op);
  Value part =
      tensor::ExtractSliceOp::create(b, op.getSource(), op.getMixedOffsets(),
                                     op.getMixedSizes(), op.getMixedStrides());
  op.replaceAllUsesWith(
      tensor::CollapseShapeOp::create(b, op.getType(), part, *groups)
          .getResult());
  op.erase();
}

static void addAxesApart(tensor::InsertSliceOp op) {
  auto groups = groupsIfAmbiguous(op);
  if (!groups)
    return;
  OpsBuilder b(op.getLoc(), op);
  op.getSourceMutable().set(tensor::ExpandShapeOp::create(
      b, op.getSourceType().clone(op.getStaticSizes()), op.getSource(), *groups,
      op.getMixedSizes()));
}

/// Whether `op` widens constant bytes for a step that no fold can take.
static bool startsDequantizing(Operation *op) {
  return isa<arith::SIToFPOp, arith::UIToFPOp, arith::ExtSIOp, arith::ExtUIOp>(
             op) &&
         isa<TensorType>(op->getResultTypes()[0]) &&
         getElementTypeOrSelf(op->getOperand(0)).isInteger(8) &&
         op->getOperand(0).getDefiningOp<arith::ConstantOp>() &&
         llvm::all_of(op->getUsers(), [](Operation *user) {
           return user->hasTrait<OpTrait::Elementwise>() &&
                  llvm::any_of(user->getOperands(), [](Value operand) {
                    return operand.getDefiningOp<linalg::LinalgOp>();
                  });
         });
}

/// Upstream folds `x ^ x` and its like to a constant, even of a `?` size, and
/// weights to their wider form. It cannot do either to a linalg op.
static void protectFromFolds(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if ((op->hasTrait<OpTrait::Elementwise>() &&
         llvm::any_of(op->getResultTypes(), isDynamicTensor)) ||
        startsDequantizing(op))
      ops.push_back(op);
  });
  RewritePatternSet patterns(function.getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  (void)applyOpPatternsGreedily(
      ops, std::move(patterns),
      GreedyRewriteConfig().enableFolding(false).setStrictness(
          GreedyRewriteStrictness::ExistingOps));
}

namespace {

/// Visits the ops in order, and records the shape of each result.
class FunctionChecker : Checker {
public:
  using Checker::Checker;

  void visitFunction(func::FuncOp function) {
    Block &body = function.front();
    auto original = llvm::to_vector(llvm::make_pointer_range(body));
    focus(function, &body.front());
    for (Value argument : body.getArguments())
      if (isDynamicTensor(argument.getType()))
        record(argument, shapeOf(argument));
    for (Operation *op : original)
      visit(op);
  }

private:
  void replaceIfTraced(Operation *op) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (!dim || traced(dim.getResult()) == Size(dim.getResult()))
      return;
    b.setInsertionPoint(dim);
    dim.replaceAllUsesWith(valueOf(traced(dim.getResult())));
    dim.erase();
  }

  void settleShape(Value result, Shape shape) {
    for (auto [size, declared] :
         llvm::zip(shape, cast<ShapedType>(result.getType()).getShape())) {
      size = traced(size);
      if (ShapedType::isDynamic(declared))
        continue;
      requireSame(size, Size(b.getIndexAttr(declared)),
                  "has a size of {0} where its result type has {1}");
      size = b.getIndexAttr(declared);
    }
    if (!isDynamicTensor(result.getType()))
      return;
    // Upstream's verifier rejects a slice at the end of an axis, unless a fold
    // sees that it is empty.
    if (llvm::any_of(shape, isZeroInteger)) {
      Value empty = b.createOrFold<tensor::CastOp>(
          result.getType(),
          tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(result)));
      result.replaceAllUsesWith(empty);
      result = empty;
    }
    record(result, shape);
  }

  /// Once its types say so, upstream's verifier takes such a nest to read index
  /// -1.
  bool hasNoSteps(Operation *op) {
    return isa<linalg::LinalgOp>(op) &&
           llvm::any_of(op->getOperands(), [&](Value operand) {
             return isDynamicTensor(operand.getType()) &&
                    llvm::any_of(shapeOf(operand), isZeroInteger);
           });
  }

  /// Sizes from data may be anything. Their product must not wrap, and loops
  /// over a tensor that is never stored must end.
  void limitIfRead(Block *block, ArrayRef<Size> shape) {
    auto [numbers, sizes] = decomposeMixedValues(shape);
    if (!lastReadFor(sizes) || !limited.insert({block, sizes}).second)
      return;
    Type i64 = b.getI64Type(), f64 = b.getF64Type();
    Value count = floatConstant(b, f64, 1);
    for (Value size : sizes)
      count = arith::MulFOp::create(
          b, count, convertElements(b, convertElements(b, size, i64), f64));
    Value fits = arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, count,
                                       floatConstant(b, f64, 0x1p40));
    emit(fits, sizes.front(), sizes.back(),
         sizes.size() == 1
             ? "a size of {0} is above the limit of 1 TiB for a tensor"
             : "sizes from {0} to {1} are above the limit of 1 TiB for a "
               "tensor");
  }

  /// Gives the shape of the result, if that may be larger than any before it.
  Shape visitPlain(Operation *op) {
    ReifiedRankedShapedTypeDims reified;
    if (std::optional<Shape> shape = checkOperands(*this, op)) {
      for (Value result : op->getResults())
        settleShape(result, *shape);
    } else if (hasNoSteps(op)) {
      op->replaceAllUsesWith(cast<linalg::LinalgOp>(op).getDpsInits());
    } else if (auto withInits = dyn_cast<DestinationStyleOpInterface>(op)) {
      for (auto [result, init] :
           llvm::zip(op->getResults(), withInits.getDpsInits()))
        settleShape(result, shapeOf(init));
    } else if (llvm::any_of(op->getResultTypes(), isDynamicTensor) &&
               succeeded(reifyResultShapes(b, op, reified))) {
      requireNotNegative(reified[0]);
      settleShape(op->getResult(0), reified[0]);
      if (!isa<tensor::ExtractSliceOp, tensor::CollapseShapeOp>(op))
        return llvm::map_to_vector(reified[0],
                                   [&](Size size) { return traced(size); });
    }
    return {};
  }

  void visitBlock(Block *block) {
    for (Operation &op : llvm::make_early_inc_range(*block))
      visit(&op);
  }

  void visitLoop(scf::ForOp loop) {
    require(loop.getUnsignedCmp() ? arith::CmpIPredicate::ne
                                  : arith::CmpIPredicate::sgt,
            convertElements(b, loop.getStep(), b.getIndexType()),
            b.getIndexAttr(0), "step {0} is not positive");
    for (auto [init, carried, result] : llvm::zip(
             loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults())) {
      if (!isDynamicTensor(init.getType()))
        continue;
      Shape shape = shapeOf(init);
      record(carried, shape);
      record(result, shape);
    }
    visitBlock(loop.getBody());
    focus(loop, loop.getBody()->getTerminator());
    for (auto [result, yielded] :
         llvm::zip(loop.getResults(), loop.getYieldedValues()))
      if (isDynamicTensor(result.getType()))
        requireSame(shapeOf(result), shapeOf(yielded),
                    "a carried tensor changes a size from {0} to {1}");
  }

  void visitBranch(scf::IfOp branch) {
    visitBlock(branch.thenBlock());
    if (branch.elseBlock())
      visitBlock(branch.elseBlock());
    for (OpResult result : branch.getResults()) {
      if (!isDynamicTensor(result.getType()))
        continue;
      auto hoistedShape = [&](scf::YieldOp yield) {
        focus(branch, yield);
        Shape shape = shapeOf(yield.getOperand(result.getResultNumber()));
        for (Size &size : shape)
          if (isa<Value>(size) && !hoistOutOf(branch, cast<Value>(size)))
            size = nullptr;
        return shape;
      };
      Shape shape = hoistedShape(branch.thenYield());
      Shape other = hoistedShape(branch.elseYield());
      if (llvm::is_contained(shape, Size()) ||
          llvm::is_contained(other, Size()))
        continue;
      b.setInsertionPoint(branch);
      for (auto [size, otherSize] : llvm::zip(shape, other)) {
        if (isEqualConstantIntOrValue(size, otherSize))
          continue;
        Value first = valueOf(size);
        size = b.createOrFold<arith::SelectOp>(branch.getCondition(), first,
                                               valueOf(otherSize));
      }
      // A whole slice carries the sizes for those who ask later.
      b.setInsertionPointAfter(branch);
      Value slice = sliceFromStart(b, result, shape,
                                   Shape(shape.size(), b.getIndexAttr(1)));
      slice.getDefiningOp()->setAttr(kWholeAttr, b.getUnitAttr());
      Value sized = b.createOrFold<tensor::CastOp>(result.getType(), slice);
      result.replaceAllUsesExcept(sized, slice.getDefiningOp());
      record(sized, shape);
    }
  }

  void pin(cf::AssertOp op) {
    auto compare = op.getArg().getDefiningOp<arith::CmpIOp>();
    if (compare) {
      emit(op.getArg(), compare.getLhs(), compare.getRhs(), op.getMsg());
    } else {
      Value zero = integerConstant(b, b.getI64Type(), 0);
      emit(op.getArg(), zero, zero, op.getMsg());
    }
    op.erase();
  }

  void visit(Operation *op) {
    focus(op, op);
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      return pin(assertion);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return visitLoop(loop);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return visitBranch(branch);
    if (isStatic(op))
      return;
    Operation *previous = op->getPrevNode();
    Shape grown = visitPlain(op);
    for (Operation &added : llvm::make_early_inc_range(llvm::make_range(
             previous ? ++previous->getIterator() : op->getBlock()->begin(),
             ++op->getIterator())))
      replaceIfTraced(&added);
    // Only now, as the analysis would remember the ops that have just gone.
    if (!grown.empty()) {
      focus(op, op);
      limitIfRead(op->getBlock(), grown);
    }
  }

  DenseSet<std::pair<Block *, SmallVector<Value>>> limited;
};

struct CheckSizes : ref::impl::CheckSizesPassBase<CheckSizes> {
  void runOnOperation() final {
    // What never runs has no sizes to disagree.
    RewritePatternSet pruning(&getContext());
    scf::IfOp::getCanonicalizationPatterns(pruning, &getContext());
    scf::ForOp::getCanonicalizationPatterns(pruning, &getContext());
    FrozenRewritePatternSet patterns(std::move(pruning));
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      FunctionChecker(&getContext()).visitFunction(function);
      function.walk(dropAxesApart);
      function.walk(addAxesApart);
      protectFromFolds(function);
      (void)applyPatternsGreedily(function, patterns,
                                  GreedyRewriteConfig()
                                      .setUseTopDownTraversal()
                                      .setRegionSimplificationLevel(
                                          GreedySimplifyRegionLevel::Disabled));
      if (failed(settle(function.front())))
        return signalPassFailure();
    }
  }
};

} // namespace

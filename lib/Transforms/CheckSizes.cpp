// Upstream folds assume that sizes agree: a cast to a static type can erase the
// very `?` that a later check would read. So the checks come first, and each
// size is traced back to the arguments' as they are made.

#include "Dialect/ShapeRules.h"
#include "Transforms/Entry.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::ref {
#define GEN_PASS_DEF_CHECKSIZESPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;
using arith::CmpIPredicate;

static bool isDynamicTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

/// Moves the ops that compute `value` out of `op`, if they have no effects.
static bool hoist(Value value, Operation *op) {
  if (!op->isAncestor(value.getParentRegion()->getParentOp()))
    return true;
  Operation *source = value.getDefiningOp();
  if (!source || !isMemoryEffectFree(source) || source->getNumRegions() != 0 ||
      !llvm::all_of(source->getOperands(), [&](Value operand) {
        return !isa<TensorType>(operand.getType()) && hoist(operand, op);
      }))
    return false;
  source->moveBefore(op);
  return true;
}

namespace {

class SizeChecker {
public:
  explicit SizeChecker(func::FuncOp function)
      : b(function.getLoc(), function.getContext()) {
    Block &body = function.front();
    auto original = llvm::to_vector(llvm::make_pointer_range(body));
    b.setInsertionPointToStart(&body);
    for (Value argument : body.getArguments())
      if (isDynamicTensor(argument.getType()))
        known[argument] = shapeOf(argument);
    for (Operation *op : original)
      visit(op);
  }

private:
  Value valueOf(Size size) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
  }

  Size traced(Size size) {
    auto value = dyn_cast<Value>(size);
    auto dim = value ? value.getDefiningOp<tensor::DimOp>() : nullptr;
    std::optional<int64_t> axis = dim ? dim.getConstantIndex() : std::nullopt;
    auto entry = axis ? known.find(dim.getSource()) : known.end();
    return entry != known.end() &&
                   static_cast<size_t>(*axis) < entry->second.size()
               ? entry->second[*axis]
               : size;
  }

  void replaceIfTraced(Operation *op) {
    auto dim = dyn_cast<tensor::DimOp>(op);
    if (!dim || traced(dim.getResult()) == Size(dim.getResult()))
      return;
    b.setInsertionPoint(dim);
    dim.replaceAllUsesWith(valueOf(traced(dim.getResult())));
    dim.erase();
  }

  Shape shapeOf(Value tensor) {
    if (auto entry = known.find(tensor); entry != known.end())
      return entry->second;
    return tensor::getMixedSizes(b, b.getLoc(), tensor);
  }

  void emitCheck(Value holds, Value first, Value second, const Twine &message) {
    first = convertElements(b, first, b.getI64Type());
    second = convertElements(b, second, b.getI64Type());
    func::CallOp::create(b, kCheckFunction, TypeRange(),
                         ValueRange{holds, first, second})
        ->setAttr(kMessageAttr, b.getStringAttr(message));
  }

  void require(CmpIPredicate predicate, Size first, Size second,
               const Twine &complaint, Value excuse = {}) {
    Value x = valueOf(traced(first)), y = valueOf(traced(second));
    Value holds = b.createOrFold<arith::CmpIOp>(predicate, x, y);
    if (excuse)
      holds = b.createOrFold<arith::OrIOp>(holds, excuse);
    if (!isOneInteger(holds))
      emitCheck(holds, x, y,
                current->getName().getStringRef() + ": " + complaint);
  }

  SizeAlgebra algebra() {
    return {b, b.getLoc(), [this](Value x, Value y, const Twine &complaint) {
              require(CmpIPredicate::eq, x, y, complaint);
            }};
  }

  void requireSame(ArrayRef<Size> first, ArrayRef<Size> second,
                   const Twine &complaint = "sizes {0} and {1} differ") {
    for (auto [x, y] : llvm::zip(first, second))
      if (x != y)
        require(CmpIPredicate::eq, x, y, complaint);
  }

  Value isZero(Size size) {
    Value value = valueOf(size);
    return b.createOrFold<arith::CmpIOp>(CmpIPredicate::eq, value,
                                         valueOf(b.getIndexAttr(0)));
  }

  void requireIndex(Size index, Size size, Value excuse = {}) {
    require(CmpIPredicate::ult, index, size,
            "index {0} is outside an axis of size {1}", excuse);
  }

  void checkLoops(linalg::LinalgOp op) {
    Shape ranges(op.getNumLoops());
    SmallVector<std::pair<AffineExpr, Size>> computed;
    for (OpOperand &operand : op->getOpOperands()) {
      if (!isa<TensorType>(operand.get().getType()))
        continue;
      for (auto [index, size] :
           llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                     shapeOf(operand.get()))) {
        auto loop = dyn_cast<AffineDimExpr>(index);
        if (!loop)
          computed.emplace_back(index, size);
        else if (!ranges[loop.getPosition()])
          ranges[loop.getPosition()] = size;
        else
          requireSame(ranges[loop.getPosition()], size);
      }
    }
    for (auto [index, size] : computed) {
      Value isIdle = isZero(algebra().product(ranges));
      for (int64_t back : {0, 1}) {
        // The first and the last step bound any index that moves one way.
        Shape corner = llvm::map_to_vector(ranges, [&](Size range) {
          return affine::makeComposedFoldedAffineApply(
              b, b.getLoc(), (b.getAffineDimExpr(0) - 1) * back, {range});
        });
        requireIndex(
            affine::makeComposedFoldedAffineApply(
                b, b.getLoc(), AffineMap::get(ranges.size(), 0, index), corner),
            size, isIdle);
      }
    }
  }

  template <typename Op>
  void checkSlice(Op op, Value whole, Value slice) {
    Shape sliceShape;
    llvm::SmallBitVector dropped = op.getDroppedDims();
    for (auto [axis, offset, size, stride, bound] :
         llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(),
                         op.getMixedStrides(), shapeOf(whole))) {
      AffineExpr start, count, step;
      bindSymbols(b.getContext(), start, count, step);
      require(CmpIPredicate::sge, size, b.getIndexAttr(0),
              "size {0} is negative");
      requireIndex(offset, bound, isZero(size));
      requireIndex(affine::makeComposedFoldedAffineApply(
                       b, b.getLoc(), start + (count - 1) * step,
                       {offset, size, stride}),
                   bound, isZero(size));
      if (!dropped[axis])
        sliceShape.push_back(size);
    }
    if (isa<tensor::InsertSliceOp>(op))
      requireSame(shapeOf(slice), sliceShape);
  }

  void checkIndices(Value tensor, ValueRange indices) {
    for (auto [index, size] : llvm::zip(indices, shapeOf(tensor)))
      requireIndex(index, size);
  }

  void requireCount(ArrayRef<Size> from, ArrayRef<Size> to) {
    Size count = algebra().product(from);
    requireSame(count, algebra().product(to),
                "{0} elements cannot take a shape that holds {1}");
  }

  /// Checks the operands, and returns the sizes of the first result if they
  /// take more than asking the op.
  std::optional<Shape> check(Operation *any) {
    using Result = std::optional<Shape>;
    auto unless = [](auto check) {
      return [check](auto op) -> Result {
        check(op);
        return std::nullopt;
      };
    };
    return TypeSwitch<Operation *, Result>(any)
        .Case<BatchMatmulOp, FullyConnectedOp, LogicalBinaryOp>([&](auto op) {
          SizeAlgebra sizes = algebra();
          return deriveSizes(sizes, op).result;
        })
        .Case<linalg::LinalgOp>(unless([&](auto op) { checkLoops(op); }))
        .Case<tensor::ExtractSliceOp>(unless(
            [&](auto op) { checkSlice(op, op.getSource(), op.getResult()); }))
        .Case<tensor::InsertSliceOp>(unless(
            [&](auto op) { checkSlice(op, op.getDest(), op.getSource()); }))
        .Case<tensor::ExtractOp>(unless(
            [&](auto op) { checkIndices(op.getTensor(), op.getIndices()); }))
        .Case<tensor::InsertOp>(unless(
            [&](auto op) { checkIndices(op.getDest(), op.getIndices()); }))
        .Case([&](tensor::ExpandShapeOp op) {
          Shape result = op.getMixedOutputShape();
          for (auto [size, group] :
               llvm::zip(shapeOf(op.getSrc()), op.getReassociationIndices()))
            requireCount(size, ArrayRef(result).slice(group[0], group.size()));
          return result;
        })
        .Case([&](tensor::ReshapeOp op) {
          Shape result;
          for (int64_t axis : llvm::seq(op.getResultType().getRank()))
            result.push_back(convertElements(
                b,
                b.createOrFold<tensor::ExtractOp>(
                    op.getShape(), valueOf(b.getIndexAttr(axis))),
                b.getIndexType()));
          requireCount(shapeOf(op.getSource()), result);
          return result;
        })
        .Case([&](tensor::ConcatOp op) {
          Shape result = shapeOf(op.getInputs().front());
          for (Value input : op.getInputs().drop_front()) {
            Shape shape = shapeOf(input);
            Value before = valueOf(result[op.getDim()]);
            result[op.getDim()] = shape[op.getDim()] =
                b.createOrFold<arith::AddIOp>(before,
                                              valueOf(shape[op.getDim()]));
            requireSame(result, shape);
          }
          return result;
        })
        .Default([&](Operation *op) -> Result {
          if (!op->hasTrait<OpTrait::Elementwise>() &&
              !isa<linalg::SoftmaxOp, tensor::CastOp, tensor::BitcastOp,
                   quant::StorageCastOp>(op))
            return std::nullopt;
          Result result;
          for (Value operand : op->getOperands()) {
            if (!isa<TensorType>(operand.getType()))
              continue;
            if (!result)
              result = shapeOf(operand);
            requireSame(*result, shapeOf(operand));
          }
          return result;
        });
  }

  void record(Value result, Shape shape) {
    for (auto [size, declared] :
         llvm::zip(shape, cast<ShapedType>(result.getType()).getShape())) {
      size = traced(size);
      if (ShapedType::isDynamic(declared))
        continue;
      requireSame(size, Size(b.getIndexAttr(declared)),
                  "has a size of {0} where its result type has {1}");
      size = b.getIndexAttr(declared);
    }
    if (isDynamicTensor(result.getType()))
      known[result] = std::move(shape);
  }

  void visitPlain(Operation *op) {
    ReifiedRankedShapedTypeDims reified;
    if (std::optional<Shape> shape = check(op)) {
      for (Value result : op->getResults())
        record(result, *shape);
    } else if (auto withInits = dyn_cast<DestinationStyleOpInterface>(op)) {
      for (auto [result, init] :
           llvm::zip(op->getResults(), withInits.getDpsInits()))
        record(result, shapeOf(init));
    } else if (llvm::any_of(op->getResultTypes(), isDynamicTensor) &&
               succeeded(reifyResultShapes(b, op, reified))) {
      for (Size size : reified[0])
        if (auto value = dyn_cast<Value>(traced(size));
            value && !value.getDefiningOp<tensor::DimOp>())
          require(CmpIPredicate::sge, size, b.getIndexAttr(0),
                  "size {0} is negative");
      record(op->getResult(0), reified[0]);
    }
  }

  void visitBlock(Block *block) {
    for (Operation &op : llvm::make_early_inc_range(*block))
      visit(&op);
  }

  void focus(Operation *op, Operation *insertBefore) {
    current = op;
    b.setLoc(op->getLoc());
    b.setInsertionPoint(insertBefore);
  }

  void visitLoop(scf::ForOp loop) {
    require(CmpIPredicate::sgt,
            convertElements(b, loop.getStep(), b.getIndexType()),
            b.getIndexAttr(0), "step {0} is not positive");
    for (auto [init, carried, result] : llvm::zip(
             loop.getInitArgs(), loop.getRegionIterArgs(), loop.getResults())) {
      if (!isDynamicTensor(init.getType()))
        continue;
      Shape shape = shapeOf(init);
      known[carried] = shape;
      known[result] = shape;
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
      focus(branch, branch.thenYield());
      Shape shape =
          shapeOf(branch.thenYield().getOperand(result.getResultNumber()));
      if (!llvm::all_of(shape, [&](Size size) {
            return isa<Attribute>(size) || hoist(cast<Value>(size), branch);
          }))
        continue;
      focus(branch, branch.elseYield());
      requireSame(
          shape,
          shapeOf(branch.elseYield().getOperand(result.getResultNumber())),
          "the branches give sizes {0} and {1}");
      // A whole slice carries the sizes for those who ask later.
      b.setInsertionPointAfter(branch);
      auto slice = tensor::ExtractSliceOp::create(
          b, result, Shape(shape.size(), b.getIndexAttr(0)), shape,
          Shape(shape.size(), b.getIndexAttr(1)));
      Value sized = b.createOrFold<tensor::CastOp>(result.getType(), slice);
      result.replaceAllUsesExcept(sized, slice);
      known[sized] = shape;
    }
  }

  void pin(cf::AssertOp op) {
    auto compare = op.getArg().getDefiningOp<arith::CmpIOp>();
    if (compare) {
      emitCheck(op.getArg(), compare.getLhs(), compare.getRhs(), op.getMsg());
    } else {
      Value zero = integerConstant(b, b.getI64Type(), 0);
      emitCheck(op.getArg(), zero, zero, op.getMsg());
    }
    op.erase();
  }

  void visit(Operation *op) {
    focus(op, op);
    if (isa<tensor::DimOp>(op))
      return replaceIfTraced(op);
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      return pin(assertion);
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return visitLoop(loop);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return visitBranch(branch);
    if (llvm::none_of(op->getOperandTypes(), isDynamicTensor) &&
        llvm::none_of(op->getResultTypes(), isDynamicTensor) &&
        llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
      return;
    Operation *previous = op->getPrevNode();
    visitPlain(op);
    for (Operation &added : llvm::make_early_inc_range(llvm::make_range(
             previous ? ++previous->getIterator() : op->getBlock()->begin(),
             op->getIterator())))
      replaceIfTraced(&added);
  }

  OpsBuilder b;
  Operation *current = nullptr;
  DenseMap<Value, Shape> known;
};

struct CheckSizes : ref::impl::CheckSizesPassBase<CheckSizes> {
  void runOnOperation() final {
    Builder b(&getContext());
    func::FuncOp declaration = declareFunction(
        getOperation(), kCheckFunction,
        b.getFunctionType({b.getI1Type(), b.getI64Type(), b.getI64Type()}, {}));
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      SizeChecker checker(function);
      (void)applyPatternsGreedily(
          function, {}, GreedyRewriteConfig().setUseTopDownTraversal());
      if (function.walk(settle).wasInterrupted())
        return signalPassFailure();
    }
    if (declaration.symbolKnownUseEmpty(getOperation()))
      declaration.erase();
  }

  /// Drops a check that always holds, and reports sizes that never agree:
  /// folding on with those would build invalid IR.
  static WalkResult settle(func::CallOp call) {
    if (!isCheck(call))
      return WalkResult::advance();
    auto constants = llvm::map_to_vector(call.getOperands(), [](Value operand) {
      return getConstantIntValue(operand);
    });
    if (constants[0].value_or(0) != 0) {
      call.erase();
      return WalkResult::advance();
    }
    if (!constants[0] || !constants[1] || !constants[2] ||
        (constants[1] == constants[2] &&
         !isa<func::FuncOp>(call->getParentOp())))
      return WalkResult::advance();
    return emitError(
        call.getLoc(),
        fillCheckMessage(call->getAttrOfType<StringAttr>(kMessageAttr),
                         *constants[1], *constants[2]));
  }
};

} // namespace

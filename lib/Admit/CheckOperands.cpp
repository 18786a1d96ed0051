// What each op needs of its operands' sizes, so that it stays within them.

#include "Admit/Checker.h"
#include "Dialect/ShapeRules.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::ref;

/// The least and the greatest value of an index, in terms of the loops' sizes.
static std::array<AffineExpr, 2> boundsOf(AffineExpr index) {
  AffineExpr zero = getAffineConstantExpr(0, index.getContext());
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return isa<AffineDimExpr>(index) ? std::array{zero, index - 1}
                                     : std::array{index, index};
  AffineExprKind kind = index.getKind();
  if (kind == AffineExprKind::Mod)
    return {zero, binary.getRHS() - 1};
  auto left = boundsOf(binary.getLHS()), right = boundsOf(binary.getRHS());
  if (auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
      factor && factor.getValue() < 0 && kind != AffineExprKind::Add)
    std::swap(left[0], left[1]);
  return {getAffineBinaryOpExpr(kind, left[0], right[0]),
          getAffineBinaryOpExpr(kind, left[1], right[1])};
}

static void checkLoops(Checker &c, linalg::LinalgOp op) {
  Shape ranges(op.getNumLoops());
  SmallVector<std::pair<AffineExpr, Size>> computed;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<TensorType>(operand.get().getType()))
      continue;
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   c.shapeOf(operand.get()))) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      if (!loop)
        computed.emplace_back(index, size);
      else if (!ranges[loop.getPosition()])
        ranges[loop.getPosition()] = size;
      else
        c.requireSame(ranges[loop.getPosition()], size);
    }
  }
  // A read within the body is clamped later, which needs an element.
  op->walk([&](tensor::ExtractOp read) {
    TypedValue<RankedTensorType> table = read.getTensor();
    if (op->isAncestor(table.getParentBlock()->getParentOp()))
      return;
    for (auto [axis, size] : llvm::enumerate(table.getType().getShape()))
      if (size == 0 || ShapedType::isDynamic(size))
        computed.emplace_back(getAffineConstantExpr(0, op.getContext()),
                              c.shapeOf(table)[axis]);
  });
  for (auto [index, size] : computed) {
    Value isIdle = c.isZero(c.algebra().product(ranges));
    for (AffineExpr bound : boundsOf(index))
      c.requireIndex(affine::makeComposedFoldedAffineApply(
                         c.b, op.getLoc(),
                         AffineMap::get(ranges.size(), 0, bound), ranges),
                     size, isIdle);
  }
}

/// Returns the shape of the slice.
template <typename Op>
static Shape checkSlice(Checker &c, Op op, Value whole) {
  Shape shape;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  c.requireNotNegative(op.getMixedSizes());
  for (auto [axis, offset, size, stride, bound] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(),
                       op.getMixedStrides(), c.shapeOf(whole))) {
    AffineExpr start, count, step;
    bindSymbols(op.getContext(), start, count, step);
    Value isEmpty = c.isZero(size);
    c.requireIndex(offset, bound, isEmpty);
    c.requireIndex(affine::makeComposedFoldedAffineApply(
                       c.b, op.getLoc(), start + (count - 1) * step,
                       {offset, size, stride}),
                   bound, isEmpty);
    if (!dropped[axis])
      shape.push_back(size);
  }
  return shape;
}

static void checkIndices(Checker &c, Value tensor, ValueRange indices) {
  for (auto [index, size] : llvm::zip(indices, c.shapeOf(tensor)))
    c.requireIndex(index, size);
}

static void checkCount(Checker &c, ArrayRef<Size> from, ArrayRef<Size> to) {
  c.requireNotNegative(to);
  Size count = c.algebra().product(from);
  c.requireSame(count, c.algebra().product(to),
                "{0} elements cannot take a shape that holds {1}");
}

static Shape check(Checker &c, tensor::ExpandShapeOp op) {
  Shape result = op.getMixedOutputShape();
  for (auto [size, group] :
       llvm::zip(c.shapeOf(op.getSrc()), op.getReassociationIndices()))
    checkCount(c, size, ArrayRef(result).slice(group[0], group.size()));
  return result;
}

static Shape check(Checker &c, tensor::CollapseShapeOp op) {
  Shape source = c.shapeOf(op.getSrc()), result;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    result.push_back(
        c.algebra().product(ArrayRef(source).slice(group[0], group.size())));
  return result;
}

static Shape check(Checker &c, tensor::ReshapeOp op) {
  Shape result;
  for (int64_t axis : llvm::seq(op.getResultType().getRank())) {
    Value size = c.b.createOrFold<tensor::ExtractOp>(
        op.getShape(), c.valueOf(c.b.getIndexAttr(axis)));
    result.push_back(convertElements(c.b, size, c.b.getIndexType()));
  }
  checkCount(c, c.shapeOf(op.getSource()), result);
  return result;
}

static Shape check(Checker &c, tensor::ConcatOp op) {
  Shape result = c.shapeOf(op.getInputs().front());
  uint64_t axis = op.getDim();
  for (Value input : op.getInputs().drop_front()) {
    Shape shape = c.shapeOf(input);
    Value before = c.valueOf(result[axis]);
    result[axis] = shape[axis] =
        c.b.createOrFold<arith::AddIOp>(before, c.valueOf(shape[axis]));
    c.requireSame(result, shape);
  }
  return result;
}

static std::optional<Shape> checkSameShapes(Checker &c, Operation *op) {
  std::optional<Shape> result;
  for (Value operand : op->getOperands()) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    if (!result)
      result = c.shapeOf(operand);
    c.requireSame(*result, c.shapeOf(operand));
  }
  return result;
}

static void checkAccesses(Checker &c, Operation *any) {
  TypeSwitch<Operation *>(any)
      .Case([&](linalg::LinalgOp op) { checkLoops(c, op); })
      .Case([&](tensor::InsertSliceOp op) {
        Shape slice = checkSlice(c, op, op.getDest());
        c.requireSame(c.shapeOf(op.getSource()), slice);
      })
      .Case([&](tensor::ExtractOp op) {
        checkIndices(c, op.getTensor(), op.getIndices());
      })
      .Case([&](tensor::InsertOp op) {
        checkIndices(c, op.getDest(), op.getIndices());
      })
      .Case([&](tensor::PadOp op) {
        c.requireNotNegative(op.getMixedLowPad());
        c.requireNotNegative(op.getMixedHighPad());
      })
      .Case([&](tensor::DimOp op) {
        int64_t rank = op.getSource().getType().getRank();
        c.require(arith::CmpIPredicate::ult, op.getIndex(),
                  c.b.getIndexAttr(rank), "axis {0} is outside a rank of {1}");
      });
}

std::optional<Shape> ref::checkOperands(Checker &checker, Operation *op) {
  if (op->hasTrait<OpTrait::Elementwise>() ||
      isa<linalg::SoftmaxOp, tensor::CastOp, tensor::BitcastOp,
          quant::StorageCastOp>(op))
    return checkSameShapes(checker, op);
  checkAccesses(checker, op);
  return TypeSwitch<Operation *, std::optional<Shape>>(op)
      .Case<BatchMatmulOp, FullyConnectedOp, LogicalBinaryOp>([&](auto own) {
        SizeAlgebra sizes = checker.algebra();
        return deriveSizes(sizes, own).result;
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        return checkSlice(checker, slice, slice.getSource());
      })
      .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp,
            tensor::ConcatOp>([&](auto moves) { return check(checker, moves); })
      .Default(std::nullopt);
}

// The one shape rule of each op, and everything that is derived from it.

#ifndef REFOPS_LIB_DIALECT_SHAPERULES_H
#define REFOPS_LIB_DIALECT_SHAPERULES_H

#include "Dialect/Sizes.h"
#include "RefOps/Dialect/RefOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ref {

/// What a shape rule derives. `k` is null for ref.logical_binary.
struct OpSizes {
  Shape result;
  Size k;
};

OpSizes applyShapeRule(SizeAlgebra &sizes, BatchMatmulOpAdaptor op);
OpSizes applyShapeRule(SizeAlgebra &sizes, FullyConnectedOpAdaptor op);
OpSizes applyShapeRule(SizeAlgebra &sizes, LogicalBinaryOpAdaptor op);

/// The axis of a batch_matmul operand's rows, before any transpose. Its columns
/// are the next one.
inline int64_t rowAxis(int64_t rank, bool channelsLast) {
  return rank - (channelsLast ? 3 : 2);
}

/// Applies the rule to a verified op, and holds it to its declared result type.
template <typename Op>
OpSizes deriveSizes(SizeAlgebra &sizes, Op op) {
  OpSizes derived = applyShapeRule(sizes, op);
  for (auto [size, declared] :
       llvm::zip(derived.result, op.getType().getShape()))
    if (ShapedType::isStatic(declared))
      size = sizes.same(size, sizes.constant(declared),
                        "the operands give a size of {0} where the result "
                        "type has {1}");
  return derived;
}

template <typename Adaptor>
LogicalResult inferShape(MLIRContext *context, std::optional<Location> loc,
                         Adaptor op,
                         SmallVectorImpl<ShapedTypeComponents> &inferred) {
  if (!llvm::all_of(op.getOperands().getTypes(),
                    llvm::IsaPred<RankedTensorType>))
    return emitOptionalError(loc, "operands must be ranked tensors");
  SizeAlgebra sizes(context);
  OpSizes derived = applyShapeRule(sizes, op);
  if (!sizes.violation().empty())
    return emitOptionalError(loc, sizes.violation());
  inferred.emplace_back(SizeAlgebra::staticShape(derived.result));
  return success();
}

/// Adds the result type to an op under construction. Operands that break the
/// rule give a placeholder, so that the verifier gets to name the cause.
template <typename Op>
void addInferredResult(OperationState &state, Type elementType) {
  typename Op::Adaptor op(state.operands, nullptr,
                          state.getOrAddProperties<typename Op::Properties>());
  SmallVector<ShapedTypeComponents> inferred;
  ArrayRef<int64_t> shape;
  if (succeeded(inferShape(state.getContext(), std::nullopt, op, inferred)))
    shape = inferred[0].getDims();
  state.addTypes(RankedTensorType::get(
      shape,
      elementType ? elementType : getElementTypeOrSelf(state.operands[0])));
}

template <typename Op>
LogicalResult verifyShape(Op op) {
  SizeAlgebra sizes(op.getContext());
  OpSizes derived = applyShapeRule(sizes, op);
  if (!sizes.violation().empty())
    return op.emitOpError(sizes.violation());
  RankedTensorType implied =
      op.getType().clone(SizeAlgebra::staticShape(derived.result));
  // G1
  if (failed(verifyCompatibleShape(implied, op.getType())))
    return op.emitOpError("result is ")
           << op.getType() << " but the operands give " << implied;
  return success();
}

template <typename Op>
LogicalResult reifyShape(Op op, OpBuilder &builder,
                         ReifiedRankedShapedTypeDims &reified) {
  SizeAlgebra sizes(builder, op.getLoc());
  Shape shape = applyShapeRule(sizes, op).result;
  // The interface wants constants exactly where the result type is static.
  for (auto [size, declared] : llvm::zip(shape, op.getType().getShape())) {
    if (ShapedType::isStatic(declared))
      size = sizes.constant(declared);
    else
      size = getValueOrCreateConstantIndexOp(builder, op.getLoc(), size);
  }
  reified.push_back(std::move(shape));
  return success();
}

/// Moves static sizes from tensor.cast operands into the op and its result.
template <typename Op>
struct RefineShapes : OpRewritePattern<Op> {
  using OpRewritePattern<Op>::OpRewritePattern;

  LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const final {
    SmallVector<Value> operands(op->getOperands());
    for (Value &operand : operands)
      if (auto cast = operand.getDefiningOp<tensor::CastOp>();
          cast && tensor::canFoldIntoConsumerOp(cast))
        operand = cast.getSource();

    SmallVector<ShapedTypeComponents> inferred;
    if (failed(inferShape(op.getContext(), std::nullopt,
                          typename Op::Adaptor(operands, op), inferred)) ||
        failed(verifyCompatibleShape(inferred[0].getDims(),
                                     op.getType().getShape())))
      return rewriter.notifyMatchFailure(op, "a run-time check reports this");
    SmallVector<int64_t> shape(inferred[0].getDims());
    for (auto [size, declared] : llvm::zip(shape, op.getType().getShape()))
      if (ShapedType::isStatic(declared))
        size = declared;
    RankedTensorType refined = op.getType().clone(shape);
    if (refined == op.getType() && llvm::equal(operands, op->getOperands()))
      return rewriter.notifyMatchFailure(op, "nothing more is static");

    Operation *copy = rewriter.clone(*op);
    copy->setOperands(operands);
    copy->getResult(0).setType(refined);
    rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                               op.getLoc(), op.getType(), copy->getResult(0)));
    return success();
  }
};

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_SHAPERULES_H

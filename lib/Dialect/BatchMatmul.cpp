// ref.batch_matmul: shape rule, verifier and folds.

#include "Dialect/AttributeNames.h"
#include "Dialect/ElementTypes.h"
#include "Dialect/ShapeRules.h"
#include "Dialect/Transposes.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

/// An operand as the product sees it, after its transpose.
struct Matrices {
  Shape batch;
  Size rows, columns;
};

} // namespace

static std::optional<Matrices> splitAxes(SizeAlgebra &sizes, Value operand,
                                         StringRef name, bool channelsLast,
                                         bool transpose, bool adjugate) {
  Shape shape = sizes.shapeOf(operand);
  auto rank = static_cast<int64_t>(shape.size());
  int64_t axis = rowAxis(rank, channelsLast);
  // C1
  if (axis < 0) {
    sizes.complain(name + " has rank " + Twine(rank) + " but needs at least " +
                   Twine(rank - axis));
    return std::nullopt;
  }
  Matrices split{shape, shape[axis], shape[axis + 1]};
  split.batch.erase(split.batch.begin() + axis, split.batch.begin() + axis + 2);
  // C4
  if (adjugate)
    split.rows = split.columns =
        sizes.same(split.rows, split.columns,
                   "adjugate_" + name + " needs a square matrix, but " + name +
                       " is {0}x{1}");
  if (transpose)
    std::swap(split.rows, split.columns);
  return split;
}

OpSizes ref::applyShapeRule(SizeAlgebra &sizes, BatchMatmulOpAdaptor op) {
  std::optional<Matrices> lhs =
      splitAxes(sizes, op.getLhs(), "lhs", op.getChannelsLast(),
                op.getTransposeLhs(), op.getAdjugateLhs());
  std::optional<Matrices> rhs =
      splitAxes(sizes, op.getRhs(), "rhs", op.getChannelsLast(),
                op.getTransposeRhs(), op.getAdjugateRhs());
  if (!lhs || !rhs)
    return {};
  // C2
  Size k = sizes.same(lhs->columns, rhs->rows,
                      "lhs has K = {0} but rhs has K = {1}");
  // C3
  Shape result =
      sizes.broadcast(lhs->batch, rhs->batch,
                      "batch sizes {0} of lhs and {1} of rhs do not broadcast");
  Size n = matchScaleCount(sizes, op.getRhs(), "rhs", rhs->columns);
  result.insert(result.end() - (op.getChannelsLast() ? 1 : 0), {lhs->rows, n});
  return {result, k};
}

LogicalResult BatchMatmulOp::verify() {
  if (failed(verifyAttributeNames(*this)))
    return failure();
  // C5
  if (getAdjugateLhs() && getTransposeLhs())
    return emitOpError("cannot have both adjugate_lhs and transpose_lhs");
  if (getAdjugateRhs() && getTransposeRhs())
    return emitOpError("cannot have both adjugate_rhs and transpose_rhs");
  // C6
  if ((getAdjugateLhs() || getAdjugateRhs()) &&
      getType().getElementType().isInteger())
    return emitOpError("computes an adjugate in floating point, so its result "
                       "cannot be ")
           << getType().getElementType();
  int64_t axis = rowAxis(getRhs().getType().getRank(), getChannelsLast());
  // An operand without matrix axes is the shape rule's to report.
  if (axis >= 0 &&
      failed(verifyProductTypes(*this, getTransposeRhs() ? axis : axis + 1,
                                getTransposeRhs() ? axis + 1 : axis)))
    return failure();
  return verifyShape(*this);
}

void BatchMatmulOp::build(OpBuilder &builder, OperationState &state, Value lhs,
                          Value rhs, const BatchMatmulOptions &options) {
  build(builder, state, Type(), lhs, rhs, options.transposeLhs,
        options.transposeRhs, options.adjugateLhs, options.adjugateRhs,
        options.channelsLast);
  state.types.clear();
  addInferredResult<BatchMatmulOp>(state, options.resultElementType);
}

LogicalResult BatchMatmulOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> location, Adaptor adaptor,
    SmallVectorImpl<ShapedTypeComponents> &inferredReturnShapes) {
  return inferShape(context, location, adaptor, inferredReturnShapes);
}

LogicalResult BatchMatmulOp::reifyResultShapes(
    OpBuilder &builder, ReifiedRankedShapedTypeDims &reifiedReturnShapes) {
  return reifyShape(*this, builder, reifiedReturnShapes);
}

static LogicalResult absorbTransposes(BatchMatmulOp op,
                                      PatternRewriter &rewriter) {
  auto swapped = [&](TypedValue<RankedTensorType> operand, bool adjugate) {
    int64_t axis = rowAxis(operand.getType().getRank(), op.getChannelsLast());
    return adjugate ? Value() : sourceOfSwap(operand, axis);
  };
  Value lhs = swapped(op.getLhs(), op.getAdjugateLhs());
  Value rhs = swapped(op.getRhs(), op.getAdjugateRhs());
  if (!lhs && !rhs)
    return rewriter.notifyMatchFailure(op, "no operand is a matrix transpose");
  rewriter.modifyOpInPlace(op, [&] {
    if (lhs) {
      op.getLhsMutable().assign(lhs);
      op.setTransposeLhs(!op.getTransposeLhs());
    }
    if (rhs) {
      op.getRhsMutable().assign(rhs);
      op.setTransposeRhs(!op.getTransposeRhs());
    }
  });
  return success();
}

void BatchMatmulOp::getCanonicalizationPatterns(RewritePatternSet &results,
                                                MLIRContext *context) {
  results.add<RefineShapes<BatchMatmulOp>>(context);
  results.add(absorbTransposes);
}

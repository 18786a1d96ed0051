// ref.fully_connected: shape rule, verifier and folds.

#include "Dialect/AttributeNames.h"
#include "Dialect/ElementTypes.h"
#include "Dialect/ShapeRules.h"
#include "Dialect/Transposes.h"

using namespace mlir;
using namespace mlir::ref;

OpSizes ref::applyShapeRule(SizeAlgebra &sizes, FullyConnectedOpAdaptor op) {
  Shape input = sizes.shapeOf(op.getInput());
  Shape weights = sizes.shapeOf(op.getWeights());
  Shape bias = op.getBias() ? sizes.shapeOf(op.getBias()) : Shape();
  // C1
  if (input.empty())
    sizes.complain("input has rank 0 but needs at least 1");
  if (weights.size() != 2)
    sizes.complain("weights have rank " + Twine(weights.size()) +
                   " but need 2");
  if (op.getBias() && bias.size() != 1)
    sizes.complain("bias has rank " + Twine(bias.size()) + " but needs 1");
  if (!sizes.violation().empty())
    return {};

  Size k = weights[op.getTransposeWeights() ? 1 : 0];
  Size n = matchScaleCount(sizes, op.getWeights(), "weights",
                           weights[op.getTransposeWeights() ? 0 : 1]);
  // C2
  if (op.getBias()) {
    n = sizes.same(n, bias[0], "weights have N = {0} but bias has length {1}");
    n = matchScaleCount(sizes, op.getBias(), "bias", n);
  }
  // C3
  if (op.getKeepDims()) {
    k = sizes.same(input.back(), k,
                   "with keep_dims the input's last axis is {0} but weights "
                   "have K = {1}");
    input.back() = n;
    return {input, k};
  }
  // C4
  Size rows = sizes.product(ArrayRef(input).drop_back());
  if (!k || input.back() != k)
    rows =
        sizes.divide(sizes.product(input), k, rows,
                     "input has {0} elements, which K = {1} does not divide");
  return {{rows, n}, k};
}

LogicalResult FullyConnectedOp::verify() {
  if (failed(verifyAttributeNames(*this)))
    return failure();
  // C5
  if (getType().getElementType().isInteger() &&
      getActivation() != Activation::None)
    return emitOpError("returns the raw accumulator as ")
           << getType().getElementType() << ", so it cannot have activation "
           << stringifyActivation(getActivation());
  if (failed(verifyProductTypes(*this, getTransposeWeights() ? 0 : 1,
                                getTransposeWeights() ? 1 : 0)))
    return failure();
  return verifyShape(*this);
}

void FullyConnectedOp::build(OpBuilder &builder, OperationState &state,
                             Value input, Value weights, Value bias,
                             const FullyConnectedOptions &options) {
  build(builder, state, Type(), input, weights, bias, options.transposeWeights,
        options.keepDims, options.activation);
  state.types.clear();
  addInferredResult<FullyConnectedOp>(state, options.resultElementType);
}

LogicalResult FullyConnectedOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> location, Adaptor adaptor,
    SmallVectorImpl<ShapedTypeComponents> &inferredReturnShapes) {
  return inferShape(context, location, adaptor, inferredReturnShapes);
}

LogicalResult FullyConnectedOp::reifyResultShapes(
    OpBuilder &builder, ReifiedRankedShapedTypeDims &reifiedReturnShapes) {
  return reifyShape(*this, builder, reifiedReturnShapes);
}

static LogicalResult absorbTranspose(FullyConnectedOp op,
                                     PatternRewriter &rewriter) {
  Value weights = sourceOfSwap(op.getWeights(), 0);
  if (!weights)
    return rewriter.notifyMatchFailure(op, "the weights are not a transpose");
  rewriter.modifyOpInPlace(op, [&] {
    op.getWeightsMutable().assign(weights);
    op.setTransposeWeights(!op.getTransposeWeights());
  });
  return success();
}

void FullyConnectedOp::getCanonicalizationPatterns(RewritePatternSet &results,
                                                   MLIRContext *context) {
  results.add<RefineShapes<FullyConnectedOp>>(context);
  results.add(absorbTranspose);
}

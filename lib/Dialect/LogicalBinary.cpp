// ref.logical_binary: shape rule, verifier and folds.

#include "Dialect/AttributeNames.h"
#include "Dialect/ShapeRules.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ref;

OpSizes ref::applyShapeRule(SizeAlgebra &sizes, LogicalBinaryOpAdaptor op) {
  Shape lhs = sizes.shapeOf(op.getLhs());
  Shape rhs = sizes.shapeOf(op.getRhs());
  // C1
  return {sizes.broadcast(lhs, rhs,
                          "sizes {0} of lhs and {1} of rhs do not broadcast"),
          {}};
}

LogicalResult LogicalBinaryOp::verify() {
  if (failed(verifyAttributeNames(*this)))
    return failure();
  return verifyShape(*this);
}

void LogicalBinaryOp::build(OpBuilder &builder, OperationState &state,
                            LogicalKind kind, Value lhs, Value rhs) {
  build(builder, state, Type(), kind, lhs, rhs);
  state.types.clear();
  addInferredResult<LogicalBinaryOp>(state, builder.getI1Type());
}

LogicalResult LogicalBinaryOp::inferReturnTypeComponents(
    MLIRContext *context, std::optional<Location> location, Adaptor adaptor,
    SmallVectorImpl<ShapedTypeComponents> &inferredReturnShapes) {
  return inferShape(context, location, adaptor, inferredReturnShapes);
}

LogicalResult LogicalBinaryOp::reifyResultShapes(
    OpBuilder &builder, ReifiedRankedShapedTypeDims &reifiedReturnShapes) {
  return reifyShape(*this, builder, reifiedReturnShapes);
}

/// A broadcast can be far larger than its operands; past this many elements it
/// is cheaper to compute than to store.
constexpr int64_t kMaxFoldedElements = 1 << 16;

static bool apply(LogicalKind kind, bool lhs, bool rhs) {
  if (kind == LogicalKind::Xor)
    return lhs != rhs;
  return kind == LogicalKind::And ? lhs && rhs : lhs || rhs;
}

/// The element of `operand` that a broadcast to `shape` puts at `position`.
static bool elementAt(DenseElementsAttr operand, ArrayRef<int64_t> shape,
                      int64_t position) {
  int64_t index = 0, stride = 1;
  for (auto [own, full] : llvm::zip(llvm::reverse(operand.getType().getShape()),
                                    llvm::reverse(shape))) {
    index += position % full % own * stride;
    position /= full;
    stride *= own;
  }
  return operand.getValues<bool>()[index];
}

static DenseElementsAttr foldConstants(LogicalBinaryOp op,
                                       DenseElementsAttr lhs,
                                       DenseElementsAttr rhs) {
  RankedTensorType type = op.getType();
  if (lhs.isSplat() && rhs.isSplat())
    return DenseElementsAttr::get(type,
                                  apply(op.getKind(), lhs.getSplatValue<bool>(),
                                        rhs.getSplatValue<bool>()));
  if (type.getNumElements() > kMaxFoldedElements)
    return {};
  SmallVector<bool> values;
  for (int64_t position : llvm::seq(type.getNumElements()))
    values.push_back(apply(op.getKind(),
                           elementAt(lhs, type.getShape(), position),
                           elementAt(rhs, type.getShape(), position)));
  return DenseElementsAttr::get(type, values);
}

/// Whether broadcasting with `constant` leaves any value of `type` its shape.
static bool cannotStretch(ShapedType constant, ShapedType type) {
  return constant.getRank() <= type.getRank() &&
         llvm::all_of(llvm::zip(llvm::reverse(constant.getShape()),
                                llvm::reverse(type.getShape())),
                      [](auto sizes) {
                        auto [own, other] = sizes;
                        return own == 1 || own == other;
                      });
}

/// Identities and constants. Being commutative, the op has any lone constant on
/// the right.
static LogicalResult simplify(LogicalBinaryOp op, PatternRewriter &rewriter) {
  RankedTensorType type = op.getType();
  LogicalKind kind = op.getKind();
  // With a `?` among the operands, a static result type is a run-time check.
  bool isStatic = type.hasStaticShape() &&
                  op.getLhs().getType().hasStaticShape() &&
                  op.getRhs().getType().hasStaticShape();
  DenseElementsAttr lhs, rhs, constant;
  matchPattern(op.getLhs(), m_Constant(&lhs));
  matchPattern(op.getRhs(), m_Constant(&rhs));

  bool isIdentity = false;
  if (op.getLhs() == op.getRhs() && !lhs) {
    isIdentity = kind != LogicalKind::Xor;
    if (!isIdentity && isStatic)
      constant = DenseElementsAttr::get(type, false);
  } else if (lhs && rhs && isStatic) {
    constant = foldConstants(op, lhs, rhs);
  } else if (rhs && rhs.isSplat()) {
    bool fromFalse = apply(kind, false, rhs.getSplatValue<bool>());
    bool fromTrue = apply(kind, true, rhs.getSplatValue<bool>());
    isIdentity = !fromFalse && fromTrue && cannotStretch(rhs.getType(), type);
    if (fromFalse == fromTrue && isStatic)
      constant = DenseElementsAttr::get(type, fromTrue);
  }

  if (constant)
    rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, constant);
  else if (isIdentity && op.getLhs().getType() == type)
    rewriter.replaceOp(op, op.getLhs());
  else
    return rewriter.notifyMatchFailure(op, "no identity applies");
  return success();
}

void LogicalBinaryOp::getCanonicalizationPatterns(RewritePatternSet &results,
                                                  MLIRContext *context) {
  results.add<RefineShapes<LogicalBinaryOp>>(context);
  results.add(simplify);
}

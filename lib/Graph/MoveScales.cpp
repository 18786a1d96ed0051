// Exporters scale attention's queries and its keys alike. Scaling the queries
// twice spares a pass over all the keys, which are then read where they lie.

#include "Graph/Passes.h"
#include "IR/Product.h"
#include "Target/Schedule.h"

#include "mlir/IR/Matchers.h"

namespace mlir::ref {
#define GEN_PASS_DEF_MOVESCALESPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// A larger scale could overflow, and a smaller one underflow, on one side
/// where it does not on the other.
static bool isMild(Value scale) {
  APFloat number(0.0F);
  if (!scale.getType().isF32() ||
      !matchPattern(scale, m_ConstantFloat(&number)))
    return false;
  float size = std::abs(number.convertToFloat());
  return size >= 0x1p-8F && size <= 1;
}

/// The multiplication, if `op` does nothing but scale its input.
static arith::MulFOp scalingOf(linalg::GenericOp op) {
  if (!op || op.getNumDpsInputs() != 1 || op.getNumDpsInits() != 1 ||
      !op.isAllParallelLoops() || op->hasAttr(kScheduleAttr) ||
      !writesAllOf(op, *op.getDpsInitOperand(0)))
    return {};
  auto multiply = op.getBody()
                      ->getTerminator()
                      ->getOperand(0)
                      .getDefiningOp<arith::MulFOp>();
  return multiply && multiply.getLhs() == op.getRegionInputArgs()[0] &&
                 isMild(multiply.getRhs()) &&
                 multiply.getRhs().getParentBlock() != op.getBody()
             ? multiply
             : nullptr;
}

static void moveScale(ProductOp op) {
  Product product(op);
  Value lhs = product.lhs.operand->get(), rhs = product.rhs.operand->get();
  arith::MulFOp multiply = scalingOf(rhs.getDefiningOp<linalg::GenericOp>());
  auto lhsType = cast<ShapedType>(lhs.getType());
  auto rhsType = cast<ShapedType>(rhs.getType());
  if (!multiply || !product.isPlain() || !rhs.hasOneUse() ||
      !lhsType.getElementType().isF32() ||
      (lhsType.hasStaticShape() && rhsType.hasStaticShape() &&
       lhsType.getNumElements() > rhsType.getNumElements()))
    return;
  OpsBuilder b(multiply.getLoc(), op);
  product.lhs.operand->set(
      mapElements(b, b.getF32Type(), whole(lhs), [&](ValueRange in) {
        return arith::MulFOp::create(b, in[0], multiply.getRhs());
      }));
  multiply.replaceAllUsesWith(multiply.getLhs());
  multiply.erase();
}

namespace {

struct MoveScales : ref::impl::MoveScalesPassBase<MoveScales> {
  void runOnOperation() final { getOperation().walk(moveScale); }
};

} // namespace

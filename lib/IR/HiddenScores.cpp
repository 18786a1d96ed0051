#include "IR/HiddenScores.h"

#include "IR/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ref;

HiddenScores::Kind HiddenScores::kindOf(Value value) const {
  return isHidingConstant(value)                 ? Kind::Hiding
         : matchPattern(value, m_AnyZeroFloat()) ? Kind::Zero
                                                 : kinds.lookup(value);
}

HiddenScores::Kind HiddenScores::kindOf(Operation &step) const {
  auto is = [&](unsigned operand, Kind kind) {
    return kindOf(step.getOperand(operand)) == kind;
  };
  if (step.getResult(0) == masked)
    return Kind::Hiding;
  if (isa<arith::MulFOp>(step) && (is(0, Kind::Zero) || is(1, Kind::Zero)))
    return Kind::Zero;
  if (isa<arith::SubFOp>(step) && is(0, Kind::Hiding) && is(1, Kind::Largest))
    return Kind::Hiding;
  if ((isa<math::ExpOp>(step) && is(0, Kind::Hiding)) ||
      (isa<arith::DivFOp, arith::ExtFOp, arith::TruncFOp>(step) &&
       is(0, Kind::Zero)))
    return Kind::Zero;
  if (isa<arith::SelectOp>(step) && is(1, kindOf(step.getOperand(2))))
    return kindOf(step.getOperand(1));
  return Kind::Unknown;
}

bool HiddenScores::follow(linalg::LinalgOp op, unsigned loop) {
  for (OpOperand *input : op.getDpsInputOperands()) {
    Kind kind = kindOf(input->get());
    // Where the keys run along another of its axes, it is not this key's.
    if (op.isScalar(input) ||
        (kind == Kind::Largest) !=
            op.getMatchingIndexingMap(input).isFunctionOfDim(loop))
      kinds[op.getMatchingBlockArgument(input)] = kind;
  }
  for (Operation &step : *op.getBlock())
    if (step.getNumResults() == 1)
      kinds[step.getResult(0)] = kindOf(step);
  bool sums =
      op.getIteratorTypesArray()[loop] == utils::IteratorType::reduction;
  if (auto product = dyn_cast<ProductOp>(*op); product && sums)
    return kindOf(Product(product).sum.getLhs()) == Kind::Zero;
  for (OpOperand &output : op.getDpsInitsMutable()) {
    Value written =
        op->getNumResults() == 0 ? output.get() : op.getTiedOpResult(&output);
    Kind &kind = kinds[written] = Kind::Unknown;
    if (!sums) {
      kind = kindOf(op.getMatchingYieldValue(&output)->get());
      continue;
    }
    Operation *combiner = combinerOf(op, output);
    bool isMax = isa_and_present<arith::MaxNumFOp, arith::MaximumFOp>(combiner);
    if (!(isMax || isa_and_present<arith::AddFOp>(combiner)) ||
        llvm::none_of(combiner->getOperands(), [&](Value term) {
          return kindOf(term) == (isMax ? Kind::Hiding : Kind::Zero);
        }))
      return false;
    kind = isMax ? Kind::Largest : Kind::Unknown;
  }
  return true;
}

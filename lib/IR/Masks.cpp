#include "IR/Masks.h"

#include "IR/Loops.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ref;

bool ref::isHidingConstant(Value value) {
  FloatAttr number;
  return matchPattern(value, m_Constant(&number)) &&
         number.getValueAsDouble() <= kHidingScore;
}

std::optional<Mask> Mask::of(OpOperand &decider) {
  Operation *step = decider.getOwner();
  auto select = dyn_cast<arith::SelectOp>(step);
  if (select ? decider.getOperandNumber() != 0 ||
                   isHidingConstant(select.getTrueValue()) ==
                       isHidingConstant(select.getFalseValue())
             : !isa<arith::AddFOp>(step) || !decider.get().getType().isF32())
    return std::nullopt;
  Mask mask{cast<linalg::LinalgOp>(step->getParentOp()), &decider};
  mask.loops.resize(mask.op.getNumLoops());
  SetVector<Value> used;
  used.insert(decider.get());
  for (size_t next = 0; next < used.size(); ++next) {
    Value value = used[next];
    if (value.getParentBlock() != step->getBlock())
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      OpOperand *input = mask.op.getMatchingOpOperand(argument);
      AffineMap map = mask.op.getMatchingIndexingMap(input);
      if (!mask.op.isDpsInput(input) || !picksLoops(map))
        return std::nullopt;
      mask.inputs.push_back(input);
      mask.loops |= ~getUnusedDimsBitVector(map);
      continue;
    }
    Operation *source = value.getDefiningOp();
    if (auto index = dyn_cast<linalg::IndexOp>(source))
      mask.loops.set(index.getDim());
    else if (!isa<arith::ArithDialect>(source->getDialect()))
      return std::nullopt;
    mask.steps.push_back(source);
    used.insert_range(source->getOperands());
  }
  llvm::sort(mask.steps,
             [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  return mask;
}

Value Mask::keeps(OpsBuilder &b, Value decided) const {
  auto select = dyn_cast<arith::SelectOp>(decider->getOwner());
  if (!select)
    return arith::CmpFOp::create(
        b, arith::CmpFPredicate::UGT, decided,
        floatConstant(b, decided.getType(), kHidingScore));
  bool hidesIfTrue = isHidingConstant(select.getTrueValue());
  return b.createOrFold<arith::XOrIOp>(
      decided, integerConstant(b, b.getI1Type(), hidesIfTrue ? 1 : 0));
}

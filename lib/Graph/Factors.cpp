#include "Graph/Factors.h"

#include "IR/Windows.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ref;

/// The input of `op` that a value in its body stands for, if any.
static Indexed inputOf(linalg::GenericOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || !llvm::is_contained(op.getRegionInputArgs(), argument))
    return {};
  OpOperand *input = op.getMatchingOpOperand(argument);
  return {input->get(), op.getMatchingIndexingMap(input)};
}

std::optional<NewFactor> ref::matchFactor(linalg::GenericOp op, Value value) {
  NewFactor factor;
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::SubIOp, arith::SubFOp>(step)) {
    factor.zero = inputOf(op, step->getOperand(1));
    // Folding has moved any constant of the body out of it.
    if (!factor.zero.value)
      factor.zero = along(step->getOperand(1), op.getNumLoops(), 0);
    if (!matchPattern(factor.zero.value, m_Constant()) ||
        op->isAncestor(factor.zero.value.getDefiningOp()))
      return std::nullopt;
    value = step->getOperand(0);
  }
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(step)) {
    factor.isSigned = !isa<arith::ExtUIOp, arith::UIToFPOp>(step);
    value = step->getOperand(0);
    // Frontends widen bytes to i32 first.
    if (Operation *first = value.getDefiningOp();
        isa<arith::SIToFPOp>(step) &&
        isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(first)) {
      factor.isSigned = isa<arith::ExtSIOp>(first);
      value = first->getOperand(0);
    }
  }
  factor.operand = inputOf(op, value);
  if (!factor.operand.value ||
      !(picksLoops(factor.operand.map) || slides(factor.operand.map)))
    return std::nullopt;
  return factor;
}

Value ref::summandOf(linalg::GenericOp op) {
  if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() == 0 ||
      !op.hasPureTensorSemantics())
    return {};
  Operation *add = combinerOf(op, *op.getDpsInitOperand(0));
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add))
    return {};
  return add->getOperand(add->getOperand(0) == op.getRegionOutputArgs()[0] ? 1
                                                                           : 0);
}

Operation *ref::termOf(linalg::GenericOp op) {
  Value summand = summandOf(op);
  Operation *term = summand ? summand.getDefiningOp() : nullptr;
  return isa_and_present<arith::MulFOp, arith::MulIOp>(term) ? term : nullptr;
}

Value ref::addStart(OpsBuilder &b, Value sums, Value start) {
  auto fill = start.getDefiningOp<linalg::FillOp>();
  if (Value source = fill ? fill.value() : start;
      !matchPattern(source, m_Zero()) &&
      !matchPattern(source, m_PosZeroFloat()))
    sums = mapElements(b, getElementTypeOrSelf(start),
                       {whole(sums), whole(start)}, [&](ValueRange in) {
                         return ArithBuilder(b, b.getLoc()).add(in[0], in[1]);
                       });
  return b.createOrFold<tensor::CastOp>(start.getType(), sums);
}

// Each of these flags permits a result that is poison, or that depends on what
// LLVM makes of the code around it. The plain op's result is always among them.

#include "Admit/Passes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_DROPFLAGSPASS
#include "Admit/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static void dropFlags(Operation *op) {
  MLIRContext *context = op->getContext();
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
      fast && fast.getFastMathFlagsAttr())
    op->setAttr(fast.getFastMathAttrName(),
                arith::FastMathFlagsAttr::get(context, {}));
  if (auto wraps = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(wraps.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(context, {}));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    op->removeAttr("isExact");
}

namespace {

struct DropFlags : ref::impl::DropFlagsPassBase<DropFlags> {
  void runOnOperation() final { getOperation().walk(dropFlags); }
};

} // namespace

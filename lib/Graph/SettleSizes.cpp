// Later passes take two `?` for equal only if they are one value.

#include "Graph/Passes.h"
#include "IR/Entry.h"
#include "Sizes/TraceSizes.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SETTLESIZESPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

namespace {

struct SettleSizes : ref::impl::SettleSizesPassBase<SettleSizes> {
  void runOnOperation() final {
    traceSizes(getOperation());
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance(getOperation());
    eliminateCommonSubExpressions(rewriter, dominance, getOperation());
    traceSizes(getOperation());
    // Each layer asks the same of a model's few sizes.
    DenseSet<std::pair<Block *, Value>> checked;
    getOperation().walk([&](func::CallOp call) {
      if (isCheck(call) &&
          !checked.insert({call->getBlock(), call.getOperand(0)}).second)
        call.erase();
    });
  }
};

} // namespace

#include "Import/Builders/Finish.h"

#include "Import/Builders/BlockWeights.h"

#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"

namespace mlir::ref::importer {

Values finish(GraphBuilder &b, ArrayRef<Value> results) {
  require(!results.empty(), "the graph has no outputs");
  func::FuncOp function = b.function();
  auto end = func::ReturnOp::create(b, function.getLoc(), results);
  function.setFunctionType(b.getFunctionType(
      function.front().getArgumentTypes(), ValueRange(results).getTypes()));

  // The canonicalizer is not used, as it would fold quantizing casts.
  eraseDeadOps(function);
  function.walk([&](tensor::EmptyOp op) {
    b.setInsertionPoint(op);
    if (areNibbles(op))
      op.replaceAllUsesWith(widenNibbles(b, op));
  });
  eraseDeadOps(function);
  IRRewriter rewriter(b.getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  return end->getOperands();
}

} // namespace mlir::ref::importer

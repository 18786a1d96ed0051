// Upstream's expand-strided-metadata, for the functions that need it. Its
// driver would otherwise visit each op of every kernel, to change nothing.

#include "Codegen/Passes.h"

#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_EXPANDVIEWSPASS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static WalkResult findView(Operation *op) {
  return isa<memref::SubViewOp, memref::CollapseShapeOp, memref::ExpandShapeOp>(
             op)
             ? WalkResult::interrupt()
             : WalkResult::advance();
}

namespace {

struct ExpandViews : ref::impl::ExpandViewsPassBase<ExpandViews> {
  void runOnOperation() final {
    RewritePatternSet patterns(&getContext());
    memref::populateExpandStridedMetadataPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.walk(findView).wasInterrupted())
        (void)applyPatternsGreedily(function, frozen);
  }
};

} // namespace

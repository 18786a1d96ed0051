#include "Transforms/TraceSizes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

/// An earlier value of the same shape. ref-check-sizes has made sure that loops
/// keep the shapes of what they carry.
static Value sameShapeAs(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    return loop ? loop.getTiedLoopInit(argument)->get() : Value();
  }
  auto result = cast<OpResult>(value);
  if (auto loop = value.getDefiningOp<scf::ForOp>())
    return loop.getTiedLoopInit(result)->get();
  if (auto op = value.getDefiningOp<DestinationStyleOpInterface>())
    return op.getTiedOpOperand(result)->get();
  return {};
}

template <typename DimOp>
static LogicalResult askEarlierValue(DimOp dim, PatternRewriter &rewriter) {
  Value earlier = sameShapeAs(dim.getSource());
  if (!earlier)
    return rewriter.notifyMatchFailure(dim, "the shape starts here");
  rewriter.modifyOpInPlace(dim,
                           [&] { dim.getSourceMutable().assign(earlier); });
  return success();
}

static LogicalResult askReinterpretCast(memref::DimOp dim,
                                        PatternRewriter &rewriter) {
  auto view = dim.getSource().getDefiningOp<memref::ReinterpretCastOp>();
  if (!view || !dim.getConstantIndex())
    return rewriter.notifyMatchFailure(dim, "not a known axis of a view");
  rewriter.replaceOp(dim, getValueOrCreateConstantIndexOp(
                              rewriter, dim.getLoc(),
                              view.getMixedSizes()[*dim.getConstantIndex()]));
  return success();
}

template <typename DimOp, typename CollapseOp>
static LogicalResult askCollapsedAxes(DimOp dim, PatternRewriter &rewriter) {
  auto collapse = dim.getSource().template getDefiningOp<CollapseOp>();
  if (!collapse || !dim.getConstantIndex())
    return rewriter.notifyMatchFailure(dim, "not a known axis of a collapse");
  Location loc = dim.getLoc();
  Value size = arith::ConstantIndexOp::create(rewriter, loc, 1);
  auto groups = collapse.getReassociationIndices();
  for (int64_t axis : groups[*dim.getConstantIndex()])
    size = rewriter.createOrFold<arith::MulIOp>(
        loc, size, rewriter.createOrFold<DimOp>(loc, collapse.getSrc(), axis));
  rewriter.replaceOp(dim, size);
  return success();
}

void ref::traceSizes(Operation *root) {
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  // Ahead of upstream's patterns, which would walk back through every layer.
  patterns.add(askEarlierValue<tensor::DimOp>, /*benefit=*/2);
  patterns.add(askEarlierValue<memref::DimOp>, /*benefit=*/2);
  patterns.add(askReinterpretCast);
  patterns.add(askCollapsedAxes<tensor::DimOp, tensor::CollapseShapeOp>);
  patterns.add(askCollapsedAxes<memref::DimOp, memref::CollapseShapeOp>);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  bufferization::ToTensorOp::getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(root, std::move(patterns),
                              GreedyRewriteConfig().setUseTopDownTraversal());
}

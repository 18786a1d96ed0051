#include "Sizes/TraceSizes.h"

#include "Support/Generic.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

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

OpFoldResult ref::knownSize(Value shaped, int64_t axis) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(axis))
    return Builder(type.getContext()).getIndexAttr(type.getDimSize(axis));
  while (Value earlier = sameShapeAs(shaped))
    shaped = earlier;
  if (!shaped.getDefiningOp())
    return {};
  return TypeSwitch<Operation *, OpFoldResult>(shaped.getDefiningOp())
      .Case<tensor::EmptyOp, memref::AllocOp>(
          [&](auto op) { return op.getMixedSizes()[axis]; })
      .Case<tensor::ExpandShapeOp, memref::ExpandShapeOp>(
          [&](auto op) { return op.getMixedOutputShape()[axis]; })
      .Case<tensor::ExtractSliceOp, memref::SubViewOp,
            memref::ReinterpretCastOp>([&](auto op) {
        SmallVector<OpFoldResult> sizes = op.getMixedSizes();
        return static_cast<int64_t>(sizes.size()) == type.getRank()
                   ? sizes[axis]
                   : OpFoldResult();
      })
      .Case<tensor::CollapseShapeOp, memref::CollapseShapeOp>([&](auto op) {
        ReassociationIndices group = op.getReassociationIndices()[axis];
        llvm::erase_if(group, [&](int64_t part) {
          return op.getSrcType().getDimSize(part) == 1;
        });
        return group.size() == 1 ? knownSize(op.getSrc(), group[0])
                                 : OpFoldResult();
      })
      .Default(OpFoldResult());
}

bool ref::isWholeAlong(OffsetSizeAndStrideOpInterface slice, Value source,
                       int64_t axis) {
  OpFoldResult taken = slice.getMixedSizes()[axis];
  OpFoldResult size = knownSize(source, axis);
  auto dim = isa<Value>(taken)
                 ? cast<Value>(taken).getDefiningOp<ShapedDimOpInterface>()
                 : nullptr;
  bool isAll = dim && dim.getShapedValue() == source
                   ? isConstantIntValue(dim.getDimension(), axis)
                   : size && isEqualConstantIntOrValue(taken, size);
  return isAll && isZeroInteger(slice.getMixedOffsets()[axis]) &&
         isOneInteger(slice.getMixedStrides()[axis]);
}

/// A slice that may broadcast a `?` often turns out to be all of its source.
static LogicalResult dropWholeSlice(tensor::ExtractSliceOp slice,
                                    PatternRewriter &rewriter) {
  if (slice.getType() != slice.getSourceType() ||
      !llvm::all_of(llvm::seq(slice.getType().getRank()), [&](int64_t axis) {
        return ref::isWholeAlong(slice, slice.getSource(), axis);
      }))
    return rewriter.notifyMatchFailure(slice, "may be a part");
  rewriter.replaceOp(slice, slice.getSource());
  return success();
}

void ref::traceSizes(Operation *root) {
  eraseDeadOps(root);
  if (!root->walk([](ShapedDimOpInterface) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return;
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  // Ahead of upstream's patterns, which would walk back through every layer.
  patterns.add(askEarlierValue<tensor::DimOp>, /*benefit=*/2);
  patterns.add(askEarlierValue<memref::DimOp>, /*benefit=*/2);
  patterns.add(askReinterpretCast);
  patterns.add(dropWholeSlice);
  patterns.add(askCollapsedAxes<tensor::DimOp, tensor::CollapseShapeOp>);
  patterns.add(askCollapsedAxes<memref::DimOp, memref::CollapseShapeOp>);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  bufferization::ToTensorOp::getCanonicalizationPatterns(patterns, context);
  (void)applyPatternsGreedily(
      root, std::move(patterns),
      GreedyRewriteConfig()
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
}

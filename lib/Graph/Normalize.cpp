// Leaves linalg.generic, linalg.fill, slices and reshapes as the only ops on
// tensors, so that one fusion and one vectorizer serve them all.

#include "Graph/Passes.h"
#include "Graph/SplitLoops.h"
#include "IR/Loops.h"
#include "Support/Index.h"
#include "Support/Retype.h"
#include "Support/Softmax.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_NORMALIZEPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Builds through the rewriter's listener, so that new ops are visited too.
static OpsBuilder builderAt(Operation *op, PatternRewriter &rewriter) {
  return {op->getLoc(), rewriter};
}

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static Value convertTensor(OpsBuilder &b, Value tensor, Type elementType) {
  if (getElementTypeOrSelf(tensor) == elementType)
    return tensor;
  return mapElements(b, elementType, whole(tensor), [&](ValueRange in) {
    return convertElements(b, in[0], elementType);
  });
}

/// A sum in 16 bits stops growing after a few hundred terms. So it runs in f32,
/// with the products that are its terms, and rounds once.
static LogicalResult widenSums(linalg::GenericOp op,
                               PatternRewriter &rewriter) {
  auto outputs = op.getDpsInitsMutable();
  OpOperand *output = llvm::find_if(outputs, [&](OpOperand &candidate) {
    return op.getNumReductionLoops() > 0 &&
           isHalf(getElementTypeOrSelf(candidate.get())) &&
           isa_and_present<arith::AddFOp, arith::MulFOp>(
               combinerOf(op, candidate));
  });
  if (output == outputs.end())
    return rewriter.notifyMatchFailure(op, "sums nothing in 16 bits");

  OpsBuilder b = builderAt(op, rewriter);
  Type f32 = b.getF32Type(), half = getElementTypeOrSelf(output->get());
  Value start = output->get(), result = op.getTiedOpResult(output);
  Operation *combiner = combinerOf(op, *output);
  SmallVector<Operation *> steps{combiner};
  for (Value term : combiner->getOperands())
    if (auto product = term.getDefiningOp<arith::MulFOp>();
        product && term.hasOneUse() && product->getParentOp() == op)
      steps.insert(steps.begin(), product);

  rewriter.startOpModification(op);
  // A product starts from a fill of zeros that it can see.
  auto fill = start.getDefiningOp<linalg::FillOp>();
  output->set(fill ? filled(b, tensor::getMixedSizes(b, b.getLoc(), start),
                            convertElements(b, fill.value(), f32))
                   : convertTensor(b, start, f32));
  output->set(b.createOrFold<tensor::CastOp>(withElements(start.getType(), f32),
                                             output->get()));
  op.getMatchingBlockArgument(output).setType(f32);
  for (Operation *step : steps) {
    b.setInsertionPoint(step);
    for (OpOperand &operand : step->getOpOperands())
      operand.set(convertElements(b, operand.get(), f32));
    step->getResult(0).setType(f32);
  }
  result.setType(output->get().getType());
  rewriter.finalizeOpModification(op);

  reroute(b, result, start.getType(),
          [&] { return convertTensor(b, result, half); });
  return success();
}

/// Its steps run in f32 at least, and in one type.
static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  OpsBuilder b = builderAt(op, rewriter);
  Type to = getElementTypeOrSelf(op.getOutput());
  Type wide = getElementTypeOrSelf(op.getInput()).isF64() || to.isF64()
                  ? b.getF64Type()
                  : b.getF32Type();
  Value result = buildSoftmax(b, convertTensor(b, op.getInput(), wide),
                              static_cast<int64_t>(op.getDimension()), to,
                              HiddenRows::NaN);
  rewriter.replaceOp(
      op, b.createOrFold<tensor::CastOp>(op->getResultTypes()[0], result));
  return success();
}

/// Counts in 64 bits, as a narrower counter could wrap past the loop's end.
static void widenCounter(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  Type narrow = counter.getType();
  if (narrow.isIndex() || narrow.isInteger(64))
    return;
  OpsBuilder b(loop.getLoc(), loop);
  Type i64 = b.getI64Type();
  for (OpOperand &bound :
       loop->getOpOperands().take_front(loop.getNumControlOperands()))
    bound.set(convertElements(b, bound.get(), i64, !loop.getUnsignedCmp()));
  loop.setUnsignedCmp(false);
  counter.setType(i64);
  b.setInsertionPointToStart(loop.getBody());
  Value truncated = convertElements(b, counter, narrow);
  counter.replaceAllUsesExcept(truncated, truncated.getDefiningOp());
}

/// As arith ops, a map has vector forms, and its divisions can be guarded.
template <typename Op, typename Combiner>
static LogicalResult expandAffine(Op op, PatternRewriter &rewriter) {
  if (!op->template getParentOfType<linalg::LinalgOp>() &&
      llvm::all_of(op.getMap().getResults(),
                   std::mem_fn(&AffineExpr::isPureAffine)))
    return rewriter.notifyMatchFailure(op, "sizes fold better as maps");
  auto values = affine::expandAffineMap(rewriter, op.getLoc(), op.getMap(),
                                        op->getOperands());
  if (!values)
    return rewriter.notifyMatchFailure(op, "upstream cannot expand it");
  Value result = values->front();
  for (Value other : llvm::drop_begin(*values))
    result = Combiner::create(rewriter, op.getLoc(), result, other);
  rewriter.replaceOp(op, result);
  return success();
}

static LogicalResult splitReshape(tensor::ReshapeOp op,
                                  PatternRewriter &rewriter) {
  OpsBuilder b = builderAt(op, rewriter);
  SmallVector<OpFoldResult> shape;
  for (auto [axis, size] : llvm::enumerate(op.getResultType().getShape())) {
    if (ShapedType::isStatic(size)) {
      shape.push_back(b.getIndexAttr(size));
      continue;
    }
    Value index = arith::ConstantIndexOp::create(b, static_cast<int64_t>(axis));
    shape.push_back(getAsOpFoldResult(convertElements(
        b, b.createOrFold<tensor::ExtractOp>(op.getShape(), index),
        b.getIndexType())));
  }
  rewriter.replaceOp(op, b.createOrFold<tensor::CastOp>(
                             op.getType(), reshape(b, op.getSource(), shape)));
  return success();
}

/// Upstream's pattern sums the sizes in one affine map, in cubic time.
static LogicalResult concatToInserts(tensor::ConcatOp op,
                                     PatternRewriter &rewriter) {
  OpsBuilder b = builderAt(op, rewriter);
  auto add = [&](OpFoldResult x, OpFoldResult y) {
    Value first = Index(b, x).build(b);
    return getAsOpFoldResult(
        b.createOrFold<arith::AddIOp>(first, Index(b, y).build(b)));
  };
  SmallVector<SmallVector<OpFoldResult>> shapes;
  SmallVector<OpFoldResult> starts{b.getIndexAttr(0)};
  for (Value input : op.getInputs()) {
    shapes.push_back(tensor::getMixedSizes(b, b.getLoc(), input));
    starts.push_back(add(starts.back(), shapes.back()[op.getDim()]));
  }
  SmallVector<OpFoldResult> shape = shapes[0];
  shape[op.getDim()] = starts.back();
  for (auto [size, declared] : llvm::zip(shape, op.getType().getShape()))
    if (ShapedType::isStatic(declared))
      size = b.getIndexAttr(declared);

  Value whole = tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(op));
  SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0)),
      strides(shape.size(), b.getIndexAttr(1));
  for (auto [input, sizes, start] : llvm::zip(op.getInputs(), shapes, starts)) {
    offsets[op.getDim()] = start;
    whole = b.createOrFold<tensor::InsertSliceOp>(input, whole, offsets, sizes,
                                                  strides);
  }
  rewriter.replaceOp(op, b.createOrFold<tensor::CastOp>(op.getType(), whole));
  return success();
}

/// Bufferization takes more than linear time over a chain of views.
static LogicalResult mergeSlices(tensor::ExtractSliceOp op,
                                 PatternRewriter &rewriter) {
  auto first = op.getSource().getDefiningOp<tensor::ExtractSliceOp>();
  if (!first || first.getDroppedDims().any() ||
      llvm::is_contained(op.getStaticSizes(), 0))
    return rewriter.notifyMatchFailure(op, "not a slice of a plain slice");
  OpsBuilder b = builderAt(op, rewriter);
  SmallVector<OpFoldResult> offsets = op.getMixedOffsets(),
                            strides = op.getMixedStrides();
  for (auto [offset, stride, start, step] :
       llvm::zip_equal(offsets, strides, first.getMixedOffsets(),
                       first.getMixedStrides())) {
    offset = (Index(b, start) + Index(b, offset) * Index(b, step)).fold(b);
    stride = (Index(b, stride) * Index(b, step)).fold(b);
  }
  rewriter.replaceOpWithNewOp<tensor::ExtractSliceOp>(
      op, op.getType(), first.getSource(), offsets, op.getMixedSizes(),
      strides);
  return success();
}

static LogicalResult splatToFill(tensor::SplatOp op,
                                 PatternRewriter &rewriter) {
  OpsBuilder b = builderAt(op, rewriter);
  rewriter.replaceOp(op, filled(b,
                                getMixedValues(op.getType().getShape(),
                                               op.getDynamicSizes(), b),
                                op.getInput()));
  return success();
}

static LogicalResult bitcastElements(tensor::BitcastOp op,
                                     PatternRewriter &rewriter) {
  Value cast = arith::BitcastOp::create(
      rewriter, op.getLoc(),
      op.getSource().getType().clone(op.getType().getElementType()),
      op.getSource());
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op.getLoc(), op.getType(), cast));
  return success();
}

/// LLVM's dialect has no counterpart that upstream converts to.
static LogicalResult compareWithInfinity(math::IsInfOp op,
                                         PatternRewriter &rewriter) {
  Type type = op.getOperand().getType();
  if (isa<TensorType>(type))
    return rewriter.notifyMatchFailure(op, "becomes a linalg.generic first");
  OpsBuilder b = builderAt(op, rewriter);
  Value size = math::AbsFOp::create(b, op.getOperand());
  rewriter.replaceOpWithNewOp<arith::CmpFOp>(
      op, arith::CmpFPredicate::OEQ, size, floatConstant(b, type, HUGE_VAL));
  return success();
}

/// Upstream's expansion has the two bounds the wrong way round.
static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  OpsBuilder b = builderAt(op, rewriter);
  rewriter.replaceOp(op, clamp(b, op.getValue(), op.getMin(), op.getMax()));
  return success();
}

template <typename Op>
static LogicalResult toDestinationStyle(Op op, PatternRewriter &rewriter) {
  return linalg::rewriteInDestinationPassingStyle(rewriter, op);
}

namespace {

struct Generalize : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const final {
    if (isa<linalg::GenericOp, linalg::FillOp>(op))
      return rewriter.notifyMatchFailure(op, "already in normal form");
    Attribute schedule = op->getAttr(kScheduleAttr);
    FailureOr<linalg::GenericOp> generic =
        linalg::generalizeNamedOp(rewriter, op);
    if (succeeded(generic) && schedule)
      (*generic)->setAttr(kScheduleAttr, schedule);
    return generic;
  }
};

struct Normalize : ref::impl::NormalizePassBase<Normalize> {
  void runOnOperation() final {
    retypeElements(getOperation(), [](Type type) -> Type {
      return type.isInteger() ? IntegerType::get(type.getContext(),
                                                 type.getIntOrFloatBitWidth())
                              : type;
    });
    getOperation().walk(widenCounter);
    RewritePatternSet patterns(&getContext());
    patterns.add(decomposeSoftmax)
        .add(widenSums)
        .add(expandAffine<affine::AffineApplyOp, arith::AddIOp>)
        .add(expandAffine<affine::AffineMinOp, arith::MinSIOp>)
        .add(expandAffine<affine::AffineMaxOp, arith::MaxSIOp>)
        .add(splitReshape)
        .add(splitDividedLoop)
        .add(concatToInserts)
        .add(mergeSlices)
        .add(splatToFill)
        .add(bitcastElements)
        .add(compareWithInfinity)
        .add(expandClamp)
        .add(toDestinationStyle<tensor::GenerateOp>)
        .add<Generalize>(&getContext());
    linalg::populateDecomposePadPatterns(patterns);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    (void)applyPatternsGreedily(
        getOperation(), std::move(patterns),
        GreedyRewriteConfig()
            .setUseTopDownTraversal()
            .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled));
  }
};

} // namespace

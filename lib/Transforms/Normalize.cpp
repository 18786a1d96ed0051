// Leaves linalg.generic, linalg.fill, slices and reshapes as the only ops on
// tensors, so that one fusion and one vectorizer serve them all.

#include "Dialect/Schedule.h"
#include "Support/Generic.h"
#include "Support/Retype.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_NORMALIZEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Builds through the rewriter's listener, so that new ops are visited too.
static OpsBuilder builderAt(Operation *op, PatternRewriter &rewriter) {
  return {op->getLoc(), rewriter};
}

static LogicalResult decomposeSoftmax(linalg::SoftmaxOp op,
                                      PatternRewriter &rewriter) {
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (failed(results))
    return rewriter.notifyMatchFailure(op, "upstream cannot decompose it");
  rewriter.replaceOp(op, *results);
  return success();
}

/// Bufferizing a chain of n insertions takes time of the order of n^4, so a
/// long concat becomes a tree of short ones.
static void splitConcat(tensor::ConcatOp op) {
  constexpr size_t kMaxInputs = 32;
  OpsBuilder b(op.getLoc(), op);
  while (op.getInputs().size() > kMaxInputs) {
    SmallVector<Value> groups;
    for (ValueRange rest = op.getInputs(); !rest.empty();) {
      ValueRange group = rest.take_front(kMaxInputs);
      groups.push_back(b.createOrFold<tensor::ConcatOp>(op.getDim(), group));
      rest = rest.drop_front(group.size());
    }
    op.getInputsMutable().assign(groups);
  }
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
    getOperation().walk(splitConcat);
    RewritePatternSet patterns(&getContext());
    patterns.add(decomposeSoftmax)
        .add(splitReshape)
        .add(splatToFill)
        .add(bitcastElements)
        .add(compareWithInfinity)
        .add(expandClamp)
        .add(toDestinationStyle<tensor::GenerateOp>)
        .add<Generalize>(&getContext());
    linalg::populateDecomposePadPatterns(patterns);
    linalg::populateElementwiseToLinalgConversionPatterns(patterns);
    tensor::populateDecomposeTensorConcatPatterns(patterns);
    (void)applyPatternsGreedily(getOperation(), std::move(patterns),
                                GreedyRewriteConfig().setUseTopDownTraversal());
  }
};

} // namespace

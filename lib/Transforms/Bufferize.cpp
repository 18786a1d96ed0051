// Upstream's bufferization, arranged so that every buffer that it allocates can
// be planned ahead, and no result needs a copy.

#include "Transforms/Entry.h"
#include "Transforms/Kernels/Index.h"
#include "Transforms/Passes.h"
#include "Transforms/TraceSizes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"

namespace mlir::ref {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static Value emptyLike(OpsBuilder &b, Value tensor) {
  return tensor::EmptyOp::create(b,
                                 tensor::getMixedSizes(b, b.getLoc(), tensor),
                                 getElementTypeOrSelf(tensor));
}

/// A shared destination would make the op overwrite a buffer that is still in
/// use, or need a copy. The workspace plan does the sharing instead.
static void giveOwnDestinations(linalg::LinalgOp op) {
  OpsBuilder b(op.getLoc(), op);
  for (OpOperand &output : op.getDpsInitsMutable()) {
    auto fill = output.get().getDefiningOp<linalg::FillOp>();
    if (fill && op.payloadUsesValueFromOperand(&output))
      output.set(
          linalg::FillOp::create(b, fill.value(), emptyLike(b, output.get()))
              .getResult(0));
    else if (!op.payloadUsesValueFromOperand(&output) &&
             op.getMatchingIndexingMap(&output).isProjectedPermutation())
      output.set(emptyLike(b, output.get()));
  }
}

/// The tensor that `value` was made from by updates in place.
static Value updatedTensor(Value value) {
  while (true) {
    if (auto op = value.getDefiningOp<DestinationStyleOpInterface>())
      value = op.getTiedOpOperand(cast<OpResult>(value))->get();
    else if (auto loop = value.getDefiningOp<scf::ForOp>())
      value = loop.getTiedLoopInit(cast<OpResult>(value))->get();
    else
      return value;
  }
}

static void replaceByCopy(OpsBuilder &b, OpOperand &use, Value like) {
  use.set(
      linalg::CopyOp::create(b, use.get(), emptyLike(b, like)).getResult(0));
}

/// The result may be either branch's buffer. Were one of them read-only or in
/// use outside, the other could not be written in place.
static void yieldOwnBuffers(scf::IfOp branch) {
  for (Region &region : branch->getRegions()) {
    if (region.empty())
      continue;
    Operation *yield = region.front().getTerminator();
    OpsBuilder b(branch.getLoc(), yield);
    for (OpOperand &use : yield->getOpOperands()) {
      auto origin = updatedTensor(use.get()).getDefiningOp<tensor::EmptyOp>();
      if (isa<TensorType>(use.get().getType()) &&
          (!origin || origin->getParentOp() != branch))
        replaceByCopy(b, use, use.get());
    }
  }
}

/// Each step writes what it carries back into the same buffer.
static void carryInPlace(scf::ForOp loop) {
  Operation *yield = loop.getBody()->getTerminator();
  OpsBuilder b(loop.getLoc(), yield);
  SmallVector<std::pair<OpOperand *, Value>> writes;
  for (auto [next, carried] :
       llvm::zip(yield->getOpOperands(), loop.getRegionIterArgs())) {
    if (!isa<TensorType>(carried.getType()) || next.get() == carried)
      continue;
    // Anything else may live in a carried buffer that is about to be written.
    Value origin = updatedTensor(next.get());
    if (origin != carried && !origin.getDefiningOp<tensor::EmptyOp>())
      replaceByCopy(b, next, carried);
    writes.emplace_back(&next, carried);
  }
  for (auto [next, carried] : writes)
    next->set(bufferization::MaterializeInDestinationOp::create(
                  b, b.getLoc(), next->get(), carried)
                  .getResult());
}

/// Computes a result where the caller wants it, if it has a buffer to itself.
static bool computeInPlace(memref::CopyOp copy) {
  auto target = copy.getTarget().getDefiningOp<memref::ReinterpretCastOp>();
  if (!target || !isa<BlockArgument>(target.getSource()))
    return false;
  Value source = copy.getSource();
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  auto allocation = source.getDefiningOp<memref::AllocOp>();
  if (!allocation)
    return false;
  OpsBuilder b(allocation.getLoc(), allocation);
  allocation.replaceAllUsesWith(
      denseView(b, target.getSource(), allocation.getMixedSizes()));
  allocation.erase();
  return true;
}

/// The constant where a type has one, and else the value.
static OpFoldResult asTyped(Builder &b, int64_t inType, Value value) {
  if (ShapedType::isStatic(inType))
    return b.getIndexAttr(inType);
  return value;
}

/// Upstream's lowering takes at most one `?` in a group, and finds that one by
/// a division, which traps where another size is 0.
static void spellOutStrides(memref::ExpandShapeOp op) {
  if (op.getResultType().hasStaticShape())
    return;
  OpsBuilder b(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape(), strides;
  auto [known, knownOffset] = op.getResultType().getStridesAndOffset();
  for (auto [group, sourceStride] :
       llvm::zip(op.getReassociationIndices(), source.getStrides())) {
    strides.resize(group.back() + 1);
    Value stride = sourceStride;
    for (int64_t axis : llvm::reverse(group)) {
      strides[axis] = asTyped(b, known[axis], stride);
      stride = arith::MulIOp::create(
          b, stride,
          getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[axis]));
    }
  }
  op.replaceAllUsesWith(memref::ReinterpretCastOp::create(
                            b, op.getResultType(), op.getSrc(),
                            asTyped(b, knownOffset, source.getOffset()), sizes,
                            strides)
                            .getResult());
  op.erase();
}

/// Upstream works out from the strides which axes a view drops, and crashes
/// where that is ambiguous. Any axis of size 1 will do.
static void spellOutDroppedAxes(memref::SubViewOp op) {
  MemRefType type = op.getType();
  if (type.getRank() == op.getSourceType().getRank())
    return;
  OpsBuilder b(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(b, op.getSource());
  auto [known, knownOffset] = type.getStridesAndOffset();
  SmallVector<OpFoldResult> sizes, strides;
  Index offset(b, source.getOffset());
  for (auto [start, size, declared, step, sourceStride] : llvm::zip_equal(
           op.getMixedOffsets(), op.getMixedSizes(), op.getStaticSizes(),
           op.getMixedStrides(), source.getStrides())) {
    Index stride(b, sourceStride);
    offset = offset + Index(b, start) * stride;
    size_t axis = sizes.size();
    if (axis == known.size() || type.getDimSize(axis) != declared)
      continue;
    sizes.push_back(size);
    strides.push_back(
        asTyped(b, known[axis], (Index(b, step) * stride).build(b)));
  }
  op.replaceAllUsesWith(memref::ReinterpretCastOp::create(
                            b, type, op.getSource(),
                            asTyped(b, knownOffset, offset.build(b)), sizes,
                            strides)
                            .getResult());
  op.erase();
}

namespace {

struct Bufferize : ref::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() final {
    ModuleOp module = getOperation();
    module.walk(giveOwnDestinations);
    module.walk(yieldOwnBuffers);
    module.walk(carryInPlace);
    traceSizes(module);

    bufferization::OneShotBufferizationOptions options;
    options.opFilter.denyDialect<func::FuncDialect>();
    // A product must find its fill in its own buffer. Any copy that a later use
    // calls for then falls to that use.
    options.analysisHeuristic =
        bufferization::OneShotBufferizationOptions::AnalysisHeuristic::TopDown;
    options.unknownTypeConverterFn = [](TensorType type, Attribute, auto &) {
      return bufferization::getMemRefTypeWithStaticIdentityLayout(type);
    };
    bufferization::BufferizationState state;
    if (failed(bufferization::runOneShotBufferize(module, options, state)))
      return signalPassFailure();
    module.walk(spellOutDroppedAxes);
    traceSizes(module);

    module.walk([](memref::CopyOp copy) {
      // As a kernel, a copy is vectorized, and makes booleans 0 or 1.
      OpsBuilder b(copy.getLoc(), copy);
      if (copy.getSource() != copy.getTarget() && !computeInPlace(copy))
        linalg::CopyOp::create(b, copy.getSource(), copy.getTarget());
      copy.erase();
    });
    module.walk(spellOutStrides);
  }
};

} // namespace

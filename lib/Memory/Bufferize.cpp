// Upstream's bufferization, arranged so that every buffer that it allocates can
// be planned ahead, and no result needs a copy.

#include "IR/Appends.h"
#include "IR/Entry.h"
#include "IR/Loops.h"
#include "IR/Windows.h"
#include "Memory/InPlaceParts.h"
#include "Memory/Passes.h"
#include "Sizes/TraceSizes.h"
#include "Support/Index.h"
#include "Support/Retype.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"

namespace mlir::ref {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "Memory/Passes.h.inc"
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
    Value start = output.get();
    bool isRead = op.payloadUsesValueFromOperand(&output);
    if (auto fill = start.getDefiningOp<linalg::FillOp>(); fill && isRead)
      output.set(linalg::FillOp::create(b, fill.value(), emptyLike(b, start))
                     .getResult(0));
    else if (!isRead && writesAllOf(op, output))
      output.set(emptyLike(b, start));
    // Upstream would not copy values that the body does not read.
    else if (!isRead && !start.getDefiningOp<tensor::EmptyOp>())
      output.set(
          linalg::CopyOp::create(b, start, emptyLike(b, start)).getResult(0));
  }
}

/// Paddings of one shape would share their fill, and each copy all of it. Over
/// concatenations that share their start, upstream takes quadratic time.
static void giveOwnStart(tensor::InsertSliceOp op) {
  auto fill = op.getDest().getDefiningOp<linalg::FillOp>();
  if (!fill && !op.getDest().getDefiningOp<tensor::EmptyOp>())
    return;
  OpsBuilder b(op.getLoc(), op);
  Value start = emptyLike(b, op.getDest());
  if (fill)
    start = linalg::FillOp::create(b, fill.value(), start).getResult(0);
  op.getDestMutable().set(b.createOrFold<tensor::CastOp>(op.getType(), start));
}

/// Upstream takes what a loop has written into an empty tensor to be undefined
/// still, and would let all who start from that tensor share one buffer.
static void giveOwnEmpties(scf::ForOp loop) {
  OpsBuilder b(loop.getLoc(), loop);
  for (OpOperand &init : loop.getInitArgsMutable()) {
    if (auto empty = behindCasts(init.get()).getDefiningOp<tensor::EmptyOp>())
      init.set(b.createOrFold<tensor::CastOp>(init.get().getType(),
                                              b.clone(*empty)->getResult(0)));
  }
}

/// Upstream's analysis of n insertions in a row takes time of the order of n^4,
/// so a long chain gets a buffer here and is no chain to it.
static void bufferizeChain(tensor::InsertSliceOp last) {
  constexpr size_t kLongestLeft = 8;
  auto nextOf = [](tensor::InsertSliceOp op) {
    auto next = op->hasOneUse()
                    ? dyn_cast<tensor::InsertSliceOp>(*op->user_begin())
                    : nullptr;
    return next && next.getDest() == op && next->getBlock() == op->getBlock()
               ? next
               : nullptr;
  };
  if (nextOf(last))
    return;
  SmallVector<tensor::InsertSliceOp> chain{last};
  for (tensor::InsertSliceOp earlier;
       (earlier =
            chain.back().getDest().getDefiningOp<tensor::InsertSliceOp>()) &&
       nextOf(earlier);)
    chain.push_back(earlier);
  if (chain.size() <= kLongestLeft)
    return;

  OpsBuilder b(last.getLoc(), chain.back());
  auto copy = [&](Value tensor, Value buffer) {
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), tensor, buffer, /*restrict=*/false, /*writable=*/true);
  };
  Value start = chain.back().getDest();
  auto buffer =
      memref::AllocOp::create(b, tensor::getMixedSizes(b, b.getLoc(), start),
                              getElementTypeOrSelf(start));
  if (!start.getDefiningOp<tensor::EmptyOp>())
    copy(start, buffer);
  for (tensor::InsertSliceOp op : llvm::reverse(chain)) {
    b.setInsertionPoint(op);
    MemRefType type = memref::SubViewOp::inferRankReducedResultType(
        op.getSourceType().getShape(), buffer.getType(), op.getStaticOffsets(),
        op.getStaticSizes(), op.getStaticStrides());
    copy(op.getSource(),
         memref::SubViewOp::create(b, type, buffer, op.getMixedOffsets(),
                                   op.getMixedSizes(), op.getMixedStrides()));
  }
  Value tensor = bufferization::ToTensorOp::create(
      b, last.getType(), buffer, /*restrict=*/true, /*writable=*/true);
  last.replaceAllUsesWith(tensor);
  for (tensor::InsertSliceOp op : chain)
    op.erase();
}

/// The tensor that `value` was made from by updates in place, as far back as
/// the start of `scope`.
static Value updatedTensor(Value value, Operation *scope) {
  while (value.getDefiningOp() &&
         scope->isProperAncestor(value.getDefiningOp())) {
    auto result = cast<OpResult>(value);
    if (auto op = value.getDefiningOp<DestinationStyleOpInterface>()) {
      value = op.getTiedOpOperand(result)->get();
    } else if (auto loop = value.getDefiningOp<scf::ForOp>()) {
      value = loop.getTiedLoopInit(result)->get();
    } else if (auto branch = value.getDefiningOp<scf::IfOp>()) {
      unsigned number = result.getResultNumber();
      value = updatedTensor(branch.thenYield().getOperand(number), branch);
      if (value != updatedTensor(branch.elseYield().getOperand(number), branch))
        return result;
    } else {
      break;
    }
  }
  return value;
}

static void replaceByCopy(OpsBuilder &b, OpOperand &use, Value like) {
  use.set(
      linalg::CopyOp::create(b, use.get(), emptyLike(b, like)).getResult(0));
}

/// A fold makes a select of a branch that only yields. Its result would share
/// both operands' buffers.
static void restoreBranch(arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      !op.getCondition().getType().isInteger())
    return;
  OpsBuilder b(op.getLoc(), op);
  auto yielding = [](Value value) {
    return [value](OpBuilder &inner, Location loc) {
      scf::YieldOp::create(inner, loc, value);
    };
  };
  op->replaceAllUsesWith(scf::IfOp::create(b, op.getCondition(),
                                           yielding(op.getTrueValue()),
                                           yielding(op.getFalseValue())));
  op.erase();
}

/// Upstream takes 0 times ? for a static 0 in a buffer, but not in a tensor.
static void replaceIfEmpty(tensor::CollapseShapeOp op) {
  if (!llvm::is_contained(op.getSrcType().getShape(), 0))
    return;
  OpsBuilder b(op.getLoc(), op);
  reroute(b, op, op.getType(), [&] { return emptyLike(b, op); });
}

/// The result may be either branch's buffer. Were one of them read-only or in
/// use outside, the other could not be written in place. A loop's carried
/// tensor is its own to write.
static void yieldOwnBuffers(scf::IfOp branch) {
  auto loop = branch->getParentOfType<scf::ForOp>();
  for (OpResult result : branch.getResults()) {
    if (!isa<TensorType>(result.getType()) ||
        (loop && llvm::is_contained(loop.getRegionIterArgs(),
                                    updatedTensor(result, loop))))
      continue;
    for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()}) {
      OpsBuilder b(branch.getLoc(), yield);
      OpOperand &use = yield->getOpOperand(result.getResultNumber());
      Value own = use.get();
      while (isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                             tensor::ExpandShapeOp>(own.getDefiningOp()))
        own = own.getDefiningOp()->getOperand(0);
      auto origin = updatedTensor(own, branch).getDefiningOp<tensor::EmptyOp>();
      if (!origin || origin->getParentOp() != branch)
        replaceByCopy(b, use, use.get());
    }
  }
}

/// Has each step copy what it yields back into the carried buffer, unless it is
/// there already. Returns whether any needed that.
static bool writeBack(scf::ForOp loop,
                      function_ref<bool(Value next, Value carried)> isThere) {
  Operation *yield = loop.getBody()->getTerminator();
  OpsBuilder b(loop.getLoc(), yield);
  SmallVector<std::pair<OpOperand *, Value>> writes;
  for (auto [next, carried] :
       llvm::zip(yield->getOpOperands(), loop.getRegionIterArgs())) {
    if (!isa<TensorType>(carried.getType()) || isThere(next.get(), carried) ||
        next.get().getDefiningOp<bufferization::MaterializeInDestinationOp>())
      continue;
    // Anything else may live in a carried buffer that is about to be written.
    if (!updatedTensor(next.get(), loop).getDefiningOp<tensor::EmptyOp>())
      replaceByCopy(b, next, carried);
    writes.emplace_back(&next, carried);
  }
  for (auto [next, carried] : writes)
    next->set(bufferization::MaterializeInDestinationOp::create(
                  b, b.getLoc(), next->get(), carried)
                  .getResult());
  return !writes.empty();
}

/// Keeps each carried tensor in one buffer. Updates of it need no copy, unless
/// upstream's analysis finds that the old values are read after them.
static LogicalResult
carryInPlace(ModuleOp module,
             bufferization::OneShotBufferizationOptions options) {
  bool isUnsettled = false;
  module.walk([&](scf::ForOp loop) {
    writeBack(loop, [&](Value next, Value carried) {
      bool updates = updatedTensor(next, loop) == carried;
      isUnsettled |= updates;
      return updates;
    });
  });
  options.allowReturnAllocsFromLoops = true;
  while (std::exchange(isUnsettled, false)) {
    bufferization::OneShotAnalysisState state(module, options);
    if (failed(bufferization::analyzeOp(module, state)))
      return failure();
    module.walk([&](scf::ForOp loop) {
      isUnsettled |= writeBack(loop, [&](Value next, Value carried) {
        return state.areEquivalentBufferizedValues(next, carried);
      });
    });
  }
  return success();
}

/// Computes a result where the caller wants it, if it has a buffer to itself.
/// One that is lent stays where it is.
static bool computeInPlace(memref::CopyOp copy) {
  Value source = copy.getSource();
  while (isa_and_present<memref::CastOp, memref::CollapseShapeOp,
                         memref::ExpandShapeOp>(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  for (Operation *user : copy.getTarget().getUsers()) {
    if (isa<memref::ExtractAlignedPointerAsIndexOp>(user) &&
        isa_and_present<memref::AllocOp, scf::IfOp>(source.getDefiningOp()) &&
        cast<MemRefType>(source.getType()).getLayout().isIdentity()) {
      user->setOperand(0, source);
      return true;
    }
  }
  auto target = copy.getTarget().getDefiningOp<memref::ReinterpretCastOp>();
  if (!target || !isa<BlockArgument>(target.getSource()) ||
      !isa<func::FuncOp>(target.getSource().getParentBlock()->getParentOp()))
    return false;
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
/// where that is ambiguous. Any axis of size 1 will do. Its verifier also
/// rejects an empty view, once a fold shows that the source is empty too.
static void spellOutView(memref::SubViewOp op) {
  MemRefType type = op.getType();
  auto isEmpty = [](Value view) {
    return llvm::is_contained(cast<MemRefType>(view.getType()).getShape(), 0);
  };
  Value whole = op.getSource();
  while (!isEmpty(whole) && whole.getDefiningOp<memref::CastOp>())
    whole = whole.getDefiningOp()->getOperand(0);
  if (type.getRank() == op.getSourceType().getRank() && !isEmpty(op) &&
      !isEmpty(whole))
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
    module.walk(replaceIfEmpty);
    module.walk(restoreBranch);
    module.walk(giveOwnDestinations);
    module.walk(giveOwnStart);
    module.walk(giveOwnEmpties);
    module.walk(bufferizeChain);
    module.walk(yieldOwnBuffers);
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
    if (failed(carryInPlace(module, options)))
      return signalPassFailure();
    traceSizes(module);
    bufferization::BufferizationState state;
    if (failed(bufferization::runOneShotBufferize(module, options, state)))
      return signalPassFailure();
    computePartsInPlace(module);
    module.walk(spellOutWindows);
    module.walk(spellOutView);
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

// Elementwise ops fuse by upstream's patterns. What then follows a product
// becomes its epilogue, which runs before the tile's one store.

#include "Fusion/Passes.h"
#include "IR/Strips.h"
#include "IR/Windows.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_FUSEPASS
#include "Fusion/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Bounds the size of a kernel, and keeps fusing a long chain linear in time.
constexpr size_t kMaxFusedOps = 96;
constexpr int kMaxRounds = 8;
constexpr int kMaxLinks = 8;

static size_t bodySize(linalg::GenericOp op) {
  return op.getBody()->getOperations().size();
}

/// Upstream's fusion goes wrong in two ways. It keeps a result that the
/// producer reads, and updates its elements as often as the consumer reads
/// them. And a computed index may simplify to a loop, which then takes its
/// range from an axis that is longer.
static bool fusesRightly(linalg::GenericOp producer, AffineMap read) {
  if (!read.isPermutation())
    for (OpOperand &output : producer.getDpsInitsMutable())
      if (producer.payloadUsesValueFromOperand(&output))
        return false;
  return read.isProjectedPermutation() ||
         llvm::all_of(producer.getIndexingMapsArray(), [](AffineMap map) {
           return llvm::all_of(
               map.getResults(),
               llvm::IsaPred<AffineDimExpr, AffineConstantExpr>);
         });
}

/// If a fold took away the body's read of a result that is written only in
/// part, upstream would drop the rest of it. Packing may rewrite a decoder.
static bool staysApart(linalg::GenericOp op) {
  return op->hasAttr(kScheduleAttr) || op->hasAttr(kFormatAttr) ||
         llvm::any_of(op.getDpsInitsMutable(), [&](OpOperand &output) {
           return !writesAllOf(op, output);
         });
}

static bool isLink(Operation *op) {
  auto link = dyn_cast_if_present<linalg::GenericOp>(op);
  return link && link.isAllParallelLoops();
}

/// The product whose epilogue could give the value, by first operands.
static Operation *productBehind(Value value) {
  for (int left = kMaxLinks; left > 0 && isLink(value.getDefiningOp()); --left)
    value = value.getDefiningOp()->getOperand(0);
  return value.getDefiningOp<ProductOp>();
}

/// Where two products meet, the first one's values wait in memory. They should
/// do so as the bytes that they are rounded to, not as sums.
static bool shouldWait(OpOperand *use) {
  Operation *own = productBehind(use->get());
  if (!own ||
      bytesOf(use->get().getType()) >= bytesOf(own->getResultTypes()[0]))
    return false;
  Operation *reader = use->getOwner();
  for (int left = kMaxLinks; left > 0 && isLink(reader); --left) {
    for (Value operand : reader->getOperands())
      if (Operation *other = productBehind(operand);
          other && other->getBlock() == own->getBlock() &&
          own->isBeforeInBlock(other))
        return true;
    // What was fused away is still a reader, but has none itself.
    auto next = llvm::find_if(
        reader->getUsers(), [](Operation *user) { return !user->use_empty(); });
    reader = next == reader->user_end() ? nullptr : *next;
  }
  return false;
}

static bool isWorthFusing(OpOperand *use) {
  auto producer = use->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = cast<linalg::GenericOp>(use->getOwner());
  AffineMap map = consumer.getMatchingIndexingMap(use);
  if (!producer || staysApart(producer) || !fusesRightly(producer, map))
    return false;
  // A body with a loop wants lanes of its own.
  if (!producer.getBody()->getOps<LoopLikeOpInterface>().empty())
    return false;
  // A transpose or a broadcast has nothing to compute twice.
  if (bodySize(producer) == 1)
    return true;
  // A consumer that broadcasts would compute each element many times.
  for (auto [loop, size] : llvm::enumerate(consumer.getStaticLoopRanges()))
    if (size != 1 && !map.isFunctionOfDim(loop))
      return false;
  // Elementwise work is free in a product's tile, but a reduction cannot go
  // there, so it must not take that work away.
  if (consumer.getNumReductionLoops() > 0 &&
      llvm::any_of(producer.getInputs(), [](Value input) {
        return input.getDefiningOp<ProductOp>();
      }))
    return false;
  // Where its loops would not stay spelt out, each step would compute them all.
  if (!speltOutLoops(producer).empty())
    return producer->hasOneUse() && consumer.isAllParallelLoops() &&
           llvm::is_sorted(loopsOf(map)) &&
           bodySize(producer) + bodySize(consumer) <=
               kMaxFusedOps * (1 + producer.getNumDpsInputs() / 8);
  return producer->hasOneUse() && !shouldWait(use) &&
         bodySize(producer) + bodySize(consumer) <= kMaxFusedOps;
}

/// Whether anything changed.
static bool fuseElementwise(ModuleOp module) {
  SmallVector<Operation *> candidates;
  module.walk([&](linalg::GenericOp op) {
    if (!staysApart(op))
      candidates.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseOpsFusionPatterns(patterns, isWorthFusing);
  bool changed = false;
  (void)applyOpPatternsGreedily(candidates, std::move(patterns),
                                GreedyRewriteConfig().setStrictness(
                                    GreedyRewriteStrictness::ExistingAndNewOps),
                                &changed);
  // An op that was fused away still counts as a reader until erased.
  (void)applyPatternsGreedily(
      module, {},
      GreedyRewriteConfig().enableFolding(false).setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
  return changed;
}

/// Whether each step of the loops has an element of the operand to itself.
static bool isOneToOne(linalg::GenericOp op, OpOperand &use) {
  AffineMap map = op.getMatchingIndexingMap(&use);
  return writesAllOf(op, use) &&
         llvm::all_of(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
           return map.isFunctionOfDim(loop) || staticSizeOf(op, loop) == 1;
         });
}

/// The only reader of the product's result, if it can run on a tile of it.
static OpOperand *epilogueUse(ProductOp op) {
  if (op.getNumResults() != 1 || !op.getResult(0).hasOneUse())
    return nullptr;
  OpOperand *use = &*op.getResult(0).use_begin();
  auto consumer = dyn_cast<linalg::GenericOp>(use->getOwner());
  if (!consumer || consumer->getBlock() != op->getBlock() ||
      consumer->hasAttr(kScheduleAttr) || !consumer.isDpsInput(use) ||
      consumer.getNumReductionLoops() > 0 || !isVectorizable(consumer) ||
      consumer.hasIndexSemantics() || !isOneToOne(consumer, *use))
    return nullptr;
  for (OpOperand &output : consumer.getDpsInitsMutable())
    if (consumer.payloadUsesValueFromOperand(&output) ||
        !isOneToOne(consumer, output))
      return nullptr;
  return use;
}

static void fuseEpilogue(ProductOp op) {
  OpOperand *use = epilogueUse(op);
  if (!use)
    return;
  auto epilogue = cast<linalg::GenericOp>(use->getOwner());
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap toEpilogueLoops = inverseAndBroadcastProjectedPermutation(
                                  epilogue.getMatchingIndexingMap(use))
                                  .compose(maps.pop_back_val());
  // Even a loop of one step needs an axis for its size, and a packed rhs has
  // none to give.
  if (!inversePermutation(concatAffineMaps(
          {Product(op).lhs.map(),
           epilogue.getIndexingMapsArray().back().compose(toEpilogueLoops)},
          op.getContext())))
    return;
  Block *body = op.getBody();
  body->eraseArgument(body->getNumArguments() - 1);
  Operation *yield = body->getTerminator();

  IRMapping mapping;
  mapping.map(epilogue.getMatchingBlockArgument(use), yield->getOperand(0));
  SmallVector<Value> inputs(op.getInputs());
  for (OpOperand &operand : epilogue->getOpOperands()) {
    if (&operand == use)
      continue;
    if (epilogue.isDpsInput(&operand))
      inputs.push_back(operand.get());
    maps.push_back(
        epilogue.getMatchingIndexingMap(&operand).compose(toEpilogueLoops));
    Value element = epilogue.getMatchingBlockArgument(&operand);
    mapping.map(element,
                body->addArgument(element.getType(), element.getLoc()));
  }
  yield->erase();
  OpBuilder b = OpBuilder::atBlockEnd(body);
  for (Operation &step : *epilogue.getBody())
    b.clone(step, mapping);

  b.setInsertionPoint(epilogue);
  auto fused = ProductOp::create(
      b, op.getLoc(), epilogue.getResultTypes(), inputs, epilogue.getOutputs(),
      b.getAffineMapArrayAttr(maps), /*packed=*/false, op.getTaps());
  fused->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  fused.getRegion().takeBody(op.getRegion());
  epilogue->replaceAllUsesWith(fused);
  epilogue.erase();
  op.erase();
}

/// Whether only products read it, since they give one NaN for any.
static bool staysAmongProducts(ProductOp op) {
  llvm::SetVector<Operation *> readers(op->user_begin(), op->user_end());
  for (size_t next = 0; next < readers.size(); ++next) {
    Operation *reader = readers[next];
    if (isa<WindowsOp, tensor::CastOp, tensor::CollapseShapeOp,
            tensor::ExpandShapeOp, tensor::ExtractSliceOp,
            tensor::InsertSliceOp>(reader))
      readers.insert_range(reader->getUsers());
    else if (!isa<ProductOp, tensor::DimOp>(reader))
      return false;
  }
  return true;
}

namespace {
struct Fuse : ref::impl::FusePassBase<Fuse> {
  void runOnOperation() final {
    for (int round = 0; round < kMaxRounds; ++round)
      if (!fuseElementwise(getOperation()))
        break;
    SmallVector<ProductOp> products;
    getOperation().walk([&](ProductOp op) { products.push_back(op); });
    llvm::for_each(products, fuseEpilogue);
    getOperation().walk([](ProductOp op) {
      Product(op).sum.setAnyNan(staysAmongProducts(op));
    });
  }
};

} // namespace

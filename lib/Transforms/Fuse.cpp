// Elementwise ops fuse by upstream's patterns. What then follows a product
// becomes further results of the product's own op, so that it reaches the
// kernel generator in one piece and runs before the tile's one store.

#include "Dialect/Schedule.h"
#include "Support/Product.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_FUSEPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Bounds the size of a kernel, and keeps fusing a long chain linear in time.
constexpr size_t kMaxFusedOps = 96;
constexpr int kMaxRounds = 8;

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

static bool isWorthFusing(OpOperand *use) {
  auto producer = use->get().getDefiningOp<linalg::GenericOp>();
  auto consumer = cast<linalg::GenericOp>(use->getOwner());
  AffineMap map = consumer.getMatchingIndexingMap(use);
  if (!producer || producer->hasAttr(kScheduleAttr) ||
      !fusesRightly(producer, map))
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
        return input.getDefiningOp() && Schedule::of(input.getDefiningOp()).dot;
      }))
    return false;
  return producer->hasOneUse() &&
         bodySize(producer) + bodySize(consumer) <= kMaxFusedOps;
}

/// Whether anything changed.
static bool fuseElementwise(ModuleOp module) {
  // Scheduled ops stay as they are: these patterns would, for one, fold splat
  // weights into a product's body.
  SmallVector<Operation *> candidates;
  module.walk([&](linalg::GenericOp op) {
    if (!op->hasAttr(kScheduleAttr))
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
  (void)applyPatternsGreedily(module, {},
                              GreedyRewriteConfig().enableFolding(false));
  return changed;
}

/// The only reader of the sums, if it can run on a tile of them.
static OpOperand *epilogueUse(const Product &product) {
  Value sums = product.op->getResult(0);
  if (!sums.hasOneUse())
    return nullptr;
  OpOperand *use = &*sums.use_begin();
  auto consumer = dyn_cast<linalg::GenericOp>(use->getOwner());
  if (!consumer || consumer->getBlock() != product.op->getBlock() ||
      consumer->hasAttr(kScheduleAttr) || !consumer.isDpsInput(use) ||
      consumer.getNumReductionLoops() > 0 || !isVectorizable(consumer) ||
      consumer.hasIndexSemantics() ||
      !consumer.getMatchingIndexingMap(use).isPermutation())
    return nullptr;
  for (OpOperand &output : consumer.getDpsInitsMutable())
    if (consumer.payloadUsesValueFromOperand(&output) ||
        !consumer.getMatchingIndexingMap(&output).isPermutation())
      return nullptr;
  return use;
}

static void fuseEpilogue(const Product &product) {
  linalg::GenericOp op = product.op;
  OpOperand *use = epilogueUse(product);
  if (!use)
    return;
  auto epilogue = cast<linalg::GenericOp>(use->getOwner());
  AffineMap sumsMap = op.getIndexingMapsArray().back();
  AffineMap toEpilogueLoops =
      inversePermutation(epilogue.getMatchingIndexingMap(use)).compose(sumsMap);

  // The block arguments that each operand of the fused op stands for.
  SmallVector<Value> inputs, outputs, replaced;
  SmallVector<AffineMap> maps;
  auto take = [&](linalg::GenericOp from, OpOperand *operand) {
    AffineMap map = from.getMatchingIndexingMap(operand);
    (from.isDpsInput(operand) ? inputs : outputs).push_back(operand->get());
    maps.push_back(from == op ? map : map.compose(toEpilogueLoops));
    replaced.push_back(from.getMatchingBlockArgument(operand));
  };
  for (linalg::GenericOp from : {op, epilogue})
    for (OpOperand *input : from.getDpsInputOperands())
      if (input != use)
        take(from, input);
  for (linalg::GenericOp from : {op, epilogue})
    for (OpOperand &output : from.getDpsInitsMutable())
      take(from, &output);

  OpBuilder b(epilogue);
  auto fused = linalg::GenericOp::create(
      b, op.getLoc(), ValueRange(outputs).getTypes(), inputs, outputs, maps,
      op.getIteratorTypesArray(),
      [&](OpBuilder &, Location loc, ValueRange arguments) {
        IRMapping mapping;
        mapping.map(replaced, arguments);
        SmallVector<Value> yielded;
        for (linalg::GenericOp from : {op, epilogue}) {
          for (Operation &step : from.getBody()->without_terminator())
            b.clone(step, mapping);
          for (Value result : from.getBody()->getTerminator()->getOperands())
            yielded.push_back(mapping.lookupOrDefault(result));
          mapping.map(epilogue.getMatchingBlockArgument(use), yielded[0]);
        }
        linalg::YieldOp::create(b, loc, yielded);
      });
  fused->setAttr(kScheduleAttr, op->getAttr(kScheduleAttr));
  epilogue->replaceAllUsesWith(fused.getResults().drop_front());
  epilogue.erase();
  op.erase();
}

namespace {

struct Fuse : ref::impl::FusePassBase<Fuse> {
  void runOnOperation() final {
    for (int round = 0; round < kMaxRounds; ++round)
      if (!fuseElementwise(getOperation()))
        break;
    SmallVector<linalg::GenericOp> products;
    getOperation().walk([&](linalg::GenericOp op) {
      if (Schedule::of(op).dot && op.getNumResults() == 1)
        products.push_back(op);
    });
    for (linalg::GenericOp op : products)
      if (std::optional<Product> product = Product::match(op))
        fuseEpilogue(*product);
  }
};

} // namespace

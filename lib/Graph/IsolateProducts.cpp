// Frontends spell a product in many ways, and upstream's fusion moves whatever
// precedes one into its body, where it would run once for each multiplication.
// This leaves such a sum with nothing but its two factors.

#include "Graph/EvaluateConstants.h"
#include "Graph/Factors.h"
#include "Graph/Passes.h"
#include "Graph/Piece.h"
#include "IR/Blocks.h"
#include "IR/Loops.h"
#include "IR/Windows.h"
#include "Support/Constants.h"
#include "Support/Retype.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ref {
#define GEN_PASS_DEF_ISOLATEPRODUCTSPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static Value addInput(linalg::GenericOp op, const Indexed &input) {
  unsigned position = op.getNumDpsInputs();
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  maps.insert(maps.begin() + position, input.map);
  op.getInputsMutable().append(input.value);
  op.setIndexingMapsAttr(Builder(op).getAffineMapArrayAttr(maps));
  op->removeAttr(linalg::LinalgDialect::kMemoizedIndexingMapsAttrName);
  return op.getBody()->insertArgument(
      position, getElementTypeOrSelf(input.value), op.getLoc());
}

/// A kernel fuses the two where it can.
static void splitFusedMultiplyAdd(linalg::GenericOp op) {
  auto both =
      op.getBody()->getTerminator()->getOperand(0).getDefiningOp<math::FmaOp>();
  if (!both || both.getC() != op.getRegionOutputArgs()[0] ||
      !Piece(op, both.getA()).repeats() || !Piece(op, both.getB()).repeats())
    return;
  OpsBuilder b(both.getLoc(), both);
  Value term = arith::MulFOp::create(b, both.getA(), both.getB());
  both->replaceAllUsesWith(arith::AddFOp::create(b, both.getC(), term));
  both.erase();
}

static linalg::GenericOp producerOf(linalg::GenericOp op, Value element) {
  auto argument = dyn_cast_if_present<BlockArgument>(element);
  return argument && llvm::is_contained(op.getRegionInputArgs(), argument)
             ? op.getMatchingOpOperand(argument)
                   ->get()
                   .getDefiningOp<linalg::GenericOp>()
             : nullptr;
}

static bool isBroadcast(linalg::GenericOp op) {
  return op && isCopy(op) && Piece(op, op.getRegionInputArgs()[0]).repeats();
}

static linalg::GenericOp takeIn(linalg::GenericOp op, Value element) {
  OpOperand *input = op.getMatchingOpOperand(cast<BlockArgument>(element));
  linalg::GenericOp producer = producerOf(op, element);
  if (!linalg::areElementwiseOpsFusable(input))
    return op;
  // A copy, or its other readers would make it a second result of the sum.
  IRRewriter rewriter(op);
  producer = cast<linalg::GenericOp>(rewriter.clone(*producer));
  input->set(
      producer.getResult(cast<OpResult>(input->get()).getResultNumber()));
  if (!linalg::getPreservedProducerResults(producer, op, input).empty())
    return op;
  auto fused = linalg::fuseElementwiseOps(rewriter, input);
  rewriter.replaceOp(op, fused->replacements.lookup(op.getResult(0)));
  return cast<linalg::GenericOp>(fused->fusedOp);
}

/// All the products of two broadcasts, and then their sums, become one op.
static linalg::GenericOp takeInMultiplication(linalg::GenericOp op) {
  linalg::GenericOp all = producerOf(op, summandOf(op));
  if (!all || !all->hasOneUse() || all.getNumResults() != 1)
    return op;
  Operation *term =
      all.getBody()->getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(term) ||
      !llvm::all_of(term->getOperands(), [&](Value factor) {
        return factor.getParentBlock() == all.getBody() &&
               (Piece(all, factor).repeats() ||
                isBroadcast(producerOf(all, factor)));
      }))
    return op;
  op = takeIn(op, summandOf(op));
  for (unsigned side : {0, 1})
    if (Operation *fused = termOf(op);
        fused && isBroadcast(producerOf(op, fused->getOperand(side))))
      op = takeIn(op, fused->getOperand(side));
  return op;
}

/// Puts each sum through `body`, with operands that the op's loops index.
static void correct(OpsBuilder &b, linalg::GenericOp op,
                    ArrayRef<Indexed> others, BodyFn body) {
  AffineMap loopsOfResult =
      inverseAndBroadcastProjectedPermutation(op.getIndexingMapsArray().back());
  SmallVector<Indexed> operands{whole(op.getResult(0))};
  for (const Indexed &other : others)
    operands.push_back({other.value, other.map.compose(loopsOfResult)});
  reroute(b, op.getResult(0), op.getType(0), [&] {
    return mapElements(b, getElementTypeOrSelf(op.getType(0)), operands, body);
  });
}

/// In integers, the sum of (x - zero) * y is that of x * y, less zero times the
/// sum of y. A kernel takes only a zero that is constant.
static void takeOutZero(linalg::GenericOp op, OpOperand &factor, Value other) {
  auto difference = factor.get().getDefiningOp<arith::SubIOp>();
  AffineMap resultMap = op.getIndexingMapsArray().back();
  if (!difference || difference->getParentOp() != op ||
      !matchFactor(op, difference.getLhs()) ||
      !resultMap.isProjectedPermutation())
    return;
  Piece zero(op, difference.getRhs()), weights(op, other);
  if (!zero.isFixedInSum() || zero.slides() || !weights.repeats() ||
      !weights.canBeSummed())
    return;
  OpsBuilder b(op.getLoc(), op);
  Indexed zeros = zero.build(b), sums = weights.build(b, /*sums=*/true);
  factor.set(difference.getLhs());
  correct(b, op, {zeros, sums}, [&](ValueRange in) {
    return arith::SubIOp::create(b, in[0],
                                 arith::MulIOp::create(b, in[1], in[2]));
  });
}

/// The most elements in one constant of bytes or halves that `tensor` is made
/// from, element by element and in a few steps. Empty if it is made from more
/// than constants.
static std::optional<int64_t> narrowBehind(Value tensor, int steps = 6) {
  if (TypedAttr data = constantBehind(tensor)) {
    Type element = getElementTypeOrSelf(data);
    auto type = dyn_cast<ShapedType>(data.getType());
    return type && (element.isInteger(8) || element.isF16() || element.isBF16())
               ? type.getNumElements()
               : 0;
  }
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || !op.isAllParallelLoops() || steps == 0)
    return std::nullopt;
  int64_t most = 0;
  for (Value input : op.getInputs()) {
    std::optional<int64_t> count = narrowBehind(input, steps - 1);
    if (!count)
      return std::nullopt;
    most = std::max(most, *count);
  }
  return most;
}

/// Takes in the steps that widen constant weights, so that the product can read
/// them as they are. ref-recognize-products does that for weights in blocks.
static linalg::GenericOp takeInWeights(linalg::GenericOp op, unsigned side,
                                       bool optimizeSize) {
  Value weight = termOf(op)->getOperand(side);
  linalg::GenericOp real = producerOf(op, weight);
  bool hasWindows = slides(op.getIndexingMapsArray()[0]);
  if (!real || real.getNumResults() != 1)
    return op;
  // A convolution reads each weight so often that wide ones are faster.
  if (hasWindows && !optimizeSize) {
    evaluateConstant(real);
    return op;
  }
  OpsBuilder b(op.getLoc(), op);
  auto type = cast<ShapedType>(real.getType(0));
  if (!type.getElementType().isF32() || !type.hasStaticShape() ||
      narrowBehind(real.getResult(0)) != type.getNumElements() ||
      blocksBehind(b, real.getResult(0)))
    return op;
  // Upstream fuses only while another operand gives the taps their sizes.
  if (hasWindows)
    addInput(op, {real.getOutputs()[0],
                  op.getMatchingIndexingMap(
                      op.getMatchingOpOperand(cast<BlockArgument>(weight)))});
  for (unsigned input = 0; input < op.getNumDpsInputs();) {
    Value element = op.getRegionInputArgs()[input];
    linalg::GenericOp step = producerOf(op, element), before = op;
    if (step && narrowBehind(step.getResult(0)))
      op = takeIn(op, element);
    // What it has taken in stands in that input's place.
    input += op == before;
  }
  return op;
}

/// A scale of whole columns of bytes multiplies their sums instead.
static void takeOutScale(linalg::GenericOp op, OpOperand &factor) {
  auto scaled = factor.get().getDefiningOp<arith::MulFOp>();
  if (!scaled || scaled->getParentOp() != op ||
      !op.getIndexingMapsArray().back().isProjectedPermutation())
    return;
  for (auto [weight, other] : {std::pair(scaled.getLhs(), scaled.getRhs()),
                               std::pair(scaled.getRhs(), scaled.getLhs())}) {
    std::optional<NewFactor> bytes = matchFactor(op, weight);
    Piece scale(op, other);
    if (!bytes || narrowBehind(bytes->operand.value).value_or(0) == 0 ||
        !scale.isFixedInSum() || scale.slides())
      continue;
    OpsBuilder b(op.getLoc(), op);
    Indexed scales = scale.build(b),
            start{op.getOutputs()[0], op.getIndexingMapsArray().back()};
    factor.set(weight);
    op.getOutputsMutable().assign(b.createOrFold<tensor::CastOp>(
        op.getType(0),
        filled(b, tensor::getMixedSizes(b, b.getLoc(), start.value),
               floatConstant(b, other.getType(), 0))));
    return correct(b, op, {scales, start}, [&](ValueRange in) {
      return arith::AddFOp::create(b, arith::MulFOp::create(b, in[0], in[1]),
                                   in[2]);
    });
  }
}

/// A few filters on each channel would leave most lanes empty. Repeating each
/// channel instead makes a depthwise layer, with the channels in the lanes.
static void repeatChannels(linalg::GenericOp op) {
  constexpr int64_t kFewestForLanes = 8;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (maps.size() != 3 || !slides(maps[0]) || maps[0].getNumResults() < 2 ||
      maps[1].getNumResults() < 3 || maps[2].getNumResults() < 3 ||
      op.hasIndexSemantics())
    return;
  ArrayRef<AffineExpr> last = maps[2].getResults().take_back(2);
  ArrayRef<int64_t> counts = op.getShape(op.getDpsInitOperand(0)).take_back(2);
  auto readsOnlyLast = [&](AffineMap map, size_t count) {
    return map.getResults().take_back(count) == last.take_front(count) &&
           llvm::all_of(last, [&](AffineExpr index) {
             auto loop = dyn_cast<AffineDimExpr>(index);
             return loop && !map.getMajorSubMap(map.getNumResults() - count)
                                 .isFunctionOfDim(loop.getPosition());
           });
  };
  if (counts[0] < 2 || counts[1] < 2 || counts[1] >= kFewestForLanes ||
      !readsOnlyLast(maps[0], 1) || !readsOnlyLast(maps[1], 2) ||
      !readsOnlyLast(maps[2], 2))
    return;
  OpsBuilder b(op.getLoc(), op);
  auto sizesOf = [&](Value tensor) {
    return tensor::getMixedSizes(b, b.getLoc(), tensor);
  };
  Value image = op->getOperand(0), start = op->getOperand(2);
  SmallVector<OpFoldResult> shape = sizesOf(image);
  shape.push_back(b.getIndexAttr(counts[1]));
  op->setOperand(
      0, mapElements(b, shape, getElementTypeOrSelf(image),
                     Indexed{image, b.getMultiDimIdentityMap(shape.size())
                                        .getMajorSubMap(shape.size() - 1)},
                     [](ValueRange in) { return in[0]; }));
  for (OpOperand &use : op->getOpOperands()) {
    shape = sizesOf(use.get());
    shape.pop_back();
    shape.back() = b.getIndexAttr(counts[0] * counts[1]);
    if (use.getOperandNumber() > 0)
      shape.push_back(b.getIndexAttr(1));
    auto fill = use.get().getDefiningOp<linalg::FillOp>();
    use.set(fill ? filled(b, shape, fill.value())
                 : reshape(b, use.get(), shape));
  }
  op.getResult(0).setType(op->getOperand(2).getType());
  reroute(b, op.getResult(0), start.getType(),
          [&] { return reshape(b, op.getResult(0), sizesOf(start)); });
}

/// The numbers that a factor widens, if it does: a kernel has a dot for them.
static OpOperand &narrowestOf(linalg::GenericOp op, OpOperand &factor) {
  OpOperand *use = &factor;
  if (auto less = use->get().getDefiningOp<arith::SubIOp>();
      less && matchPattern(less.getRhs(), m_Constant()))
    use = &less.getLhsMutable();
  Operation *widen = use->get().getDefiningOp();
  return isa_and_present<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(
             widen) &&
                 widen->getParentOp() == op &&
                 getElementTypeOrSelf(widen->getOperand(0))
                         .getIntOrFloatBitWidth() >= 8
             ? widen->getOpOperand(0)
             : factor;
}

static void takeOutProducer(linalg::GenericOp op, OpOperand &use) {
  Piece piece(op, use.get());
  if (!use.get().getDefiningOp() ||
      use.get().getParentBlock() != op.getBody() || !piece.canStandAlone() ||
      !(piece.repeats() || piece.slides()))
    return;
  OpsBuilder b(use.get().getLoc(), op);
  use.set(addInput(op, piece.build(b)));
}

static void isolate(linalg::GenericOp op, bool optimizeSize) {
  if (op.getNumDpsInits() != 1 || op.getNumReductionLoops() == 0)
    return;
  splitFusedMultiplyAdd(op);
  op = takeInMultiplication(op);
  if (!termOf(op) || termOf(op)->getParentOp() != op)
    return;
  for (unsigned side : {0, 1})
    op = takeInWeights(op, side, optimizeSize);
  Operation *term = termOf(op);
  for (OpOperand &factor : term->getOpOperands()) {
    takeOutScale(op, factor);
    if (!matchFactor(op, factor.get()))
      takeOutZero(op, factor, term->getOperand(1 - factor.getOperandNumber()));
    if (!matchFactor(op, factor.get()))
      takeOutProducer(op, narrowestOf(op, factor));
  }
  eraseDeadOps(op);
  repeatChannels(op);
}

namespace {

struct IsolateProducts : ref::impl::IsolateProductsPassBase<IsolateProducts> {
  using Base::Base;

  void runOnOperation() final {
    getOperation().walk(
        [&](linalg::GenericOp op) { isolate(op, optimizeSize); });
  }
};

} // namespace

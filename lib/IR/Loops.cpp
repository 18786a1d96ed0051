#include "IR/Loops.h"

#include "Sizes/SizeAnalysis.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

/// Whether a step of `outer` moves the operand as far as all steps of `inner`.
static bool isContiguous(LinalgOp op, OpOperand &operand, unsigned outer,
                         unsigned inner) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  if (!map.isFunctionOfDim(outer) && !map.isFunctionOfDim(inner))
    return true;
  auto onlyAxisOf = [&](unsigned loop) -> std::optional<unsigned> {
    if (llvm::count_if(map.getResults(), [&](AffineExpr axis) {
          return axis.isFunctionOfDim(loop);
        }) != 1)
      return std::nullopt;
    return map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
  };
  std::optional<unsigned> outerAxis = onlyAxisOf(outer);
  std::optional<unsigned> innerAxis = onlyAxisOf(inner);
  if (!outerAxis || !innerAxis || *outerAxis > *innerAxis)
    return false;

  ArrayRef<int64_t> shape = op.getShape(&operand);
  auto buffer = dyn_cast<MemRefType>(operand.get().getType());
  if (!buffer || buffer.getLayout().isIdentity())
    return llvm::all_of(llvm::seq(*outerAxis + 1, *innerAxis),
                        [&](unsigned axis) { return shape[axis] == 1; });
  SmallVector<int64_t> strides = buffer.getStridesAndOffset().first;
  return ShapedType::isStatic(strides[*innerAxis]) &&
         ShapedType::isStatic(shape[*innerAxis]) &&
         strides[*outerAxis] == strides[*innerAxis] * shape[*innerAxis];
}

static bool canMerge(LinalgOp op, unsigned outer, unsigned inner) {
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  return iterators[outer] == iterators[inner] &&
         llvm::none_of(op.getBlock()->getOps<linalg::IndexOp>(),
                       [&](linalg::IndexOp index) {
                         return index.getDim() == outer ||
                                index.getDim() == inner;
                       }) &&
         llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
           return isContiguous(op, operand, outer, inner);
         });
}

SmallVector<LoopGroup> ref::groupLoops(LinalgOp op, unsigned count) {
  SmallVector<LoopGroup> groups;
  for (unsigned loop : llvm::seq(count)) {
    if (staticSizeOf(op, loop) == 1)
      continue;
    if (groups.empty() || !canMerge(op, groups.back().back(), loop))
      groups.emplace_back();
    groups.back().push_back(loop);
  }
  return groups;
}

/// As getStaticLoopRanges has it, which builds several maps in each call.
static int64_t staticSizeOfLoop(LinalgOp op, unsigned loop) {
  for (auto [map, type] :
       llvm::zip(op.getIndexingMaps(), op->getOperandTypes()))
    for (auto [axis, index] :
         llvm::enumerate(cast<AffineMapAttr>(map).getValue().getResults()))
      if (auto dim = dyn_cast<AffineDimExpr>(index);
          dim && dim.getPosition() == loop)
        return cast<ShapedType>(type).getDimSize(axis);
  return ShapedType::kDynamic;
}

int64_t ref::staticSizeOf(LinalgOp op, ArrayRef<unsigned> loops) {
  int64_t total = 1;
  for (unsigned loop : loops) {
    int64_t size = staticSizeOfLoop(op, loop);
    if (ShapedType::isDynamic(size))
      return size;
    total *= size;
  }
  return total;
}

bool ref::runsAlongLastAxis(LinalgOp op, OpOperand *operand, unsigned loop) {
  for (auto [axis, size] : llvm::reverse(
           llvm::zip_equal(op.getMatchingIndexingMap(operand).getResults(),
                           op.getShape(operand))))
    if (size != 1)
      return axis.isFunctionOfDim(loop);
  return false;
}

bool ref::picksLoops(AffineMap map) {
  // Upstream allows no more zeros than there are loops to spare.
  return map.dropZeroResults().isProjectedPermutation();
}

static bool isLinearIndex(AffineExpr index) {
  auto binary = dyn_cast<AffineBinaryOpExpr>(index);
  if (!binary)
    return true;
  return (binary.getKind() == AffineExprKind::Add ||
          binary.getKind() == AffineExprKind::Mul) &&
         isLinearIndex(binary.getLHS()) && isLinearIndex(binary.getRHS());
}

bool ref::isLinear(AffineMap map) {
  return llvm::all_of(map.getResults(), isLinearIndex);
}

/// The operand and the axis that say most of a loop's size.
static std::pair<Value, unsigned> witnessOf(LinalgOp op, unsigned loop) {
  Value operand;
  unsigned axis = 0;
  for (OpOperand &use : op->getOpOperands())
    if (auto found = op.getMatchingIndexingMap(&use).getResultPosition(
            getAffineDimExpr(loop, op.getContext()));
        found && (!operand || !knownSize(operand, axis) ||
                  ShapedType::isStatic(op.getShape(&use)[*found])))
      std::tie(operand, axis) = std::pair(use.get(), *found);
  return {operand, axis};
}

OpFoldResult ref::knownSizeOf(LinalgOp op, unsigned loop) {
  auto [operand, axis] = witnessOf(op, loop);
  return knownSize(operand, axis);
}

SmallVector<OpFoldResult> ref::sizesOfLoops(OpBuilder &b, LinalgOp op) {
  return llvm::map_to_vector(llvm::seq(op.getNumLoops()), [&](unsigned loop) {
    auto [operand, axis] = witnessOf(op, loop);
    OpFoldResult known = knownSize(operand, axis);
    return known ? known : tensor::getMixedSize(b, op.getLoc(), operand, axis);
  });
}

static bool isPlainStep(Operation &step) {
  return isa<arith::ConstantOp, memref::LoadOp, memref::DimOp>(step) ||
         (step.hasTrait<OpTrait::Vectorizable>() && step.getNumRegions() == 0);
}

bool ref::isVectorizable(LinalgOp op) {
  if (!llvm::all_of(op.getIndexingMapsArray(), isLinear))
    return false;
  // Each result element must belong to one step of the parallel loops.
  for (OpOperand &output : op.getDpsInitsMutable()) {
    AffineMap map = op.getMatchingIndexingMap(&output);
    if (!picksLoops(map))
      return false;
    for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
      if (staticSizeOf(op, loop) != 1 &&
          map.isFunctionOfDim(loop) != (kind == utils::IteratorType::parallel))
        return false;
  }
  return llvm::all_of(op.getBlock()->without_terminator(), [](Operation &step) {
    // The lanes take a loop's trips together.
    auto loop = dyn_cast<scf::ForOp>(step);
    return loop ? loop.getInductionVar().getType().isIndex() &&
                      llvm::all_of(step.getOperands().take_front(3),
                                   [](Value bound) {
                                     return getConstantIntValue(bound) >= 0;
                                   }) &&
                      llvm::all_of(loop.getBody()->without_terminator(),
                                   isPlainStep)
                : isPlainStep(step) || isa<linalg::IndexOp>(step);
  });
}

bool ref::onlyMoves(linalg::GenericOp op) {
  return op.getNumDpsInputs() == 1 && op.getNumDpsInits() == 1 &&
         op.isAllParallelLoops() &&
         op.getBody()->getTerminator()->getOperand(0) ==
             op.getRegionInputArgs()[0] &&
         op.getIndexingMapsArray()[1].isPermutation();
}

bool ref::isCopy(linalg::GenericOp op) {
  return onlyMoves(op) && picksLoops(op.getIndexingMapsArray()[0]);
}

bool ref::writesAllOf(LinalgOp op, OpOperand &output) {
  AffineMap map = op.getMatchingIndexingMap(&output);
  for (auto [index, size] :
       llvm::zip_equal(map.getResults(), op.getShape(&output)))
    if (size != 1 && !isa<AffineDimExpr>(index))
      return false;
  return picksLoops(map);
}

SmallVector<linalg::FillOp> ref::fillsOf(LinalgOp op) {
  SmallVector<linalg::FillOp> fills;
  if (isa<linalg::FillOp>(op) || !isVectorizable(op))
    return fills;
  DenseSet<Value> outputs;
  for (OpOperand &output : op.getDpsInitsMutable())
    if (writesAllOf(op, output))
      outputs.insert(output.get());
  for (Operation *before = op->getPrevNode();
       before && (isa<linalg::FillOp, memref::AllocOp>(before) ||
                  (isMemoryEffectFree(before) && before->getNumRegions() == 0));
       before = before->getPrevNode()) {
    auto fill = dyn_cast<linalg::FillOp>(before);
    if (!fill)
      continue;
    // Past any other fill, the order of writes could matter.
    if (!outputs.erase(fill.output()) ||
        llvm::is_contained(op.getDpsInputs(), fill.output()) ||
        fill.value().getType() != getElementTypeOrSelf(fill.output()))
      break;
    fills.push_back(fill);
  }
  return fills;
}

Operation *ref::combinerOf(LinalgOp op, OpOperand &output) {
  BlockArgument accumulator = op.getMatchingBlockArgument(&output);
  Operation *combiner =
      op.getMatchingYieldValue(&output)->get().getDefiningOp();
  if (!combiner || !accumulator.hasOneUse() || !combiner->hasOneUse() ||
      *accumulator.user_begin() != combiner)
    return nullptr;
  return combiner;
}

Operation *ref::reorderableCombiner(LinalgOp op) {
  if (op.getNumDpsInits() != 1)
    return nullptr;
  Operation *combiner = combinerOf(op, *op.getDpsInitOperand(0));
  // Upstream has no neutral elements for a type of unknown width.
  if (!combiner || combiner->getResult(0).getType().isIndex())
    return nullptr;
  return isa<arith::AddFOp, arith::AddIOp, arith::MulFOp, arith::MulIOp,
             arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
             arith::MinUIOp, arith::AndIOp, arith::OrIOp, arith::XOrIOp>(
             combiner)
             ? combiner
             : nullptr;
}

std::optional<size_t> ref::chooseVectorGroup(LinalgOp op,
                                             ArrayRef<LoopGroup> groups) {
  SmallVector<utils::IteratorType> iterators = op.getIteratorTypesArray();
  std::optional<size_t> parallel, reduction, denseReduction;
  for (auto [index, group] : llvm::enumerate(groups)) {
    unsigned loop = group.back();
    if (iterators[loop] == utils::IteratorType::parallel) {
      if (runsAlongLastAxis(op, op.getDpsInitOperand(0), loop))
        parallel = index;
    } else if (reorderableCombiner(op)) {
      reduction = index;
      // What a gather reads along the loop are its indices, not its elements.
      if (op.getBlock()->getOps<memref::LoadOp>().empty() &&
          op.getBlock()->getOps<tensor::ExtractOp>().empty() &&
          llvm::any_of(op.getDpsInputOperands(), [&](OpOperand *input) {
            return runsAlongLastAxis(op, input, loop);
          }))
        denseReduction = index;
    }
  }
  // A window is short, so an image that runs along the results leads.
  OpOperand *image =
      op.getNumDpsInputs() > 0 ? op.getDpsInputOperand(0) : nullptr;
  if (denseReduction &&
      !(parallel && runsAlongLastAxis(op, image, groups[*parallel].back()) &&
        op.getMatchingIndexingMap(image).isFunctionOfDim(
            groups[*denseReduction].back())))
    return denseReduction;
  return parallel ? parallel : reduction;
}

std::optional<std::pair<unsigned, int64_t>> ref::stepChosenBy(Value condition) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != arith::CmpIPredicate::eq)
    return std::nullopt;
  auto index = compare.getLhs().getDefiningOp<linalg::IndexOp>();
  std::optional<int64_t> step = getConstantIntValue(compare.getRhs());
  if (!index || !step)
    return std::nullopt;
  return std::pair(index.getDim(), *step);
}

SmallVector<unsigned> ref::speltOutLoops(LinalgOp op) {
  constexpr int64_t kMostSteps = 64;
  DenseSet<std::pair<unsigned, int64_t>> chosen;
  for (auto select : op.getBlock()->getOps<arith::SelectOp>())
    if (auto step = stepChosenBy(select.getCondition()))
      chosen.insert(*step);
  SmallVector<unsigned> loops;
  if (chosen.empty() || op.getNumReductionLoops() > 0)
    return loops;
  int64_t room = kMostSteps;
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges())) {
    if (size > 1 && size <= room &&
        !runsAlongLastAxis(op, op.getDpsInitOperand(0), loop) &&
        llvm::all_of(llvm::seq<int64_t>(1, size),
                     [&, loop = loop](int64_t step) {
                       return chosen.contains({loop, step});
                     })) {
      loops.push_back(loop);
      room /= size;
    }
  }
  return loops;
}

// Where all readers of a tensor take the same part of an axis, its op computes
// only that part, from slices of its operands. Going backwards through a block,
// that finds all the work that no result depends on, such as most rows of a
// classifier's last layer.

#include "Graph/Passes.h"
#include "IR/Entry.h"
#include "IR/MixedWeights.h"
#include "IR/Product.h"
#include "Sizes/SizeAnalysis.h"
#include "Sizes/TraceSizes.h"
#include "Support/Index.h"
#include "Target/Schedule.h"

namespace mlir::ref {
#define GEN_PASS_DEF_PUSHSLICESPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

using Sizes = SmallVector<OpFoldResult>;

namespace {

/// Axes of an op along which it works step by step: a part of its results needs
/// just the same part of its operands.
struct Tie {
  SmallVector<std::pair<OpOperand *, int64_t>> operands;
  SmallVector<std::pair<Value, int64_t>> results;
  /// The loop, or the position in the op's own lists of sizes.
  int64_t place = 0;
  /// Weights are packed, so only a part that is known now will do.
  bool cutsWeights = false;
};

} // namespace

static RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

static std::optional<Tie> tieAlong(linalg::LinalgOp op, unsigned loop) {
  Tie tie{{}, {}, loop};
  for (OpOperand &use : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&use);
    for (auto [axis, index] : llvm::enumerate(map.getResults())) {
      if (!index.isFunctionOfDim(loop))
        continue;
      if (!isa<AffineDimExpr>(index) || use.get().getDefiningOp<WindowsOp>())
        return std::nullopt;
      tie.operands.emplace_back(&use, axis);
      if (op.isDpsInit(&use))
        tie.results.emplace_back(op.getTiedOpResult(&use), axis);
    }
    if (op.isDpsInit(&use) && !(picksLoops(map) && map.isFunctionOfDim(loop)))
      return std::nullopt;
  }
  if (auto productOp = dyn_cast<ProductOp>(*op)) {
    Product product(productOp);
    bool cutsRhs = product.rhs.map().isFunctionOfDim(loop);
    tie.cutsWeights = cutsRhs && product.hasWeights();
    if (cutsRhs && (product.blockSize() != 0 || product.rhs.zero ||
                    op->hasAttr(kMixedAttr)))
      return std::nullopt;
  } else if (op.getNumReductionLoops() > 0) {
    // Without its lanes it would sum in another order, and a forest's ties
    // would fall otherwise.
    SmallVector<LoopGroup> groups = groupLoops(op, op.getNumLoops());
    if (std::optional<size_t> lanes = chooseVectorGroup(op, groups);
        lanes && groups[*lanes].back() == loop)
      return std::nullopt;
  }
  return tie;
}

static SmallVector<Tie, 0> tiesOf(Operation *op) {
  SmallVector<Tie, 0> ties;
  if (op->hasAttr(kScheduleAttr) || op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return ties;
  Value result = op->getResult(0);
  auto tie = [&](int64_t from, int64_t to) -> Tie & {
    return ties.emplace_back(
        Tie{{{&op->getOpOperand(0), from}}, {{result, to}}, to});
  };
  // A reshape keeps an axis if it joins it to none but those of size 1.
  auto forEachKept = [&](auto reshape, Value split, auto visit) {
    for (auto [joined, group] :
         llvm::enumerate(reshape.getReassociationIndices())) {
      llvm::erase_if(group, [&](int64_t axis) {
        return typeOf(split).getDimSize(axis) == 1;
      });
      if (group.size() == 1)
        visit(joined, group[0]);
    }
  };
  if (auto loops = dyn_cast<linalg::LinalgOp>(op)) {
    SmallVector<unsigned> parallel;
    loops.getParallelDims(parallel);
    for (unsigned loop : parallel)
      if (std::optional<Tie> along = tieAlong(loops, loop))
        ties.push_back(*along);
  } else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    forEachKept(expand, result, tie);
  } else if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    forEachKept(collapse, collapse.getSrc(),
                [&](int64_t to, int64_t from) { tie(from, to); });
  } else if (isa<tensor::CastOp>(op) &&
             isa<RankedTensorType>(op->getOperand(0).getType())) {
    for (int64_t axis : llvm::seq(typeOf(result).getRank()))
      tie(axis, axis);
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op);
             insert && insert.getDroppedDims().none()) {
    for (int64_t axis : llvm::seq(typeOf(result).getRank()))
      if (isWholeAlong(insert, insert.getDest(), axis))
        tie(axis, axis).operands.emplace_back(&insert.getDestMutable(), axis);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
             slice && !op->hasAttr(kWholeAttr)) {
    llvm::SmallBitVector kept = slice.getDroppedDims().flip();
    for (auto [axis, place] : llvm::enumerate(kept.set_bits()))
      ties.push_back({{}, {{result, axis}}, place});
  }
  return ties;
}

static Range rangeOf(tensor::ExtractSliceOp slice, int64_t axis) {
  OpFoldResult size = slice.getMixedSizes()[axis];
  // One position has no stride, though a slice that may broadcast gives one.
  return {slice.getMixedOffsets()[axis], size,
          slice.getStaticSize(axis) == 1 ? size
                                         : slice.getMixedStrides()[axis]};
}

/// Of an extract_slice or an insert_slice.
template <typename Slice>
static void setRange(Slice slice, int64_t axis, const Range &range) {
  auto with = [&](Sizes all, OpFoldResult one, MutableOperandRange operands) {
    all[axis] = one;
    auto [known, open] = decomposeMixedValues(all);
    operands.assign(open);
    return known;
  };
  slice.setStaticOffsets(
      with(slice.getMixedOffsets(), range.offset, slice.getOffsetsMutable()));
  slice.setStaticSizes(
      with(slice.getMixedSizes(), range.size, slice.getSizesMutable()));
  slice.setStaticStrides(
      with(slice.getMixedStrides(), range.stride, slice.getStridesMutable()));
}

/// Whether a kernel for just that part is no worse for what it does not know.
static bool isWorthCutting(tensor::ExtractSliceOp slice, int64_t axis) {
  Range range = rangeOf(slice, axis);
  if (isWholeAlong(slice, slice.getSource(), axis) ||
      slice->hasAttr(kWholeAttr) || getConstantIntValue(range.stride) < 1 ||
      getConstantIntValue(range.offset).value_or(0) < 0)
    return false;
  if (!slice.isDynamicSize(axis))
    return slice.getStaticSize(axis) > 0;
  return slice.getSourceType().isDynamicDim(axis) &&
         !SizeAnalysis().lastReadFor(cast<Value>(range.size));
}

/// The part that all readers of the results take, if there is one.
static std::optional<Range> partRead(const Tie &tie) {
  std::optional<Range> part;
  for (auto [result, axis] : tie.results) {
    for (Operation *user : result.getUsers()) {
      if (auto dim = dyn_cast<tensor::DimOp>(user);
          dim && dim.getConstantIndex().value_or(axis) != axis)
        continue;
      auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
      // In a loop it may move, and in a branch be out of bounds.
      if (!slice || slice->getBlock() != result.getParentBlock() ||
          !isWorthCutting(slice, axis))
        return std::nullopt;
      Range own = rangeOf(slice, axis);
      if (part && std::tie(part->offset, part->size, part->stride) !=
                      std::tie(own.offset, own.size, own.stride))
        return std::nullopt;
      part = own;
    }
  }
  return part;
}

/// An operand's type may show that a part of a `?` is out of bounds.
static bool fitsOperands(const Tie &tie, const Range &part) {
  int64_t last = getConstantIntValue(part.offset).value_or(0) +
                 (getConstantIntValue(part.size).value_or(1) - 1) *
                     *getConstantIntValue(part.stride);
  return llvm::all_of(tie.operands, [&](auto &operand) {
    int64_t size = typeOf(operand.first->get()).getDimSize(operand.second);
    return ShapedType::isDynamic(size) || last < size;
  });
}

static Value cut(OpsBuilder &b, Value tensor, int64_t axis, const Range &part) {
  Sizes sizes = SizeAnalysis().shapeOf(b, tensor);
  Sizes offsets(sizes.size(), b.getIndexAttr(0)),
      strides(sizes.size(), b.getIndexAttr(1));
  std::tie(offsets[axis], sizes[axis], strides[axis]) =
      std::tie(part.offset, part.size, part.stride);
  // Many ops share these, and each must see what it starts from.
  Type element = typeOf(tensor).getElementType();
  if (tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(b, sizes, element);
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == element)
    return filled(b, sizes, fill.value());
  return extractSlice(b, tensor, offsets, sizes, strides);
}

static void narrow(Operation *op, const Tie &tie, const Range &part) {
  OpsBuilder b(op->getLoc(), op);
  Range all{b.getIndexAttr(0), part.size, b.getIndexAttr(1)};
  for (auto [use, axis] : tie.operands)
    use->set(cut(b, use->get(), axis, part));
  for (auto [result, axis] : tie.results) {
    auto shape = llvm::to_vector(typeOf(result).getShape());
    shape[axis] = decomposeMixedValues(part.size).first[0];
    result.setType(typeOf(result).clone(shape));
    for (Operation *user : result.getUsers())
      if (auto slice = dyn_cast<tensor::ExtractSliceOp>(user))
        setRange(slice, axis, all);
  }

  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    Sizes shape = expand.getMixedOutputShape();
    shape[tie.place] = part.size;
    auto [known, open] = decomposeMixedValues(shape);
    expand.setStaticOutputShape(known);
    expand.getOutputShapeMutable().assign(open);
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    setRange(insert, tie.place, all);
  } else if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    Range own = rangeOf(slice, tie.place);
    Index stride(b, own.stride);
    setRange(slice, tie.place,
             {(Index(b, own.offset) + Index(b, part.offset) * stride).fold(b),
              part.size, (Index(b, part.stride) * stride).fold(b)});
  }
  op->walk([&](linalg::IndexOp index) {
    if (static_cast<int64_t>(index.getDim()) != tie.place)
      return;
    b.setInsertionPoint(index);
    Index step(b, b.clone(*index)->getResult(0));
    index.replaceAllUsesWith(
        (Index(b, part.offset) + step * Index(b, part.stride)).build(b));
  });
}

/// A value of the body, computed ahead of the op. Null unless it is the same in
/// all steps.
static Value hoisted(OpsBuilder &b, linalg::GenericOp op, Value value,
                     int depth = 8) {
  if (value.getParentBlock() != op.getBody())
    return value;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    OpOperand *use = op.getMatchingOpOperand(argument);
    if (!op.isDpsInput(use) ||
        llvm::any_of(op.getShape(use), [](int64_t size) { return size != 1; }))
      return {};
    return op.isScalar(use)
               ? use->get()
               : tensor::ExtractOp::create(
                     b, use->get(), Values(op.getRank(use), Index(0).build(b)));
  }
  Operation *step = value.getDefiningOp();
  if (depth == 0 || !isa<arith::ArithDialect>(step->getDialect()))
    return {};
  IRMapping outside;
  for (Value operand : step->getOperands()) {
    outside.map(operand, hoisted(b, op, operand, depth - 1));
    if (!outside.lookup(operand))
      return {};
  }
  b.clone(*step, outside);
  return outside.lookup(value);
}

/// A gather of one position reads a slice. ref-prevent-traps has kept that
/// position within its axis, if the op has any steps.
static void sliceGathered(linalg::GenericOp op) {
  if (op.getBody()->getOps<tensor::ExtractOp>().empty() ||
      llvm::any_of(op.getStaticLoopRanges(),
                   [](int64_t size) { return size <= 0; }))
    return;
  OpsBuilder b(op.getLoc(), op);
  for (auto gather : op.getBody()->getOps<tensor::ExtractOp>()) {
    for (auto [axis, index] : llvm::enumerate(gather.getIndicesMutable())) {
      Value source = gather.getTensor();
      int64_t size = typeOf(source).getDimSize(axis);
      if (size == 0 || size == 1 || !source.hasOneUse() ||
          !source.getDefiningOp() || tiesOf(source.getDefiningOp()).empty())
        continue;
      if (Value offset = hoisted(b, op, index.get());
          offset && !getConstantIntValue(offset)) {
        gather.getTensorMutable().set(cut(
            b, source, axis,
            {getAsOpFoldResult(offset), b.getIndexAttr(1), b.getIndexAttr(1)}));
        index.set(Index(0).build(b));
      }
    }
  }
}

static bool pushSlices(Block &block) {
  bool hasChanged = false;
  for (Operation *op = block.getTerminator()->getPrevNode(); op;) {
    if (isOpTriviallyDead(op)) {
      std::exchange(op, op->getPrevNode())->erase();
      continue;
    }
    if (llvm::any_of(op->getUsers(), llvm::IsaPred<tensor::ExtractSliceOp>)) {
      for (const Tie &tie : tiesOf(op)) {
        std::optional<Range> part = partRead(tie);
        if (!part || !fitsOperands(tie, *part))
          continue;
        Values open = decomposeMixedValues({part->offset, part->size}).second;
        if ((tie.cutsWeights && !open.empty()) || !moveAhead(open, op))
          continue;
        narrow(op, tie, *part);
        hasChanged = true;
      }
    }
    if (auto loops = dyn_cast<linalg::GenericOp>(op))
      sliceGathered(loops);
    op = op->getPrevNode();
  }
  return hasChanged;
}

namespace {

struct PushSlices : ref::impl::PushSlicesPassBase<PushSlices> {
  void runOnOperation() final {
    bool hasChanged = false;
    getOperation().walk([&](Block *block) {
      // A slice may pass the check of its bounds only where that will go first.
      if (checksFirst(*block))
        hasChanged |= pushSlices(*block);
    });
    if (hasChanged)
      traceSizes(getOperation());
  }
};

} // namespace

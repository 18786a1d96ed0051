#include "IR/Masks.h"

#include "IR/Product.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <cfloat>

using namespace mlir;
using namespace mlir::ref;

constexpr double kHidingScore = -FLT_MAX / 2;

bool ref::isHidingConstant(Value value) {
  FloatAttr number;
  return matchPattern(value, m_Constant(&number)) &&
         number.getValueAsDouble() <= kHidingScore;
}

/// Through any views, of tensors or of buffers.
static Operation *writerOf(OpOperand &input) {
  Value whole = input.get();
  while (isa_and_present<ViewLikeOpInterface, tensor::CastOp,
                         tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::ExtractSliceOp>(whole.getDefiningOp()))
    whole = whole.getDefiningOp()->getOperand(0);
  if (!isa<MemRefType>(whole.getType()))
    return whole.getDefiningOp();
  Operation *reader = input.getOwner(), *last = nullptr;
  for (OpOperand &use : whole.getUses())
    if (auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
        op && op.isDpsInit(&use) && op->getBlock() == reader->getBlock() &&
        op->isBeforeInBlock(reader) && (!last || last->isBeforeInBlock(op)))
      last = op;
  return last;
}

static bool givesScores(Operation *op) {
  auto product = dyn_cast_if_present<ProductOp>(op);
  return product && !Product(product).hasWeights();
}

/// Of the steps that may hide a score, whether or not that can be followed.
static SmallVector<OpOperand *> decidersOf(linalg::LinalgOp op) {
  DenseSet<Value> scores;
  if (givesScores(op))
    scores.insert(Product(cast<ProductOp>(op)).sum);
  else if (!isa<ProductOp>(op))
    for (OpOperand *input : op.getDpsInputOperands())
      if (Operation *writer = writerOf(*input);
          givesScores(writer) &&
          decidersOf(cast<linalg::LinalgOp>(writer)).empty())
        scores.insert(op.getMatchingBlockArgument(input));
  SmallVector<OpOperand *> deciders;
  auto mayHide = [&](Value value) {
    return !scores.contains(value) &&
           (isHidingConstant(value) || !matchPattern(value, m_Constant()));
  };
  for (Operation &step : *op.getBlock()) {
    if (llvm::none_of(step.getOperands(),
                      [&](Value value) { return scores.contains(value); }))
      continue;
    scores.insert_range(step.getResults());
    if (isa<arith::SelectOp>(step) &&
        llvm::any_of(step.getOperands().drop_front(), mayHide))
      deciders.push_back(&step.getOpOperand(0));
    else if (isa<arith::AddFOp>(step))
      for (OpOperand &term : step.getOpOperands())
        if (mayHide(term.get()))
          deciders.push_back(&term);
  }
  return deciders;
}

static OpOperand &subjectOf(OpOperand &decider) {
  Operation *step = decider.getOwner();
  if (auto select = dyn_cast<arith::SelectOp>(step))
    return step->getOpOperand(isHidingConstant(select.getTrueValue()) ? 2 : 1);
  return step->getOpOperand(1 - decider.getOperandNumber());
}

std::optional<Mask> Mask::ofScores(linalg::LinalgOp op) {
  SmallVector<OpOperand *> deciders = decidersOf(op);
  return deciders.empty() ? std::nullopt : of(deciders);
}

std::optional<Mask> Mask::of(ArrayRef<OpOperand *> deciders) {
  Mask mask{cast<linalg::LinalgOp>(deciders[0]->getOwner()->getParentOp()), {}};
  mask.loops.resize(mask.op.getNumLoops());
  SetVector<Value> used;
  for (OpOperand *decider : deciders) {
    auto select = dyn_cast<arith::SelectOp>(decider->getOwner());
    if ((select ? isHidingConstant(select.getTrueValue()) ==
                      isHidingConstant(select.getFalseValue())
                : !decider->get().getType().isF32()) ||
        (!used.empty() && (subjectOf(*decider).get() != mask.outcome() ||
                           !mask.outcome().hasOneUse())))
      return std::nullopt;
    mask.deciders.push_back(decider);
    used.insert(decider->get());
  }
  for (size_t next = 0; next < used.size(); ++next) {
    Value value = used[next];
    if (value.getParentBlock() != mask.op.getBlock())
      continue;
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      OpOperand *input = mask.op.getMatchingOpOperand(argument);
      AffineMap map = mask.op.getMatchingIndexingMap(input);
      if (!mask.op.isDpsInput(input) || !picksLoops(map))
        return std::nullopt;
      mask.inputs.push_back(input);
      mask.loops |= ~getUnusedDimsBitVector(map);
      continue;
    }
    Operation *source = value.getDefiningOp();
    if (auto index = dyn_cast<linalg::IndexOp>(source))
      mask.loops.set(index.getDim());
    else if (!isa<arith::ArithDialect>(source->getDialect()))
      return std::nullopt;
    mask.steps.push_back(source);
    used.insert_range(source->getOperands());
  }
  llvm::sort(mask.steps,
             [](Operation *x, Operation *y) { return x->isBeforeInBlock(y); });
  return mask;
}

OpOperand &Mask::subject() const { return subjectOf(*deciders[0]); }

SmallVector<Indexed> Mask::inputsOn(AffineMap renamed) const {
  return llvm::map_to_vector(inputs, [&](OpOperand *input) {
    return Indexed{input->get(),
                   op.getMatchingIndexingMap(input).compose(renamed)};
  });
}

/// `decided` is a copy of the step's decider.
static Value keepsAt(OpsBuilder &b, Operation *step, Value decided) {
  if (auto select = dyn_cast<arith::SelectOp>(step))
    return b.createOrFold<arith::XOrIOp>(
        decided, integerConstant(b, b.getI1Type(),
                                 isHidingConstant(select.getTrueValue())));
  bool adds = isa<arith::AddFOp>(step);
  return arith::CmpFOp::create(
      b, adds ? arith::CmpFPredicate::UGT : arith::CmpFPredicate::UNE, decided,
      floatConstant(b, decided.getType(), adds ? kHidingScore : 0));
}

Value Mask::keeps(OpsBuilder &b, AffineMap renamed, ValueRange elements) const {
  IRMapping copies;
  for (auto [input, element] : llvm::zip(inputs, elements))
    copies.map(op.getMatchingBlockArgument(input), element);
  for (Operation *step : steps)
    if (auto index = dyn_cast<linalg::IndexOp>(b.clone(*step, copies)))
      index.setDim(renamed.getDimPosition(index.getDim()));
  Value all;
  for (OpOperand *decider : deciders) {
    Value own =
        keepsAt(b, decider->getOwner(), copies.lookupOrDefault(decider->get()));
    all = all ? arith::AndIOp::create(b, all, own) : own;
  }
  return all;
}

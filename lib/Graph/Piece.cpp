#include "Graph/Piece.h"

#include "Graph/PreventTraps.h"
#include "IR/Loops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::ref;

Piece::Piece(linalg::GenericOp op, Value value)
    : op(op), value(value), loops(op.getNumLoops()) {
  addSteps();
  // The input with the most axes decides their order.
  llvm::sort(inputs, [&](OpOperand *x, OpOperand *y) {
    return std::pair(op.getRank(y), x->getOperandNumber()) <
           std::pair(op.getRank(x), y->getOperandNumber());
  });
  SetVector<AffineExpr> counted = std::exchange(axes, {});
  for (OpOperand *input : inputs)
    for (AffineExpr index : op.getMatchingIndexingMap(input).getResults())
      addAxis(index);
  axes.insert_range(counted);
  if (!slides() || windowsAgree())
    return;
  // Then it is a copy of all the windows.
  axes.clear();
  for (unsigned loop : loops.set_bits())
    axes.insert(getAffineDimExpr(loop, op.getContext()));
}

void Piece::addSteps() {
  SmallPtrSet<Operation *, 8> needed{value.getDefiningOp()};
  addInput(value);
  for (Operation &step : llvm::reverse(*op.getBody())) {
    if (!needed.contains(&step))
      continue;
    steps.push_back(&step);
    step.walk([&](Operation *inner) {
      isPlain &= !isa<tensor::ExtractOp>(inner) ||
                 !llvm::is_contained(op.getStaticLoopRanges(), 0);
      for (Value operand : inner->getOperands()) {
        needed.insert(operand.getDefiningOp());
        addInput(operand);
      }
      if (auto index = dyn_cast<linalg::IndexOp>(inner))
        addAxis(getAffineDimExpr(index.getDim(), op.getContext()));
    });
  }
  std::reverse(steps.begin(), steps.end());
  // Backwards, the innermost came first.
  axes = SetVector<AffineExpr>(llvm::from_range, llvm::reverse(axes));
}

void Piece::addInput(Value used) {
  auto element = dyn_cast<BlockArgument>(used);
  if (!element || element.getOwner() != op.getBody())
    return;
  OpOperand *input = op.getMatchingOpOperand(element);
  isPlain &= op.isDpsInput(input);
  if (!llvm::is_contained(inputs, input))
    inputs.push_back(input);
}

void Piece::addAxis(AffineExpr index) {
  if (!isa<AffineConstantExpr>(index))
    axes.insert(index);
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (index.isFunctionOfDim(loop))
      loops.set(loop);
}

bool Piece::isSummed(AffineExpr axis) {
  auto loop = dyn_cast<AffineDimExpr>(axis);
  return loop && op.getIteratorTypesArray()[loop.getPosition()] ==
                     utils::IteratorType::reduction;
}

std::pair<Value, int64_t> Piece::inputAlong(AffineExpr axis) {
  for (OpOperand *input : inputs)
    for (auto [position, index] :
         llvm::enumerate(op.getMatchingIndexingMap(input).getResults()))
      if (index == axis)
        return {input->get(), position};
  return {};
}

/// Each axis of an image must have one size.
bool Piece::windowsAgree() {
  DenseMap<AffineExpr, int64_t> sizes;
  for (OpOperand *input : inputs)
    for (auto [index, size] : llvm::zip(
             op.getMatchingIndexingMap(input).getResults(), op.getShape(input)))
      if (auto [known, isNew] = sizes.try_emplace(index, size);
          !isNew && isa<AffineBinaryOpExpr>(index) &&
          (known->second != size || ShapedType::isDynamic(size)))
        return false;
  return llvm::all_of(axes,
                      [&](AffineExpr axis) { return sizes.contains(axis); });
}

bool Piece::isFixedInSum() {
  return isPlain && llvm::none_of(loops.set_bits(), [&](unsigned loop) {
           return isSummed(getAffineDimExpr(loop, op.getContext()));
         });
}

bool Piece::slides() const {
  return !llvm::all_of(axes, llvm::IsaPred<AffineDimExpr>);
}

bool Piece::canBeSummed() {
  SmallVector<unsigned> depths;
  op.getReductionDims(depths);
  return isPlain && !slides() && llvm::all_of(depths, [&](unsigned loop) {
           return inputAlong(getAffineDimExpr(loop, op.getContext())).first;
         });
}

Indexed Piece::build(OpsBuilder &b, bool sums) {
  DenseMap<AffineExpr, AffineExpr> renamed;
  SmallVector<OpFoldResult> ranges = sizesOfLoops(b, op), shape;
  SmallVector<AffineExpr> kept, read;
  for (auto [position, axis] : llvm::enumerate(axes)) {
    renamed[axis] = b.getAffineDimExpr(position);
    if (sums && isSummed(axis))
      continue;
    auto [input, own] = inputAlong(axis);
    shape.push_back(input ? tensor::getMixedSize(b, b.getLoc(), input, own)
                          : ranges[cast<AffineDimExpr>(axis).getPosition()]);
    kept.push_back(renamed[axis]);
    read.push_back(axis);
  }
  SmallVector<Indexed> operands;
  for (OpOperand *input : inputs)
    operands.push_back({input->get(), op.getMatchingIndexingMap(input).replace(
                                          renamed, axes.size(), 0)});
  auto body = [&](ValueRange in) {
    IRMapping copies;
    for (auto [input, element] : llvm::zip(inputs, in))
      copies.map(op.getMatchingBlockArgument(input), element);
    for (Operation *step : steps)
      b.clone(*step, copies)->walk([&](linalg::IndexOp index) {
        index.setDim(
            cast<AffineDimExpr>(renamed[b.getAffineDimExpr(index.getDim())])
                .getPosition());
      });
    return copies.lookupOrDefault(value);
  };
  Type type = value.getType();
  Value tensor =
      sums ? sumElements(b, shape, type,
                         AffineMap::get(axes.size(), 0, kept, b.getContext()),
                         operands, body)
           : mapElements(b, shape, type, operands, body);
  // A read was checked only for calls in which all the loops run.
  if (ShapedType::isDynamicShape(op.getStaticLoopRanges()))
    guardReads(tensor.getDefiningOp());
  return {tensor, AffineMap::get(op.getNumLoops(), 0, read, b.getContext())};
}

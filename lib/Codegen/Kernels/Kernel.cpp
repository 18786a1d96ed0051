#include "Codegen/Kernels/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::ref {

Index Operand::at(const Position &position) const {
  Index total = offset;
  for (auto [index, stride] : llvm::zip_equal(position, strides))
    total = total + index * stride;
  return total;
}

/// Adds `scale` times an index expression. Floor divisions and remainders occur
/// only in packed operands, whose layout the product generator knows.
static void addLinear(Operand &operand, AffineExpr index, const Index &scale) {
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    Index &stride = operand.strides[loop.getPosition()];
    stride = stride + scale;
  } else if (auto constant = dyn_cast<AffineConstantExpr>(index)) {
    operand.offset = operand.offset + scale * constant.getValue();
  } else if (index.getKind() == AffineExprKind::Add) {
    addLinear(operand, cast<AffineBinaryOpExpr>(index).getLHS(), scale);
    addLinear(operand, cast<AffineBinaryOpExpr>(index).getRHS(), scale);
  } else if (index.getKind() == AffineExprKind::Mul) {
    auto product = cast<AffineBinaryOpExpr>(index);
    addLinear(operand, product.getLHS(),
              scale * cast<AffineConstantExpr>(product.getRHS()).getValue());
  }
}

Kernel::Kernel(OpsBuilder &b, linalg::LinalgOp op) : b(b), op(op) {
  for (auto [range, known] : llvm::zip_equal(op.createLoopRanges(b, b.getLoc()),
                                             op.getStaticLoopRanges()))
    sizes.push_back(ShapedType::isStatic(known) ? known : Index(b, range.size));

  for (OpOperand &use : op->getOpOperands()) {
    if (!isa<MemRefType>(use.get().getType()) ||
        use.get().getDefiningOp<memref::AllocOp>())
      continue;
    Buffer buffer(b, use.get(), ProductSchedule::of(op).maskEdges == true);
    Operand operand{buffer, buffer.offset, Position(sizes.size())};
    for (auto [index, stride] : llvm::zip_equal(
             op.getMatchingIndexingMap(&use).getResults(), buffer.strides))
      addLinear(operand, index, stride);
    operands.emplace(use.getOperandNumber(), std::move(operand));
  }

  auto function = op->getParentOfType<func::FuncOp>();
  for (BlockArgument argument : function.getArguments()) {
    if (function.getArgAttr(argument.getArgNumber(), kPartAttr))
      share.part = Index(b, argument);
    if (function.getArgAttr(argument.getArgNumber(), kPartsAttr))
      share.parts = Index(b, argument);
    if (function.getArgAttr(argument.getArgNumber(), kScratchAttr))
      scratch = argument;
    if (function.getArgAttr(argument.getArgNumber(), kWaitingAttr))
      waiting = argument;
  }
}

Index Kernel::sizeOf(ArrayRef<unsigned> loops) const {
  Index total = 1;
  for (unsigned loop : loops)
    total = total * sizes[loop];
  return total;
}

const Operand *Kernel::operand(OpOperand *use) const {
  auto found = operands.find(use->getOperandNumber());
  return found == operands.end() ? nullptr : &found->second;
}

Value Kernel::initialValue(OpOperand *output) const {
  for (Operation *user : output->get().getUsers())
    if (auto fill = dyn_cast<linalg::FillOp>(user); fill && fill != op)
      return fill.value();
  return {};
}

Index ProductKernel::offsetOfTap(const Operand &operand,
                                 const Index &tap) const {
  Index offset;
  SmallVector<Index> counts = llvm::map_to_vector(
      product.tapLoops(), [&](unsigned loop) { return sizeOf(loop); });
  for (auto [index, stride] :
       llvm::zip(delinearize(tap, counts), operand.strides))
    offset = offset + index * stride;
  return offset;
}

Value Lanes::yielded(unsigned result) {
  return vector(op.getBlock()->getTerminator()->getOperand(result));
}

void Lanes::store(unsigned result, Value value) {
  if (const Operand *output = kernel.operand(op.getDpsInitOperand(result)))
    output->buffer.store(output->buffer.encode(value), output->at(position),
                         strideOf(*output), extent);
}

void Lanes::moveTo(unsigned other, const Index &step) {
  position[other] = step;
  SetVector<Value> stale;
  for (OpOperand *use : op.getOpOperandsMatchingBBargs())
    if (op.getMatchingIndexingMap(use).isFunctionOfDim(other))
      stale.insert(op.getMatchingBlockArgument(use));
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    if (index.getDim() == other)
      stale.insert(index);
  for (size_t next = 0; next < stale.size(); ++next) {
    values.erase(stale[next]);
    for (Operation *user : Value(stale[next]).getUsers())
      stale.insert_range(
          op.getBlock()->findAncestorOpInBlock(*user)->getResults());
  }
}

Value Lanes::evaluate(Value inBody) {
  if (inBody.getParentBlock() != op.getBlock())
    return inBody;
  if (Value known = values.lookup(inBody))
    return known;
  auto argument = dyn_cast<BlockArgument>(inBody);
  Value value = argument ? load(op.getMatchingOpOperand(argument))
                         : compute(cast<OpResult>(inBody));
  return values[inBody] = value;
}

static Value loadLanes(const Buffer &buffer, const Index &at,
                       const Index &stride, const Extent &extent) {
  return buffer.decode(stride.is(0) ? buffer.load(at)
                                    : buffer.load(at, stride, extent));
}

Value Lanes::load(OpOperand *use) {
  if (Value initial = op.isDpsInit(use) ? kernel.initialValue(use) : Value())
    return initial;
  const Operand *operand = kernel.operand(use);
  if (!operand)
    return use->get();
  return loadLanes(operand->buffer, operand->at(position), strideOf(*operand),
                   extent);
}

/// The first lane of an index whose lanes count up by one.
std::optional<Index> Lanes::firstOfSequence(Value inBody) {
  if (inBody.getParentBlock() != op.getBlock())
    return std::nullopt;
  if (auto index = inBody.getDefiningOp<linalg::IndexOp>();
      index && index.getDim() == loop)
    return position[index.getDim()];
  if (auto add = inBody.getDefiningOp<arith::AddIOp>())
    for (auto [sequence, other] : {std::pair(add.getLhs(), add.getRhs()),
                                   std::pair(add.getRhs(), add.getLhs())})
      if (std::optional<Index> first = firstOfSequence(sequence);
          first && !isa<VectorType>(evaluate(other).getType()))
        return *first + Index(b, evaluate(other));
  return std::nullopt;
}

Value Lanes::loadIndexed(Operation *load) {
  Buffer buffer(b, load->getOperand(0));
  Index at = buffer.offset, stride = 0;
  Value scattered;
  for (auto [index, axisStride] :
       llvm::zip_equal(load->getOperands().drop_front(), buffer.strides)) {
    if (std::optional<Index> first = firstOfSequence(index)) {
      at = at + *first * axisStride;
      stride = stride + axisStride;
    } else if (Value value = evaluate(index);
               !isa<VectorType>(value.getType())) {
      at = at + Index(b, value) * axisStride;
    } else {
      value = arith::MulIOp::create(
          b, value, splat(b, axisStride.build(b), extent.width));
      scattered =
          scattered ? arith::AddIOp::create(b, scattered, value) : value;
    }
  }
  if (!scattered)
    return loadLanes(buffer, at, stride, extent);
  Value steps = laneNumbers(b, b.getIndexType(), extent.width);
  steps = b.createOrFold<arith::MulIOp>(
      steps, splat(b, stride.build(b), extent.width));
  scattered = b.createOrFold<arith::AddIOp>(scattered, steps);
  scattered =
      arith::AddIOp::create(b, scattered, splat(b, at.build(b), extent.width));
  return buffer.decode(buffer.gather(scattered, extent));
}

/// Runs a loop of the body for all lanes side by side. They are scalars in it,
/// since such a loop chases indices, and gathers are slower than loads.
static Values emitSideBySide(OpsBuilder &b, scf::ForOp loop, int64_t width,
                             function_ref<Value(Value)> vectorOf) {
  SmallVector<IRMapping> lanes(width);
  loop->walk([&](Operation *step) {
    for (Value outer : step->getOperands()) {
      if (!loop.isDefinedOutsideOfLoop(outer) || lanes[0].contains(outer))
        continue;
      Value all = vectorOf(outer);
      for (auto [lane, mapping] : llvm::enumerate(lanes))
        mapping.map(outer, isa<VectorType>(all.getType())
                               ? b.createOrFold<vector::ExtractOp>(all, lane)
                               : all);
    }
  });
  // The counter, then each lane's state.
  Values state{lanes[0].lookup(loop.getLowerBound())};
  for (IRMapping &mapping : lanes)
    for (Value initial : loop.getInitArgs())
      state.push_back(mapping.lookup(initial));
  Value end = lanes[0].lookup(loop.getUpperBound());
  auto trip = [&](OpBuilder &nested, Location, ValueRange before) {
    OpsBuilder b(loop.getLoc(), nested);
    Values after{
        arith::AddIOp::create(b, before[0], lanes[0].lookup(loop.getStep()))};
    for (IRMapping &mapping : lanes) {
      mapping.map(loop.getInductionVar(), before[0]);
      mapping.map(loop.getRegionIterArgs(), before.drop_front(after.size()));
      for (Operation &step : loop.getBody()->without_terminator())
        b.clone(step, mapping);
      for (Value next : loop.getYieldedValues())
        after.push_back(mapping.lookup(next));
    }
    // Once a trip changes no lane, as at a tree's leaves, none will.
    if (loop.getInductionVar().use_empty() &&
        llvm::all_of(loop.getResultTypes(), std::mem_fn(&Type::isIndex))) {
      Value none = arith::ConstantIndexOp::create(b, 0), changes = none;
      for (auto [x, y] : llvm::drop_begin(llvm::zip(before, after)))
        changes =
            arith::OrIOp::create(b, changes, arith::XOrIOp::create(b, x, y));
      after[0] = arith::SelectOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, changes, none),
          end, after[0]);
    }
    scf::YieldOp::create(b, after);
  };
  auto goesOn = [&](OpBuilder &nested, Location, ValueRange now) {
    OpsBuilder b(loop.getLoc(), nested);
    scf::ConditionOp::create(
        b, arith::CmpIOp::create(b, arith::CmpIPredicate::slt, now[0], end),
        now);
  };
  ValueRange last =
      scf::WhileOp::create(b, ValueRange(state).getTypes(), state, goesOn, trip)
          .getResults();
  return llvm::map_to_vector(loop.getResults(), [&](OpResult result) -> Value {
    return vector::FromElementsOp::create(
        b, VectorType::get(width, result.getType()),
        llvm::map_to_vector(llvm::seq(width), [&](int64_t lane) {
          return last[1 + lane * loop.getNumResults() +
                      result.getResultNumber()];
        }));
  });
}

Value Lanes::compute(OpResult result) {
  Operation *step = result.getOwner();
  if (auto inner = dyn_cast<scf::ForOp>(step)) {
    Values all = emitSideBySide(b, inner, extent.width,
                                [&](Value outer) { return evaluate(outer); });
    for (auto [inBody, value] : llvm::zip(inner.getResults(), all))
      define(inBody, value);
    return all[result.getResultNumber()];
  }
  if (isa<memref::LoadOp>(step))
    return loadIndexed(step);
  if (auto select = dyn_cast<arith::SelectOp>(step))
    if (auto chosen = stepChosenBy(select.getCondition());
        chosen && chosen->first != loop && position[chosen->first].known())
      return evaluate(position[chosen->first].is(chosen->second)
                          ? select.getTrueValue()
                          : select.getFalseValue());
  if (auto index = dyn_cast<linalg::IndexOp>(step)) {
    Value first = position[index.getDim()].build(b);
    if (index.getDim() != loop)
      return first;
    first = splat(b, first, extent.width);
    return arith::AddIOp::create(
        b, first, laneNumbers(b, b.getIndexType(), extent.width));
  }

  Values operands = llvm::map_to_vector(
      step->getOperands(), [&](Value operand) { return evaluate(operand); });
  return cloneOn(b, step, operands)->getResult(result.getResultNumber());
}

Operation *cloneOn(OpsBuilder &b, Operation *op, ValueRange operands) {
  Values matched(operands);
  const auto *vector = llvm::find_if(matched, [](Value operand) {
    return isa<VectorType>(operand.getType());
  });
  int64_t width = vector == matched.end() ? 0 : widthOf(*vector);
  if (width != 0)
    for (Value &operand : matched)
      operand = splat(b, operand, width);
  Operation *copy = b.clone(*op);
  copy->setOperands(matched);
  if (width != 0)
    for (Value result : copy->getResults())
      result.setType(VectorType::get(width, result.getType()));
  return copy;
}

} // namespace mlir::ref

#include "IR/Product.h"

#include "IR/Strips.h"
#include "IR/Windows.h"
#include "Support/Constants.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

#include "IR/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "IR/Product.cpp.inc"

namespace {

struct ProductBufferization
    : bufferization::DstBufferizableOpInterfaceExternalModel<
          ProductBufferization, ProductOp> {
  static bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                                     const bufferization::AnalysisState &) {
    return cast<ProductOp>(op).isDpsInput(&operand);
  }

  static LogicalResult
  bufferize(Operation *any, RewriterBase &rewriter,
            const bufferization::BufferizationOptions &options,
            bufferization::BufferizationState &state) {
    auto op = cast<ProductOp>(any);
    SmallVector<Value> operands(op->getOperands());
    for (Value &operand : operands) {
      if (!isa<TensorType>(operand.getType()))
        continue;
      FailureOr<Value> buffer =
          bufferization::getBuffer(rewriter, operand, options, state);
      if (failed(buffer))
        return failure();
      operand = *buffer;
    }
    rewriter.setInsertionPoint(op);
    auto onBuffers = ProductOp::create(rewriter, op.getLoc(), TypeRange(),
                                       operands, op->getAttrs());
    onBuffers.getRegion().takeBody(op.getRegion());
    bufferization::replaceOpWithBufferizedValues(rewriter, op,
                                                 onBuffers.getOutputs());
    return success();
  }
};

} // namespace

void GraphDialect::initialize() {
  addOperations<ProductOp, SumOp, WindowsOp>();
  attachWindowsBufferization(*getContext());
  ProductOp::attachInterface<ProductBufferization>(*getContext());
}

SmallVector<utils::IteratorType> ProductOp::getIteratorTypesArray() {
  SmallVector<utils::IteratorType> iterators(
      cast<AffineMapAttr>(getIndexingMaps()[0]).getValue().getNumDims(),
      utils::IteratorType::parallel);
  std::fill_n(iterators.begin(), std::min<size_t>(getTaps(), iterators.size()),
              utils::IteratorType::reduction);
  iterators.back() = utils::IteratorType::reduction;
  return iterators;
}

void ProductOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getOperation()->getOpOperands()) {
    if (!isa<MemRefType>(operand.get().getType()))
      continue;
    if (isDpsInput(&operand))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
    else
      effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

LogicalResult ProductOp::verifyRegions() {
  auto sums = getBody()->getOps<SumOp>();
  if (getNumLoops() < 3 + uint64_t{getTaps()} || !llvm::hasSingleElement(sums))
    return emitOpError("needs three loops or more, and one sum");
  SumOp sum = *sums.begin();
  for (Value operand : sum->getOperands())
    if (operand != sum.getRepack() && operand != sum.getAllRows() &&
        !llvm::is_contained(getRegionInputArgs(), operand))
      return emitOpError("needs a sum of its own inputs");
  return success();
}

Type Product::Factor::elementType() const {
  return getElementTypeOrSelf(operand->get());
}

AffineMap Product::Factor::map() const {
  return cast<ProductOp>(operand->getOwner()).getMatchingIndexingMap(operand);
}

unsigned Product::Factor::axisOf(unsigned loop) const {
  return *map().getResultPosition(getAffineDimExpr(loop, map().getContext()));
}

Product::Product(ProductOp op)
    : op(op), sum(*op.getBody()->getOps<SumOp>().begin()),
      m(op.getNumLoops() - 3), n(m + 1), k(m + 2) {
  auto operandOf = [&](Value argument) {
    return argument ? op.getMatchingOpOperand(cast<BlockArgument>(argument))
                    : nullptr;
  };
  lhs = {operandOf(sum.getLhs()), operandOf(sum.getLhsZero()),
         !sum.getLhsUnsigned(), operandOf(sum.getLhsScale()),
         operandOf(sum.getLhsSum())};
  rhs = {operandOf(sum.getRhs()), operandOf(sum.getRhsZero()),
         !sum.getRhsUnsigned()};
  isRead = operandOf(sum.getIsRead());
}

Type Product::laneType() const {
  return (sum.getType().isInteger(64) && rhs.elementType().isInteger(8)) ||
                 (blockSize() != 0 && lhs.elementType().isInteger())
             ? IntegerType::get(sum.getContext(), 32)
             : sum.getType();
}

std::pair<SmallVector<LoopGroup>, SmallVector<LoopGroup>>
Product::batchAndRows() const {
  // A longer line fills its tiles, and pays for a pass over the weights.
  constexpr int64_t kLongLine = 32;
  SmallVector<LoopGroup> batch = groupLoops(op, n), rows;
  llvm::erase_if(
      batch, [&](const LoopGroup &group) { return group[0] < op.getTaps(); });
  // A tensor has no strides to show that its lines lie apart.
  if (lhs.operand->get().getDefiningOp<WindowsOp>() && !batch.empty() &&
      batch.back().size() > 1)
    batch.push_back({batch.back().pop_back_val()});

  while (!batch.empty() && !rhs.map().isFunctionOfDim(batch.back().back())) {
    rows.insert(rows.begin(), batch.pop_back_val());
    if (isDepthwise() || staticSizeOf(op, rows.back()) >= kLongLine)
      break;
  }
  return {batch, rows};
}

SmallVector<unsigned> Product::rowLoops() const {
  return llvm::filter_to_vector(llvm::seq(n), [&](unsigned loop) {
    return !rhs.map().isFunctionOfDim(loop);
  });
}

BlockFormat Product::format() const {
  if (const BlockFormat *stored = storedFormat(sum.getFormat().value_or("")))
    return *stored;
  BlockFormat format;
  format.bits = sum.getNibbles() ? 4 : 8;
  format.codes = {blockSize(), {}, int64_t{1} << (format.bits - 1)};
  format.scale.count = sum.getHalfScales() ? 2 : 4;
  format.zero.count = static_cast<int64_t>(sum.getZeroBytes().value_or(0));
  return format;
}

Strips Product::strips(const ProductSchedule &schedule) const {
  Strips strips{packedFormat(format(), *schedule.dot), 0, 0,
                schedule.columnsPerVector(), schedule.streams.value_or(1)};
  ArrayRef<int64_t> shape = op.getShape(rhs.operand);
  if (op.getPacked()) {
    strips.count = shape[0];
    strips.blocks = shape[1] / strips.blockBytes();
  } else {
    strips.count = llvm::divideCeilSigned(shape[rhs.axisOf(n)],
                                          strips.columns * strips.streams) *
                   strips.streams;
    strips.blocks = shape[rhs.axisOf(k)] / blockSize();
  }
  return strips;
}

int64_t Product::formulas() const {
  return llvm::count_if(*op.getBody(), [](Operation &step) {
    return isa<math::MathDialect>(step.getDialect());
  });
}

bool Product::hasWeights() const {
  return op.getPacked() || ConstantBytes::of(rhs.operand->get());
}

ProductOp ref::createProduct(OpsBuilder &b, const NewFactor &lhs,
                             const NewFactor &rhs, Type sumType,
                             ArrayRef<OpFoldResult> shape, AffineMap resultMap,
                             unsigned taps) {
  auto body = std::make_unique<Block>();
  SmallVector<Value> inputs, elements;
  SmallVector<AffineMap> maps;
  for (Indexed input :
       {lhs.operand, rhs.operand, lhs.zero, rhs.zero, lhs.scale, lhs.sum}) {
    Value &element = elements.emplace_back();
    if (!input.value)
      continue;
    inputs.push_back(input.value);
    maps.push_back(input.map);
    element = body->addArgument(getElementTypeOrSelf(input.value), b.getLoc());
  }
  maps.push_back(resultMap);
  body->addArgument(sumType, b.getLoc());
  Value empty = tensor::EmptyOp::create(b, shape, sumType);
  auto op =
      ProductOp::create(b, empty.getType(), inputs, empty,
                        b.getAffineMapArrayAttr(maps), /*packed=*/false, taps);
  op.getRegion().push_back(body.release());
  auto inBody = OpsBuilder::atBlockEnd(b.getLoc(), op.getBody());
  Value sum = SumOp::create(
      inBody, sumType, elements[0], elements[1], elements[2], elements[3],
      Value(), Value(), elements[4], elements[5], Value(), !lhs.isSigned,
      !rhs.isSigned, IntegerAttr(), false, false, IntegerAttr(), StringAttr(),
      false, ElementsAttr(), ElementsAttr(), ElementsAttr(), IntegerAttr(),
      DenseI64ArrayAttr());
  linalg::YieldOp::create(inBody, sum);
  return op;
}

#include "Support/Product.h"

#include "Dialect/Schedule.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

Type Product::Factor::elementType() const {
  return getElementTypeOrSelf(operand->get());
}

/// The input of `op` that a value in its body stands for, or null.
static OpOperand *inputOf(linalg::GenericOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() != op.getBody() ||
      argument.getArgNumber() >= op.getNumDpsInputs())
    return nullptr;
  return op.getMatchingOpOperand(argument);
}

static Product::Factor matchFactor(linalg::GenericOp op, Value value) {
  Product::Factor factor;
  factor.widened = value;
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::SubIOp, arith::SubFOp>(step)) {
    factor.zero = inputOf(op, step->getOperand(1));
    if (!factor.zero)
      return {};
    value = step->getOperand(0);
  }
  if (Operation *step = value.getDefiningOp();
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(step)) {
    factor.isSigned = !isa<arith::ExtUIOp, arith::UIToFPOp>(step);
    value = step->getOperand(0);
  }
  factor.operand = inputOf(op, value);
  return factor;
}

static bool hasKernelTypes(const Product &product) {
  auto isFloat = [](Type type) {
    return type.isF32() || type.isF16() || type.isBF16();
  };
  auto isNarrow = [](const Product::Factor &factor) {
    return factor.elementType().isInteger(8) ||
           (factor.elementType().isInteger(16) && factor.isSigned);
  };
  Type sum = product.sum.getType();
  if (sum.isF32())
    return isFloat(product.lhs.elementType()) && !product.lhs.zero &&
           (isFloat(product.rhs.elementType()) ? !product.rhs.zero
                                               : isNarrow(product.rhs));
  auto isPlain = [&](const Product::Factor &factor) {
    return factor.elementType() == sum && !factor.zero;
  };
  bool isInteger = sum.isInteger(32) || sum.isInteger(64);
  if (isPlain(product.lhs) && isPlain(product.rhs))
    return isInteger || sum.isF64();
  return isInteger && isNarrow(product.lhs) && isNarrow(product.rhs);
}

static bool hasKernelMaps(Product product) {
  linalg::GenericOp op = product.op;
  AffineMap lhs = op.getMatchingIndexingMap(product.lhs.operand);
  AffineMap rhs = op.getMatchingIndexingMap(product.rhs.operand);
  AffineMap sums = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  auto isConstantAlong = [&](OpOperand *zero, AffineMap allowed) {
    if (!zero)
      return true;
    AffineMap map = op.getMatchingIndexingMap(zero);
    // Once in buffers, the constants have been checked already.
    return (map.getNumResults() == 0 || map == allowed) &&
           (!op.hasPureTensorSemantics() ||
            zero->get().getDefiningOp<arith::ConstantOp>());
  };
  AffineMap alongN = AffineMap::get(
      op.getNumLoops(), 0, getAffineDimExpr(product.n, op.getContext()));
  return lhs.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         (op->hasAttr(kPackedAttr) ||
          rhs.isProjectedPermutation(/*allowZeroInResults=*/true)) &&
         sums.isProjectedPermutation() && sums.getNumResults() == product.k &&
         !sums.isFunctionOfDim(product.k) && lhs.isFunctionOfDim(product.m) &&
         lhs.isFunctionOfDim(product.k) && rhs.isFunctionOfDim(product.n) &&
         rhs.isFunctionOfDim(product.k) && !lhs.isFunctionOfDim(product.n) &&
         !rhs.isFunctionOfDim(product.m) &&
         isConstantAlong(product.lhs.zero, {}) &&
         isConstantAlong(product.rhs.zero, alongN);
}

std::optional<Product> Product::match(Operation *candidate) {
  auto op = dyn_cast_if_present<linalg::GenericOp>(candidate);
  if (!op || op.getNumLoops() < 3 || op.getNumReductionLoops() != 1 ||
      op.getIteratorTypesArray().back() != utils::IteratorType::reduction)
    return std::nullopt;
  // Only fusion, which follows scheduling, makes further results an epilogue.
  if (op.getNumDpsInits() != 1 && !Schedule::of(op).dot)
    return std::nullopt;
  Product product;
  product.op = op;
  product.k = op.getNumLoops() - 1;
  product.n = product.k - 1;
  product.m = product.n - 1;
  product.sum = op.getBody()->getTerminator()->getOperand(0);

  Operation *add = product.sum.getDefiningOp();
  Value before = op.getRegionOutputArgs().front();
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(add) ||
      !llvm::is_contained(add->getOperands(), before) || !before.hasOneUse())
    return std::nullopt;
  Operation *multiply =
      add->getOperand(add->getOperand(0) == before ? 1 : 0).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(multiply))
    return std::nullopt;
  product.lhs = matchFactor(op, multiply->getOperand(0));
  product.rhs = matchFactor(op, multiply->getOperand(1));
  if (!product.lhs.operand || !product.rhs.operand)
    return std::nullopt;
  if (op.getMatchingIndexingMap(product.lhs.operand).isFunctionOfDim(product.n))
    std::swap(product.lhs, product.rhs);
  if (!hasKernelTypes(product) || !hasKernelMaps(product))
    return std::nullopt;
  return product;
}

Type Product::laneType() const {
  return sum.getType().isInteger(64) && rhs.elementType().isInteger(8)
             ? IntegerType::get(sum.getContext(), 32)
             : sum.getType();
}

std::pair<SmallVector<LoopGroup>, LoopGroup> Product::batchAndRows() const {
  linalg::GenericOp generic = op;
  SmallVector<LoopGroup> batch = groupLoops(generic, n);
  LoopGroup rows;
  if (!batch.empty() && !generic.getMatchingIndexingMap(rhs.operand)
                             .isFunctionOfDim(batch.back().back()))
    rows = batch.pop_back_val();
  return {batch, rows};
}

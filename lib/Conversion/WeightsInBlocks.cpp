#include "Conversion/WeightsInBlocks.h"

#include "Dialect/ElementTypes.h"
#include "Dialect/ShapeRules.h"
#include "IR/Blocks.h"
#include "Support/Constants.h"
#include "Support/Retype.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::ref;
using BlocksType = quant::UniformQuantizedSubChannelType;

static bool isInBlocks(Type type) {
  return isa<BlocksType>(getElementTypeOrSelf(type));
}

static Value asBytes(OpsBuilder &b, TypedAttr data) {
  auto type = cast<RankedTensorType>(data.getType());
  return arith::ConstantOp::create(b, retyped(data, type.clone(b.getI8Type())));
}

/// Nothing but these casts may read an i4, so it can become a byte unnoticed.
static LogicalResult widenStorage(quant::StorageCastOp op) {
  Value input = op.getInput();
  if (getElementTypeOrSelf(input).isInteger(8))
    return success();
  OpsBuilder b(op.getLoc(), op);
  if (auto constant = input.getDefiningOp<arith::ConstantOp>();
      constant &&
      isa<DenseElementsAttr, DenseResourceElementsAttr>(constant.getValue())) {
    op.getInputMutable().set(asBytes(b, constant.getValue()));
    if (constant.use_empty())
      constant.erase();
    return success();
  }
  auto function =
      dyn_cast<FunctionOpInterface>(input.getParentBlock()->getParentOp());
  if (!isa<BlockArgument>(input) || !function ||
      !SymbolTable::symbolKnownUseEmpty(function, function->getParentOp()) ||
      !llvm::all_of(input.getUsers(), [](Operation *user) {
        return isa<quant::StorageCastOp>(user) &&
               isInBlocks(user->getResultTypes()[0]);
      }))
    return op.emitOpError(
        "needs a constant, or an entry's argument that nothing else reads");
  input.setType(withElements(input.getType(), b.getI8Type()));
  function.setType(function.cloneTypeWith(function.front().getArgumentTypes(),
                                          function.getResultTypes()));
  return success();
}

static LogicalResult lowerReader(OpOperand &use) {
  Operation *op = use.getOwner();
  bool isCast = isa<quant::DequantizeCastOp>(op);
  if (isa<CallOpInterface>(op))
    return success();
  if (!isCast && !isa<BatchMatmulOp, FullyConnectedOp>(op))
    return op->emitOpError(
        "cannot take weights in blocks; only products and quant.dcast do");
  std::optional<int64_t> depthAxis;
  if (auto layer = dyn_cast<FullyConnectedOp>(op))
    depthAxis = layer.getTransposeWeights() ? 1 : 0;
  if (auto product = dyn_cast<BatchMatmulOp>(op))
    depthAxis = rowAxis(product.getRhs().getType().getRank(),
                        product.getChannelsLast()) +
                (product.getTransposeRhs() ? 1 : 0);
  FailureOr<int64_t> axis = verifyBlocks(op, use.get().getType(), depthAxis);
  if (failed(axis))
    return failure();

  OpsBuilder b(op->getLoc(), op);
  auto type = cast<BlocksType>(getElementTypeOrSelf(use.get()));
  Blocks blocks{
      quant::StorageCastOp::create(
          b, withElements(use.get().getType(), b.getI8Type()), use.get()),
      arith::ConstantOp::create(b, type.getScales()),
      {},
      *axis,
      type.getStorageType().isInteger(4)};
  if (llvm::any_of(type.getZeroPoints().getRawData(),
                   [](char zero) { return zero != 0; }))
    blocks.zeros = asBytes(b, type.getZeroPoints());
  Value real = realValuesOf(b, blocks);
  if (!isCast) {
    use.set(real);
    return success();
  }
  op->replaceAllUsesWith(ValueRange(real));
  op->erase();
  return success();
}

LogicalResult ref::lowerBlocks(Operation *root) {
  SmallVector<OpOperand *> uses;
  SmallVector<quant::StorageCastOp> casts;
  bool hasAny = false;
  root->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (isInBlocks(use.get().getType()))
        uses.push_back(&use);
    if (auto cast = dyn_cast<quant::StorageCastOp>(op);
        cast && isInBlocks(cast.getType()))
      casts.push_back(cast);
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      hasAny |= llvm::any_of(function.getArgumentTypes(), isInBlocks);
  });
  if (!hasAny && uses.empty() && casts.empty())
    return success();
  if (!llvm::all_of(
          uses, [](OpOperand *use) { return succeeded(lowerReader(*use)); }) ||
      !llvm::all_of(casts,
                    [](auto cast) { return succeeded(widenStorage(cast)); }))
    return failure();
  retypeElements(root, [](Type type) {
    return isa<BlocksType>(type) ? IntegerType::get(type.getContext(), 8)
                                 : type;
  });
  return success();
}

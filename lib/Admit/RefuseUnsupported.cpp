// Refuses by name each op and type that the later stages cannot compile.

#include "Admit/Advice.h"
#include "Admit/Passes.h"
#include "RefOps/Dialect/RefOps.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_REFUSEUNSUPPORTEDPASS
#include "Admit/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static bool isSupported(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    return !tensor.getEncoding() && isSupported(tensor.getElementType());
  if (isa<quant::UniformQuantizedType, quant::UniformQuantizedPerAxisType>(
          type))
    return isSupported(cast<quant::QuantizedType>(type).getStorageType());
  if (type.isInteger())
    return llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                              type.getIntOrFloatBitWidth());
  return isa<IndexType, Float16Type, BFloat16Type, Float32Type, Float64Type>(
      type);
}

static bool isSupported(Operation *op) {
  if (isa<tensor::GatherOp, tensor::ScatterOp, arith::ScalingExtFOp,
          arith::ScalingTruncFOp>(op))
    return false;
  return isa_and_present<RefDialect, arith::ArithDialect, math::MathDialect,
                         tensor::TensorDialect>(op->getDialect()) ||
         isa<linalg::LinalgOp, linalg::SoftmaxOp, linalg::IndexOp,
             linalg::YieldOp, quant::StorageCastOp, scf::ForOp, scf::IfOp,
             scf::WhileOp, scf::ConditionOp, scf::YieldOp,
             affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp,
             func::FuncOp, func::ReturnOp, cf::AssertOp>(op);
}

/// The op whose body computes one element with `op`, if there is one.
static Operation *elementOwner(Operation *op) {
  do
    op = op->getParentOp();
  while (op && !isa<linalg::LinalgOp, tensor::GenerateOp, tensor::PadOp>(op));
  return op;
}

/// A kernel has no buffers of its own, and no way to return an error.
static bool fitsInKernel(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return dim.getConstantIndex().value_or(-1) >= 0 &&
           dim.getConstantIndex() < dim.getSource().getType().getRank();
  return isa<arith::ConstantOp>(op) ||
         (!isa<cf::AssertOp, scf::WhileOp>(op) &&
          llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>));
}

/// Upstream drops the initial values of a result that the body does not read,
/// even those that the loops never overwrite.
static bool losesInitialValues(linalg::LinalgOp op, OpOperand &output) {
  if (op.payloadUsesValueFromOperand(&output) ||
      output.get().getDefiningOp<tensor::EmptyOp>())
    return false;
  SmallVector<int64_t> ranges = op.getStaticLoopRanges();
  llvm::SmallBitVector isUsed(ranges.size());
  for (auto [index, size] :
       llvm::zip(op.getMatchingIndexingMap(&output).getResults(),
                 op.getShape(&output))) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (size != 1 && (!loop || isUsed[loop.getPosition()]))
      return true;
    if (loop)
      isUsed.set(loop.getPosition());
  }
  // Any other loop might never run.
  return llvm::any_of(isUsed.flip().set_bits(),
                      [&](unsigned loop) { return ranges[loop] < 1; });
}

/// Upstream defines an affine division only for a positive divisor.
static bool hasBadDivisor(AffineMap map) {
  bool isBad = false;
  map.walkExprs([&](AffineExpr part) {
    if (llvm::is_contained({AffineExprKind::Mod, AffineExprKind::FloorDiv,
                            AffineExprKind::CeilDiv},
                           part.getKind()))
      if (auto divisor = dyn_cast<AffineConstantExpr>(
              cast<AffineBinaryOpExpr>(part).getRHS()))
        isBad |= divisor.getValue() <= 0;
  });
  return isBad;
}

/// Why a linalg op cannot be compiled, or null.
static const char *objectionTo(linalg::LinalgOp op) {
  for (OpOperand &output : op.getDpsInitsMutable())
    if (losesInitialValues(op, output))
      return "it may write only part of a result that its body does not read";
  if (llvm::any_of(op.getIndexingMapsArray(), hasBadDivisor))
    return "a divisor in its maps is not positive";
  return nullptr;
}

/// A loop's test is compiled twice, and so are the loops within it.
static bool isInTooManyTests(Operation *op) {
  constexpr int kMostTests = 4;
  int tests = 0;
  for (; op->getParentOp(); op = op->getParentOp())
    tests += isa<scf::WhileOp>(op->getParentOp()) &&
             op->getParentRegion()->getRegionNumber() == 0;
  return tests > kMostTests;
}

static LogicalResult refuseIfUnsupported(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return op->emitOpError("cannot be compiled: @")
           << call.getCallee() << " is recursive, is no_inline or has no body";
  if (!isSupported(op))
    return op->emitOpError("cannot be compiled")
           << adviceFor(op->getName().getStringRef());

  SmallVector<Type> types(op->getResultTypes());
  if (auto function = dyn_cast<func::FuncOp>(op))
    llvm::append_range(types, function.getArgumentTypes());
  for (Type type : types)
    if (!isSupported(type))
      return op->emitOpError("cannot be compiled with the type ") << type;

  if (Operation *owner = elementOwner(op); owner && !fitsInKernel(op))
    return op->emitOpError("cannot be compiled within the body of ")
           << owner->getName();
  if (isa<scf::WhileOp>(op) && isInTooManyTests(op))
    return op->emitOpError("cannot be compiled: it is nested too deeply in the "
                           "first regions of others");
  if (isa<linalg::SoftmaxOp>(op) &&
      !llvm::all_of(op->getOperands(), [](Value operand) {
        return getElementTypeOrSelf(operand).isFloat();
      }))
    return op->emitOpError("cannot be compiled: it needs floats");
  if (auto loops = dyn_cast<linalg::LinalgOp>(op))
    if (const char *objection = objectionTo(loops))
      return op->emitOpError("cannot be compiled: ") << objection;
  if (isa<affine::AffineDialect>(op->getDialect()) &&
      hasBadDivisor(op->getAttrOfType<AffineMapAttr>("map").getValue()))
    return op->emitOpError("cannot be compiled: a divisor is not positive");

  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<ElementsAttr>(constant.getValue()) &&
      !isa<DenseElementsAttr>(constant.getValue()) &&
      !ConstantBytes::of(constant.getValue()))
    return op->emitOpError("cannot be compiled: its data is sparse, missing or "
                           "of the wrong length");
  return success();
}

namespace {

struct RefuseUnsupported
    : ref::impl::RefuseUnsupportedPassBase<RefuseUnsupported> {
  void runOnOperation() final {
    // One source op may have become several by now.
    DenseSet<Location> refused;
    for (Operation &top : *getOperation().getBody())
      top.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (!refused.contains(op->getLoc()) &&
            succeeded(refuseIfUnsupported(op)))
          return WalkResult::advance();
        refused.insert(op->getLoc());
        signalPassFailure();
        return WalkResult::skip();
      });
  }
};

} // namespace

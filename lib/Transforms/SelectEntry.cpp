// Decides what is to be compiled, and refuses by name what cannot be.

#include "RefOps/Dialect/RefOps.h"
#include "Support/Constants.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::ref {
#define GEN_PASS_DEF_SELECTENTRYPASS
#define GEN_PASS_DEF_REFUSEUNSUPPORTEDPASS
#include "Transforms/Passes.h.inc"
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
  if (isa<tensor::GatherOp, tensor::ScatterOp>(op))
    return false;
  // A kernel has no way to return an error.
  if (isa<cf::AssertOp>(op))
    return isa<func::FuncOp, scf::ForOp, scf::IfOp>(op->getParentOp()) &&
           !op->getParentOfType<linalg::LinalgOp>();
  return isa_and_present<RefDialect, arith::ArithDialect, math::MathDialect,
                         tensor::TensorDialect>(op->getDialect()) ||
         isa<linalg::LinalgOp, linalg::SoftmaxOp, linalg::IndexOp,
             linalg::YieldOp, quant::StorageCastOp, scf::ForOp, scf::IfOp,
             scf::YieldOp, affine::AffineApplyOp, affine::AffineMinOp,
             affine::AffineMaxOp, func::FuncOp, func::ReturnOp>(op);
}

static LogicalResult refuseIfUnsupported(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return op->emitOpError("cannot be compiled: @")
           << call.getCallee() << " is recursive or has no body";
  if (!isSupported(op))
    return op->emitOpError("cannot be compiled");

  SmallVector<Type> types(op->getResultTypes());
  if (auto function = dyn_cast<func::FuncOp>(op))
    llvm::append_range(types, function.getArgumentTypes());
  for (Type type : types)
    if (!isSupported(type))
      return op->emitOpError("cannot be compiled with the type ") << type;

  if (auto constant = dyn_cast<arith::ConstantOp>(op);
      constant && isa<ElementsAttr>(constant.getValue()) &&
      !isa<DenseElementsAttr>(constant.getValue()) &&
      !ConstantBytes::of(constant.getValue()))
    return op->emitOpError("cannot be compiled: its data is sparse, missing or "
                           "of the wrong length");
  return success();
}

namespace {

struct SelectEntry : ref::impl::SelectEntryPassBase<SelectEntry> {
  using Base::Base;

  void runOnOperation() final {
    auto chosen = getOperation().lookupSymbol<func::FuncOp>(entry);
    if (!chosen || chosen.isExternal()) {
      getOperation().emitError("there is no function named '") << entry << "'";
      return signalPassFailure();
    }
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.setPrivate();
    chosen.setPublic();
  }
};

struct RefuseUnsupported
    : ref::impl::RefuseUnsupportedPassBase<RefuseUnsupported> {
  void runOnOperation() final {
    for (Operation &top : *getOperation().getBody())
      top.walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (succeeded(refuseIfUnsupported(op)))
          return WalkResult::advance();
        signalPassFailure();
        return WalkResult::skip();
      });
  }
};

} // namespace

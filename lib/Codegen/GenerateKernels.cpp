// Replaces the linalg op of each kernel function by vector loops.

#include "Codegen/Kernels/Kernel.h"
#include "Codegen/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

namespace mlir::ref {
#define GEN_PASS_DEF_GENERATEKERNELSPASS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static bool isComplete(const ProductSchedule &s, bool hasBlocks) {
  return s.dot && s.rows && s.columns && s.lanesAlongK && s.splits &&
         s.unroll && (hasBlocks || *s.unroll % s.streams.value_or(1) == 0) &&
         s.pack && s.blockRows && s.blockColumns &&
         llvm::all_of(s.variants(), [&](const ProductSchedule &variant) {
           return variant.lanes && variant.mostRows &&
                  isComplete(variant, hasBlocks);
         });
}

static LogicalResult emit(linalg::LinalgOp op) {
  auto product = dyn_cast<ProductOp>(*op);
  bool hasBlocks = product && Product(product).blockSize() != 0;
  if (!Schedule::of(op).lanes ||
      (product && !isComplete(ProductSchedule::of(op), hasBlocks)))
    return op.emitOpError("has no complete schedule; run --ref-schedule");
  if (product && !product.getPacked() &&
      (infoOf(*ProductSchedule::of(op).dot).saturates || hasBlocks))
    return op.emitOpError("needs its weights packed; run --ref-pack-constants");
  if (!product && !isVectorizable(op)) {
    IRRewriter rewriter(op);
    return linalg::linalgOpToLoops(rewriter, op);
  }
  OpsBuilder b(op.getLoc(), op);
  if (product)
    emitProduct(ProductKernel(b, product));
  else
    emitLoopNest(Kernel(b, op));
  return success();
}

/// LLVM reads only the lowest bit of an i1, but any non-zero byte is true.
static void loadBooleanAsByte(memref::LoadOp load) {
  if (!load.getType().isInteger(1))
    return;
  OpsBuilder b(load.getLoc(), load);
  Buffer buffer(b, load.getMemRef());
  Index at = buffer.offset;
  for (auto [index, stride] :
       llvm::zip_equal(load.getIndices(), buffer.strides))
    at = at + Index(b, index) * stride;
  load.replaceAllUsesWith(buffer.decode(buffer.load(at)));
  load.erase();
}

/// Whether the op is of a kind that forEach and Index build.
static bool counts(Operation *op) {
  auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  return isa<scf::ForOp, arith::DivUIOp, arith::RemUIOp>(op) ||
         (flagged && flagged.hasNoSignedWrap());
}

/// An index has 64 bits on every target. On one of 32, each counter would take
/// two registers, and each division a library call.
static void countInWords(Operation *op) {
  // A written schedule may have blocks of any size.
  if (!counts(op) || llvm::any_of(op->getOperands(), [](Value number) {
        return !llvm::isInt<31>(getConstantIntValue(number).value_or(0));
      }))
    return;
  auto loop = dyn_cast<scf::ForOp>(op);
  OpsBuilder b(op->getLoc(), op);
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                b.getAttr<arith::IntegerOverflowFlagsAttr>(
                    arith::IntegerOverflowFlags::none));
  for (OpOperand &number : op->getOpOperands().take_front(loop ? 3 : 2))
    number.set(convertElements(b, number.get(), b.getI32Type()));
  Value word = loop ? loop.getInductionVar() : op->getResult(0);
  word.setType(b.getI32Type());
  b.setInsertionPointAfterValue(word);
  auto index = arith::IndexCastOp::create(b, b.getIndexType(), word);
  word.replaceAllUsesExcept(index, index);
}

/// The program's own numbers may be of any size, and a thread's share is worked
/// out from a multiple of the whole.
static bool needsWideIndices(linalg::LinalgOp op) {
  bool isWide = Schedule::of(op).threads > 1;
  op->walk([&](Operation *step) { isWide |= counts(step); });
  return isWide;
}

namespace {

struct GenerateKernels : ref::impl::GenerateKernelsPassBase<GenerateKernels> {
  using Base::Base;

  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      auto ops = llvm::to_vector(function.getOps<linalg::LinalgOp>());
      if (function.isPublic() || ops.empty())
        continue;
      // The others are fills, which the last op has taken in.
      if (failed(emit(ops.back())))
        return signalPassFailure();
      if (countsInWords && !needsWideIndices(ops.back()))
        function.walk(countInWords);
      for (linalg::LinalgOp op : ops)
        op.erase();
      for (auto unread :
           llvm::make_early_inc_range(function.getOps<memref::AllocOp>()))
        if (unread.use_empty())
          unread.erase();
      function->setAttr(
          "llvm.linkage",
          LLVM::LinkageAttr::get(&getContext(), LLVM::Linkage::Internal));
    }
    getOperation().walk(loadBooleanAsByte);
  }
};

} // namespace

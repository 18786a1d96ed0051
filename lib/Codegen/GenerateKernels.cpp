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

static bool isComplete(const ProductSchedule &s) {
  return s.dot && s.rows && s.columns && s.lanesAlongK && s.splits &&
         s.unroll && *s.unroll % s.streams.value_or(1) == 0 && s.pack &&
         s.blockRows && s.blockColumns &&
         llvm::all_of(s.variants(), [](const ProductSchedule &variant) {
           return variant.lanes && variant.mostRows && isComplete(variant);
         });
}

static LogicalResult emit(linalg::LinalgOp op) {
  auto product = dyn_cast<ProductOp>(*op);
  if (!Schedule::of(op).lanes ||
      (product && !isComplete(ProductSchedule::of(op))))
    return op.emitOpError("has no complete schedule; run --ref-schedule");
  if (product && !product.getPacked() &&
      (infoOf(*ProductSchedule::of(op).dot).saturates ||
       Product(product).blockSize() != 0))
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

namespace {

struct GenerateKernels : ref::impl::GenerateKernelsPassBase<GenerateKernels> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      auto ops = llvm::to_vector(function.getOps<linalg::LinalgOp>());
      if (function.isPublic() || ops.empty())
        continue;
      // The others are fills, which the last op has taken in.
      if (failed(emit(ops.back())))
        return signalPassFailure();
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

#include "IR/Entry.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ref;

bool ref::isCheck(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && call.getCallee() == kCheckFunction;
}

bool ref::checksFirst(Block &block) {
  Operation *owner = block.getParentOp();
  // Tensors may be views of what a loop writes.
  return isa<func::FuncOp>(owner) ||
         (isa<RegionBranchOpInterface>(owner) &&
          !owner->getParentOfType<linalg::LinalgOp>() &&
          llvm::all_of(block, [](Operation &op) {
            return isCheck(&op) || isMemoryEffectFree(&op);
          }));
}

func::FuncOp ref::declareFunction(ModuleOp module, StringRef name,
                                  FunctionType type) {
  if (auto existing = module.lookupSymbol<func::FuncOp>(name))
    return existing;
  auto b = OpsBuilder::atBlockBegin(module.getLoc(), module.getBody());
  auto declaration = func::FuncOp::create(b, name, type);
  declaration.setPrivate();
  return declaration;
}

SmallVector<func::FuncOp> ref::boundEntries(ModuleOp module) {
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(),
      [](func::FuncOp function) { return function->hasAttr(kInterfaceAttr); });
}

Value ref::denseView(OpsBuilder &b, Value base, ArrayRef<OpFoldResult> shape) {
  auto type =
      MemRefType::get(decomposeMixedValues(shape).first,
                      cast<MemRefType>(base.getType()).getElementType());
  SmallVector<int64_t> known = type.getStridesAndOffset().first;
  SmallVector<OpFoldResult> strides(shape.size());
  auto valueOf = [&](OpFoldResult size) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
  };
  for (size_t axis : llvm::reverse(llvm::seq(shape.size()))) {
    if (ShapedType::isStatic(known[axis])) {
      strides[axis] = b.getIndexAttr(known[axis]);
    } else {
      Value inner = valueOf(strides[axis + 1]);
      strides[axis] =
          b.createOrFold<arith::MulIOp>(inner, valueOf(shape[axis + 1]));
    }
  }
  return memref::ReinterpretCastOp::create(b, type, base, b.getIndexAttr(0),
                                           shape, strides);
}

Value ref::workspaceView(OpsBuilder &b, func::FuncOp entry, MemRefType type) {
  Value base = entry.getArguments().back();
  Value address = memref::ExtractAlignedPointerAsIndexOp::create(b, base);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value negated = arith::SubIOp::create(b, zero, address);
  Value padding = arith::AndIOp::create(
      b, negated, arith::ConstantIndexOp::create(b, kBufferAlignment - 1));
  int64_t bytes = type.getNumElements() * bytesOf(type);
  Value raw =
      denseView(b, base, {b.getIndexAttr(bytes + kBufferAlignment - 1)});
  return memref::ViewOp::create(b, type, raw, padding, ValueRange());
}

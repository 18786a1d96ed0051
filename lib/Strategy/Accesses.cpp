#include "Strategy/Accesses.h"

#include "IR/Entry.h"
#include "Sizes/SizeAnalysis.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ref;

Value ref::rootOf(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  Operation *source = buffer.getDefiningOp();
  bool isOwn =
      source ? isa<memref::AllocOp, memref::GetGlobalOp, func::CallOp>(source)
             : isa<func::FuncOp>(buffer.getParentBlock()->getParentOp());
  return isOwn ? buffer : Value();
}

/// The one axis of a group whose size is not 1.
static std::optional<int64_t> onlyAxisOf(ReassociationIndices group,
                                         MemRefType type) {
  llvm::erase_if(group,
                 [&](int64_t axis) { return type.getDimSize(axis) == 1; });
  return group.size() == 1 ? std::optional(group[0]) : std::nullopt;
}

/// The axis of a view's source that `axis` is the whole of.
static std::optional<int64_t> sourceAxisOf(Operation *view, int64_t axis) {
  if (auto slice = dyn_cast<memref::SubViewOp>(view)) {
    bool isWhole =
        slice.getType().getRank() == slice.getSourceType().getRank() &&
        isWholeAlong(slice, slice.getSource(), axis);
    return isWhole ? std::optional(axis) : std::nullopt;
  }
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(view))
    return onlyAxisOf(collapse.getReassociationIndices()[axis],
                      collapse.getSrcType());
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(view))
    for (auto [source, group] :
         llvm::enumerate(expand.getReassociationIndices()))
      if (onlyAxisOf(group, expand.getResultType()) == axis)
        return source;
  return isa<memref::CastOp>(view) ? std::optional(axis) : std::nullopt;
}

static Anchor anchorOf(Value buffer, int64_t axis) {
  while (Operation *view = buffer.getDefiningOp()) {
    std::optional<int64_t> source = sourceAxisOf(view, axis);
    if (!source)
      break;
    std::tie(buffer, axis) = std::pair(view->getOperand(0), *source);
  }
  return {buffer, axis};
}

static Access accessOf(linalg::LinalgOp op, OpOperand &use) {
  Access access{rootOf(use.get()), op.isDpsInit(&use),
                SmallVector<Anchor>(op.getNumLoops())};
  for (auto [axis, index] :
       llvm::enumerate(op.getMatchingIndexingMap(&use).getResults()))
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      access.anchors[loop.getPosition()] =
          anchorOf(use.get(), static_cast<int64_t>(axis));
  return access;
}

std::optional<SmallVector<Access>> ref::accessesOf(Operation *op) {
  SmallVector<Access> accesses;
  if (auto loops = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand &use : op->getOpOperands())
      if (isa<MemRefType>(use.get().getType()))
        accesses.push_back(accessOf(loops, use));
    op->walk([&](memref::LoadOp load) {
      accesses.push_back({rootOf(load.getMemRef()), /*writes=*/false,
                          SmallVector<Anchor>(loops.getNumLoops())});
    });
  } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
    accesses.push_back({rootOf(load.getMemRef()), /*writes=*/false, {}});
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    accesses.push_back({rootOf(store.getMemRef()), /*writes=*/true, {}});
  } else if (!isCheck(op) && !isa<memref::AllocOp>(op) &&
             !isMemoryEffectFree(op)) {
    return std::nullopt;
  }
  if (!llvm::all_of(accesses, [](const Access &access) { return access.root; }))
    return std::nullopt;
  return accesses;
}

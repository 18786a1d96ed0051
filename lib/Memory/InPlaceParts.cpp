#include "Memory/InPlaceParts.h"

#include "IR/Windows.h"
#include "Support/Index.h"

using namespace mlir;
using namespace mlir::ref;

/// Below this, filling all of a padded tensor is quicker than a call for each
/// side.
constexpr int64_t kLeastBytesToSpare = 8192;
/// Keeps the work for one part bounded.
constexpr size_t kMaxAccesses = 256;

namespace {

/// A read or a write, and the view of the whole buffer that it goes through.
struct Access {
  Operation *op;
  Operation *view;
  bool writes;
};

} // namespace

/// Fails if the buffer goes anywhere that cannot be followed.
static LogicalResult findAccesses(Value buffer, Operation *view, Block *block,
                                  SmallVectorImpl<Access> &accesses) {
  for (OpOperand &use : buffer.getUses()) {
    Operation *user = use.getOwner();
    if (isa<WindowsOp, ViewLikeOpInterface>(user)) {
      if (failed(findAccesses(user->getResult(0), view ? view : user, block,
                              accesses)))
        return failure();
    } else if (isa<linalg::LinalgOp, memref::CopyOp, memref::LoadOp>(user) &&
               accesses.size() < kMaxAccesses) {
      auto loops = dyn_cast<linalg::LinalgOp>(user);
      accesses.push_back(
          {block->findAncestorOpInBlock(*user), view,
           loops ? loops.isDpsInit(&use) : use.getOperandNumber() == 1});
    } else if (!isa<memref::DimOp>(user)) {
      return failure();
    }
  }
  return success();
}

static bool liesApart(memref::SubViewOp part, Operation *view) {
  auto other = dyn_cast_if_present<memref::SubViewOp>(view);
  if (!other || !part.hasUnitStride() || !other.hasUnitStride())
    return false;
  auto endsBefore = [](memref::SubViewOp first, memref::SubViewOp second) {
    return llvm::any_of(
        llvm::zip_equal(first.getStaticOffsets(), first.getStaticSizes(),
                        second.getStaticOffsets()),
        [](auto axis) {
          auto [start, size, next] = axis;
          return ShapedType::isStaticShape({start, size, next}) &&
                 start + size <= next;
        });
  };
  return endsBefore(part, other) || endsBefore(other, part);
}

/// Whether all that reads or writes the buffer would take any strides.
static bool takesAnyLayout(Value buffer, Operation *except) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    return user == except ||
           isa<linalg::LinalgOp, memref::CopyOp, memref::LoadOp, memref::DimOp>(
               user) ||
           (isa<WindowsOp>(user) &&
            takesAnyLayout(user->getResult(0), nullptr));
  });
}

/// Lists the ops that must move ahead of `point` for `op` to, in order.
static LogicalResult planHoist(Operation *op, Operation *point,
                               SetVector<Operation *> &moved) {
  if (!op || op->getBlock() != point->getBlock() ||
      op->isBeforeInBlock(point) || moved.contains(op))
    return success();
  if (op == point || !(isa<memref::AllocOp, linalg::FillOp>(op) ||
                       (isPure(op) && op->getNumRegions() == 0)))
    return failure();
  for (Value operand : op->getOperands())
    if (failed(planHoist(operand.getDefiningOp(), point, moved)))
      return failure();
  moved.insert(op);
  return success();
}

/// Leaves out of a fill the part that is written next.
static void fillBorder(linalg::FillOp fill, memref::SubViewOp part) {
  MemRefType type = part.getType();
  if (!part.hasUnitStride() ||
      (type.hasStaticShape() &&
       type.getNumElements() * bytesOf(type) < kLeastBytesToSpare))
    return;
  OpsBuilder b(fill.getLoc(), fill);
  SmallVector<OpFoldResult> sizes =
      part.getSource().getDefiningOp<memref::AllocOp>().getMixedSizes();
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0));
  for (auto [axis, start, size] :
       llvm::enumerate(part.getMixedOffsets(), part.getMixedSizes())) {
    Index end = Index(b, start) + Index(b, size);
    for (const Interval &side :
         {Interval{0, Index(b, start)}, Interval{end, Index(b, sizes[axis])}}) {
      Index length = side.end - side.begin;
      if (length.is(0))
        continue;
      offsets[axis] = side.begin.fold(b);
      sizes[axis] = length.fold(b);
      Value strip = memref::SubViewOp::create(b, part.getSource(), offsets,
                                              sizes, part.getMixedStrides());
      linalg::FillOp::create(b, fill.value(), strip);
    }
    offsets[axis] = start;
    sizes[axis] = size;
  }
  fill.erase();
}

/// The fill that a padding starts with, or null.
static linalg::FillOp fillOf(ArrayRef<Access> accesses) {
  const Access *first =
      llvm::min_element(accesses, [](const Access &x, const Access &y) {
        return x.op != y.op && x.op->isBeforeInBlock(y.op);
      });
  return first->view ? nullptr : dyn_cast<linalg::FillOp>(first->op);
}

/// Has the source of the copy be the part itself, from its allocation on.
static void replaceSource(memref::CopyOp copy, memref::SubViewOp part,
                          linalg::FillOp fill) {
  auto collapse = copy.getSource().getDefiningOp<memref::CollapseShapeOp>();
  Value source = collapse ? collapse.getSrc() : copy.getSource();
  auto own = source.getDefiningOp<memref::AllocOp>();
  SmallVector<Access> accesses;
  SetVector<Operation *> moved;
  if (!own || own->getBlock() != copy->getBlock() ||
      copy.getSource().getType().getShape() != part.getType().getShape() ||
      (collapse &&
       (!collapse->hasOneUse() || !own.getType().hasStaticShape())) ||
      !takesAnyLayout(own, collapse) ||
      failed(findAccesses(own, nullptr, copy->getBlock(), accesses)) ||
      llvm::any_of(accesses,
                   [&](const Access &access) {
                     return access.writes && !access.op->isBeforeInBlock(copy);
                   }) ||
      failed(planHoist(part, own, moved)) ||
      failed(planHoist(fill, own, moved)))
    return;
  // Lanes would be stored one by one.
  if (MemRefType type = part.getType();
      type.getRank() > 0 && type.getStridesAndOffset().first.back() != 1)
    return;

  for (Operation *op : moved)
    op->moveBefore(own);
  copy.erase();
  Value place = part;
  if (collapse) {
    OpsBuilder b(own.getLoc(), own);
    place = memref::ExpandShapeOp::create(b, own.getType().getShape(), place,
                                          collapse.getReassociationIndices());
    collapse.erase();
  }
  own.replaceAllUsesWith(place);
  own.erase();
  for (Operation *user : place.getUsers())
    if (auto windows = dyn_cast<WindowsOp>(user))
      windows.getResult().setType(
          typeOnBuffer(windows, cast<MemRefType>(place.getType())));
}

static void computeInPlace(memref::CopyOp copy) {
  auto part = copy.getTarget().getDefiningOp<memref::SubViewOp>();
  auto whole =
      part ? part.getSource().getDefiningOp<memref::AllocOp>() : nullptr;
  SmallVector<Access> accesses;
  if (!whole || whole->getBlock() != copy->getBlock() ||
      failed(findAccesses(whole, nullptr, copy->getBlock(), accesses)))
    return;
  // The part must hold nothing else from the fill on.
  linalg::FillOp fill = fillOf(accesses);
  if (!llvm::all_of(accesses, [&](const Access &access) {
        return access.op == copy || access.op == fill ||
               liesApart(part, access.view) ||
               (!access.writes && copy->isBeforeInBlock(access.op));
      }))
    return;
  replaceSource(copy, part, fill);

  SetVector<Operation *> moved;
  if (fill && succeeded(planHoist(part, fill, moved))) {
    for (Operation *op : moved)
      op->moveBefore(fill);
    fillBorder(fill, part);
  }
}

void ref::computePartsInPlace(Operation *root) {
  SmallVector<memref::CopyOp> copies;
  root->walk([&](memref::CopyOp copy) { copies.push_back(copy); });
  llvm::for_each(copies, computeInPlace);
}

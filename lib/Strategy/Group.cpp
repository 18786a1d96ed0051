#include "Strategy/Group.h"

#include "IR/Product.h"

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

/// Whether a slice of each operand is all that a part of this loop needs.
static bool canCut(LinalgOp op, unsigned loop) {
  if (op.getIteratorTypesArray()[loop] != utils::IteratorType::parallel ||
      staticSizeOf(op, loop) == 1 ||
      llvm::is_contained(speltOutLoops(op), loop) ||
      (isa<ProductOp>(op) && loop == Product(cast<ProductOp>(op)).n))
    return false;
  return llvm::all_of(op.getIndexingMapsArray(), [&](AffineMap map) {
    auto along =
        llvm::filter_to_vector(map.getResults(), [&](AffineExpr index) {
          return index.isFunctionOfDim(loop);
        });
    return along.empty() || (along.size() == 1 && isa<AffineDimExpr>(along[0]));
  });
}

static std::optional<unsigned> vectorLoopOf(LinalgOp op) {
  SmallVector<LoopGroup> groups = groupLoops(op, op.getNumLoops());
  std::optional<size_t> chosen = chooseVectorGroup(op, groups);
  if (isa<ProductOp>(op) || !chosen)
    return std::nullopt;
  return groups[*chosen].back();
}

/// Whether cutting the loop leaves each sum in the same order. That follows
/// from how the summed axes lie, so the cut must be outside them all.
static bool keepsOrderOfSums(LinalgOp op, unsigned cut) {
  SmallVector<unsigned> summed;
  op.getReductionDims(summed);
  llvm::erase_if(summed,
                 [&](unsigned loop) { return staticSizeOf(op, loop) == 1; });
  if (summed.size() > 1 && ShapedType::isDynamic(staticSizeOf(op, summed)))
    return false;
  return llvm::all_of(op.getIndexingMapsArray(), [&](AffineMap map) {
    ArrayRef<AffineExpr> inner =
        map.getResults().drop_until([&](AffineExpr index) {
          return llvm::any_of(summed, [&](unsigned loop) {
            return index.isFunctionOfDim(loop);
          });
        });
    return llvm::none_of(
        inner, [&](AffineExpr index) { return index.isFunctionOfDim(cut); });
  });
}

/// Whether the op still makes a good kernel when cut along just these loops.
static bool suits(LinalgOp op, ArrayRef<unsigned> cut) {
  auto isLeftWhole = [&](unsigned loop) {
    return staticSizeOf(op, loop) != 1 && !llvm::is_contained(cut, loop);
  };
  // A task should stay with one matrix that it has to pack.
  if (auto productOp = dyn_cast<ProductOp>(*op)) {
    Product product(productOp);
    return product.hasWeights() ||
           llvm::none_of(llvm::seq(product.m), [&](unsigned loop) {
             return isLeftWhole(loop) &&
                    product.rhs.map().isFunctionOfDim(loop);
           });
  }
  if (!llvm::all_of(cut,
                    [&](unsigned loop) { return keepsOrderOfSums(op, loop); }))
    return false;
  // Lanes along the rows suit only an op that has one value for each row.
  std::optional<unsigned> lanes = vectorLoopOf(op);
  return !lanes || !llvm::is_contained(cut, *lanes) ||
         llvm::none_of(llvm::seq(op.getNumLoops()), isLeftWhole);
}

Group::Group(LinalgOp first, ArrayRef<Access> accesses) {
  record(first, accesses);
  std::optional<unsigned> lanes = vectorLoopOf(first);
  for (unsigned loop : llvm::seq(first.getNumLoops()))
    if (canCut(first, loop) && loop != lanes)
      axes.push_back({loop});
}

void Group::record(LinalgOp op, ArrayRef<Access> accesses) {
  for (const Access &access : accesses)
    touched[access.root].emplace_back(access, members.size());
  members.push_back(op);
}

bool Group::precedes(ArrayRef<Access> accesses) const {
  for (const Access &access : accesses)
    if (auto earlier = touched.find(access.root); earlier != touched.end())
      for (const auto &[other, member] : earlier->second)
        if (access.writes || other.writes)
          return true;
  return false;
}

/// Wherever one op writes what another touches, both must cut it alike.
std::optional<unsigned> Group::loopFor(const Axis &axis, LinalgOp op,
                                       ArrayRef<Access> accesses) const {
  std::optional<unsigned> loop;
  for (const Access &access : accesses) {
    auto earlier = touched.find(access.root);
    if (earlier == touched.end())
      continue;
    for (const auto &[other, member] : earlier->second) {
      if (!access.writes && !other.writes)
        continue;
      const Anchor &anchor = other.anchors[axis[member]];
      const Anchor *same = llvm::find(access.anchors, anchor);
      unsigned found = same - access.anchors.begin();
      if (!anchor.first || same == access.anchors.end() ||
          loop.value_or(found) != found)
        return std::nullopt;
      loop = found;
    }
  }
  return loop && canCut(op, *loop) ? loop : std::nullopt;
}

bool Group::add(LinalgOp op, ArrayRef<Access> accesses) {
  SmallVector<Axis> shared;
  for (const Axis &axis : axes)
    if (std::optional<unsigned> loop = loopFor(axis, op, accesses))
      shared.emplace_back(axis).push_back(*loop);
  auto suitsMember = [&](LinalgOp member, size_t index) {
    return suits(member, llvm::map_to_vector(shared, [&](const Axis &axis) {
                   return axis[index];
                 }));
  };
  if (shared.empty() || !suitsMember(op, members.size()))
    return false;
  // What a spelt-out loop multiplies must stay in cache, in small tasks.
  if (shared.size() < axes.size() && !speltOutLoops(members[0]).empty())
    return false;
  if (shared.size() < axes.size() || members.size() == 1)
    for (auto [index, member] : llvm::enumerate(members))
      if (!suitsMember(member, index))
        return false;
  axes = std::move(shared);
  record(op, accesses);
  return true;
}

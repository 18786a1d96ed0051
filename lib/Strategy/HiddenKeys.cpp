#include "Strategy/HiddenKeys.h"

#include "IR/HiddenScores.h"
#include "IR/Product.h"

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

namespace {

class Follower {
public:
  Follower(const Group &group, const Mask &mask)
      : group(group), mask(mask), loops(group.members.size(), -1) {}

  std::optional<HiddenKeys> run() {
    LinalgOp op = mask.op;
    ArrayRef<AffineExpr> indices =
        op.getIndexingMapsArray().back().getResults();
    auto last =
        indices.empty() ? nullptr : dyn_cast<AffineDimExpr>(indices.back());
    if (!last || !mask.loops.test(last.getPosition()) ||
        llvm::any_of(
            mask.inputs,
            [&](OpOperand *input) { return isWritten(input->get()); }) ||
        !spread(op, last.getPosition()))
      return std::nullopt;
    HiddenScores scores(mask);
    for (auto [member, loop] : llvm::zip(group.members, loops))
      if (loop >= 0 && !scores.follow(member, loop))
        return std::nullopt;
    return HiddenKeys{mask, loops};
  }

private:
  /// Through any view.
  bool isWritten(Value buffer) const {
    return llvm::any_of(group.members, [&](LinalgOp member) {
      return llvm::any_of(member.getDpsInits(), [&](Value output) {
        return rootOf(output) == rootOf(buffer);
      });
    });
  }

  /// Cuts that loop, and those that run along the same axes. All that is
  /// written along them must stay within the group.
  bool spread(LinalgOp op, unsigned loop) {
    size_t member = llvm::find(group.members, op) - group.members.begin();
    if (member == loops.size())
      return false;
    if (loops[member] >= 0)
      return loops[member] == loop;
    loops[member] = loop;
    if (llvm::is_contained(speltOutLoops(op), loop) ||
        llvm::any_of(group.axes,
                     [&](auto &axis) { return axis[member] == loop; }) ||
        (isa<ProductOp>(op) && Product(cast<ProductOp>(op)).hasWeights()))
      return false;
    for (OpOperand &use : op->getOpOperands()) {
      AffineMap map = op.getMatchingIndexingMap(&use);
      if (!map.isFunctionOfDim(loop))
        continue;
      if (!picksLoops(map))
        return false;
      if (!isWritten(use.get()))
        continue;
      if (!use.get().getDefiningOp<memref::AllocOp>())
        return false;
      unsigned axis =
          *map.getResultPosition(getAffineDimExpr(loop, op.getContext()));
      for (OpOperand &other : use.get().getUses()) {
        auto user = dyn_cast<LinalgOp>(other.getOwner());
        auto along =
            user ? dyn_cast<AffineDimExpr>(
                       user.getMatchingIndexingMap(&other).getResult(axis))
                 : nullptr;
        if (!along || !spread(user, along.getPosition()))
          return false;
      }
    }
    return true;
  }

  const Group &group;
  const Mask &mask;
  SmallVector<int64_t> loops;
};

} // namespace

std::optional<HiddenKeys> ref::findHiddenKeys(const Group &group) {
  if (llvm::none_of(group.members, llvm::IsaPred<ProductOp>))
    return std::nullopt;
  for (LinalgOp member : group.members)
    if (std::optional<Mask> mask = Mask::ofScores(member))
      if (std::optional<HiddenKeys> found = Follower(group, *mask).run())
        return found;
  return std::nullopt;
}

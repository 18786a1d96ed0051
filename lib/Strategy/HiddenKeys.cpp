#include "Strategy/HiddenKeys.h"

#include "IR/Product.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

namespace {

/// What a value is at a hidden key. `Largest` is that of a row's scores.
enum class Kind : uint8_t { Unknown, Hiding, Zero, Largest };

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
    for (auto [member, loop] : llvm::zip(group.members, loops))
      if (loop >= 0 && !follow(member, loop))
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

  Kind kindOf(Value value) const {
    return isHidingConstant(value)                 ? Kind::Hiding
           : matchPattern(value, m_AnyZeroFloat()) ? Kind::Zero
                                                   : kinds.lookup(value);
  }

  Kind kindOf(Operation &step) const {
    auto is = [&](unsigned operand, Kind kind) {
      return kindOf(step.getOperand(operand)) == kind;
    };
    auto either = [&](Kind kind) {
      return is(0, kind) || is(1, kind) ? kind : Kind::Unknown;
    };
    if (&step == mask.decider->getOwner())
      return Kind::Hiding;
    if (isa<arith::AddFOp>(step))
      return either(Kind::Hiding);
    if (isa<arith::MulFOp>(step))
      return either(Kind::Zero);
    if (isa<arith::SubFOp>(step) && is(0, Kind::Hiding) && is(1, Kind::Largest))
      return Kind::Hiding;
    if ((isa<math::ExpOp>(step) && is(0, Kind::Hiding)) ||
        (isa<arith::DivFOp, arith::ExtFOp, arith::TruncFOp>(step) &&
         is(0, Kind::Zero)))
      return Kind::Zero;
    if (isa<arith::SelectOp>(step) && is(1, kindOf(step.getOperand(2))))
      return kindOf(step.getOperand(1));
    return Kind::Unknown;
  }

  /// False if a hidden key may count in a sum or the like.
  bool follow(LinalgOp op, unsigned loop) {
    for (OpOperand *input : op.getDpsInputOperands()) {
      Kind kind = kindOf(input->get());
      // Where the keys run along another of its axes, it is not this key's.
      if (!isa<MemRefType>(input->get().getType()) ||
          (kind == Kind::Largest) !=
              op.getMatchingIndexingMap(input).isFunctionOfDim(loop))
        kinds[op.getMatchingBlockArgument(input)] = kind;
    }
    for (Operation &step : *op.getBlock())
      if (step.getNumResults() == 1)
        kinds[step.getResult(0)] = kindOf(step);
    bool sums =
        op.getIteratorTypesArray()[loop] == utils::IteratorType::reduction;
    if (auto product = dyn_cast<ProductOp>(*op); product && sums)
      return kindOf(Product(product).sum.getLhs()) == Kind::Zero;
    for (OpOperand &output : op.getDpsInitsMutable()) {
      Kind &kind = kinds[output.get()] = Kind::Unknown;
      if (!sums) {
        kind = kindOf(op.getMatchingYieldValue(&output)->get());
        continue;
      }
      Operation *combiner = combinerOf(op, output);
      bool isMax =
          isa_and_present<arith::MaxNumFOp, arith::MaximumFOp>(combiner);
      if (!(isMax || isa_and_present<arith::AddFOp>(combiner)) ||
          llvm::none_of(combiner->getOperands(), [&](Value term) {
            return kindOf(term) == (isMax ? Kind::Hiding : Kind::Zero);
          }))
        return false;
      kind = isMax ? Kind::Largest : Kind::Unknown;
    }
    return true;
  }

  const Group &group;
  const Mask &mask;
  SmallVector<int64_t> loops;
  /// Of scalars in the bodies, and of what buffers hold so far.
  DenseMap<Value, Kind> kinds;
};

} // namespace

std::optional<HiddenKeys> ref::findHiddenKeys(const Group &group) {
  if (llvm::none_of(group.members, llvm::IsaPred<ProductOp>))
    return std::nullopt;
  // From the last, as a bias is added before the mask.
  for (LinalgOp member : llvm::reverse(group.members))
    for (Operation &step : llvm::reverse(*member.getBlock()))
      for (OpOperand &decider : step.getOpOperands())
        if (std::optional<Mask> mask = Mask::of(decider))
          if (std::optional<HiddenKeys> found = Follower(group, *mask).run())
            return found;
  return std::nullopt;
}

// Grows a group from each op in turn, for as long as what depends on it can
// join. Ops in between that do not depend on it will run before it.

#include "IR/Product.h"
#include "Strategy/Group.h"

using namespace mlir;
using namespace mlir::ref;
using linalg::LinalgOp;

/// These keep the search linear in the program's length.
constexpr size_t kMaxMembers = 32;
constexpr int kMaxPassedOver = 16;

/// A group would overrule what is written on these.
static bool hasOwnSharing(LinalgOp op) {
  if (!isa<ProductOp>(op))
    return op->hasAttr(kScheduleAttr);
  ProductSchedule schedule = ProductSchedule::of(op);
  return schedule.threads || schedule.parallelWork || schedule.blockRows;
}

/// Upstream allows no slice of one.
static bool hasEmptyOperand(LinalgOp op) {
  return llvm::any_of(op->getOpOperands(), [&](OpOperand &use) {
    return llvm::is_contained(op.getShape(&use), 0);
  });
}

namespace {

class Finder {
public:
  Finder(Block &block, int64_t &count, const GroupSettings &settings)
      : count(count), settings(settings) {
    DenseSet<Operation *> fills;
    for (auto op : block.getOps<LinalgOp>())
      fills.insert_range(fillsOf(op));
    for (Operation &op : block) {
      std::optional<SmallVector<Access>> accesses = accessesOf(&op);
      if (fills.contains(&op) || (accesses && accesses->empty()))
        continue;
      auto loops = dyn_cast<LinalgOp>(op);
      bool mayJoin = accesses && loops && !hasOwnSharing(loops) &&
                     !hasEmptyOperand(loops) &&
                     (isa<ProductOp>(op) || isVectorizable(loops));
      steps.push_back({loops, accesses.value_or(SmallVector<Access>()), mayJoin,
                       /*blocks=*/!accesses});
    }
  }

  void run() {
    for (size_t first = 0; first < steps.size();)
      if (!steps[first].mayJoin || settle(first))
        ++first;
  }

private:
  struct Step {
    LinalgOp op;
    SmallVector<Access> accesses;
    bool mayJoin = false;
    /// Whether nothing may move past it.
    bool blocks = false;
  };

  /// False if it is worth another try, with fewer ops that may join.
  bool settle(size_t first) {
    Group group(steps[first].op, steps[first].accesses);
    SmallVector<Step *> taken{&steps[first]};
    int passedOver = 0;
    for (Step &step : llvm::drop_begin(steps, first + 1)) {
      if (step.blocks || taken.size() == kMaxMembers)
        break;
      if (!group.precedes(step.accesses)) {
        if (++passedOver == kMaxPassedOver)
          break;
      } else if (step.mayJoin && group.add(step.op, step.accesses)) {
        taken.push_back(&step);
      } else {
        break;
      }
    }
    if (taken.size() == 1)
      return true;
    bool isGroup = succeeded(scheduleGroup(group, count, settings));
    count += isGroup ? 1 : 0;
    // The loop nests may do without the products.
    bool hasProducts = llvm::any_of(group.members, llvm::IsaPred<ProductOp>);
    for (Step *step : taken) {
      step->mayJoin = !isGroup && hasProducts && !isa<ProductOp>(step->op);
      step->blocks = isGroup;
    }
    return isGroup;
  }

  std::vector<Step> steps;
  int64_t &count;
  const GroupSettings &settings;
};

} // namespace

void ref::findGroups(Operation *root, const GroupSettings &settings) {
  int64_t count = 0;
  root->walk([&](Block *block) {
    if (!isa<LinalgOp>(block->getParentOp()))
      Finder(*block, count, settings).run();
  });
}

// A run of ops on buffers that share some parallel loops, so that one task can
// take a block of those through all of them.

#ifndef REFOPS_LIB_STRATEGY_GROUP_H
#define REFOPS_LIB_STRATEGY_GROUP_H

#include "Strategy/Accesses.h"
#include "Target/Target.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ref {

class Group {
public:
  /// The loop of each member, in order.
  using Axis = SmallVector<unsigned>;

  /// Has no axes if the op cannot be cut up.
  Group(linalg::LinalgOp first, ArrayRef<Access> accesses);

  SmallVector<linalg::LinalgOp> members;
  SmallVector<Axis> axes;

  /// Whether an op that comes later must stay behind the members.
  bool precedes(ArrayRef<Access> accesses) const;

  /// Takes in the op, and gives up the axes that it does not share, unless that
  /// would leave none or make a poor kernel.
  bool add(linalg::LinalgOp op, ArrayRef<Access> accesses);

private:
  std::optional<unsigned> loopFor(const Axis &axis, linalg::LinalgOp op,
                                  ArrayRef<Access> accesses) const;
  void record(linalg::LinalgOp op, ArrayRef<Access> accesses);

  /// By root, with the member that makes each.
  DenseMap<Value, SmallVector<std::pair<Access, size_t>>> touched;
};

struct GroupSettings {
  const Target &target;
  int64_t threads = 1;
  /// For tests, if not 0: every group is made, with tasks of this many rows.
  int64_t taskRows = 0;
};

/// Chooses how much one task takes, and marks the members as group `number`.
/// Fails if they are better off each by itself.
LogicalResult scheduleGroup(const Group &group, int64_t number,
                            const GroupSettings &settings);

/// Marks the members of each group under `root`.
void findGroups(Operation *root, const GroupSettings &settings);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_GROUP_H

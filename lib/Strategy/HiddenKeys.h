// Whether a group's tasks may leave out the ends of an axis that a mask hides
// from all their rows, as a causal or a sliding one does.

#ifndef REFOPS_LIB_STRATEGY_HIDDENKEYS_H
#define REFOPS_LIB_STRATEGY_HIDDENKEYS_H

#include "IR/Masks.h"
#include "Strategy/Group.h"

namespace mlir::ref {

struct HiddenKeys {
  Mask mask;
  /// Each member's loop along the keys, or -1.
  SmallVector<int64_t> loops;
};

/// Follows what a hidden score becomes. It must add nothing to any result.
std::optional<HiddenKeys> findHiddenKeys(const Group &group);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_HIDDENKEYS_H

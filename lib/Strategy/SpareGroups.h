// What it takes to make a saturating dot exact on some weights.
// IR/PanelLayout.h says how.

#ifndef REFOPS_LIB_STRATEGY_SPAREGROUPS_H
#define REFOPS_LIB_STRATEGY_SPAREGROUPS_H

#include "IR/Product.h"

namespace mlir::ref {

struct SpareGroups {
  /// Of any one vector of columns.
  int64_t most = 0;
  /// Of all the groups, the share that needs a spare.
  double share = 0;
};

/// Whether the rhs is one constant matrix, at least a group deep, with 32-bit
/// sums.
bool canHaveSpares(const Product &product);

/// For byte weights in vectors of that many columns: with each group alone, and
/// with paired groups.
std::array<SpareGroups, 2> countSpareGroups(const Product &product,
                                            int64_t lanes);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_SPAREGROUPS_H

// The order in which a packed rhs is written, and read: [N / columns, K /
// steps, columns, steps]. Edges are padded with zeros.
//
// A convolution's panel has all that follows once for each tap.
//
// For a dot that saturates, the second weight of each pair that could is moved
// to a spare group, where it has a zero beside it. A panel's spare groups
// follow its own. Then comes a list of i32: how many are in use, and where in K
// each starts.
//
// Weights in blocks lie as IR/Strips.h says.

#ifndef REFOPS_LIB_IR_PANELLAYOUT_H
#define REFOPS_LIB_IR_PANELLAYOUT_H

#include "IR/Product.h"
#include "Support/Index.h"
#include "Target/Schedule.h"

namespace mlir::ref {

/// Whether two unsigned bytes times these can have a sum beyond 16 bits.
inline bool canSaturate(int64_t first, int64_t second) {
  return std::abs(first + second) > INT16_MAX / UINT8_MAX;
}

/// `Number` is int64_t at compile time, and Index in a kernel.
template <typename Number>
struct PanelLayout {
  PanelLayout(const ProductSchedule &schedule, const Number &n, const Number &k,
              const Number &taps)
      : columns(*schedule.columns), steps(schedule.stepsPerVector()),
        spares(schedule.spareGroups.value_or(0)),
        panels((n + (columns - 1)) / columns),
        groups((k + (steps - 1)) / steps), taps(taps) {}

  int64_t columns;
  /// How much of K lies side by side in a column, as one group.
  int64_t steps;
  int64_t spares;
  Number panels, groups, taps;

  /// Within a panel.
  Number offsetOf(const Number &group, const Number &column = 0) const {
    return (group * columns + column) * steps;
  }
  Number listOffset() const { return offsetOf(groups + spares); }
  /// With the room of the spares and their list.
  Number allGroups() const {
    return groups + (spares == 0 ? 0 : spares + spares / columns + 1);
  }

  Number panelSize() const { return taps * tapSize(); }
  Number tapSize() const { return offsetOf(allGroups()); }
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_PANELLAYOUT_H

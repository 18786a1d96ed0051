// The order in which a packed rhs is written, and read: [N / columns, K /
// steps, columns, steps]. Edges are padded with zeros.

#ifndef REFOPS_LIB_GRAPH_PANELLAYOUT_H
#define REFOPS_LIB_GRAPH_PANELLAYOUT_H

#include "Dialect/Schedule.h"
#include "Support/Index.h"

namespace mlir::ref {

/// `Number` is int64_t at compile time, and Index in a kernel.
template <typename Number>
struct PanelLayout {
  PanelLayout(const ProductSchedule &schedule, const Number &n, const Number &k)
      : columns(*schedule.columns), steps(schedule.stepsPerVector()),
        panels((n + (columns - 1)) / columns),
        groups((k + (steps - 1)) / steps) {}

  int64_t columns;
  /// How much of K lies side by side in a column, as one group.
  int64_t steps;
  Number panels, groups;

  /// Within a panel.
  Number offsetOf(const Number &group, const Number &column = 0) const {
    return (group * columns + column) * steps;
  }
  Number panelSize() const { return offsetOf(groups); }
};

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_PANELLAYOUT_H

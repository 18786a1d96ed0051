// Resampling along one axis, as a weighted sum of a few gathers.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H
#define REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

struct Sampling {
  enum class Kind : uint8_t { Nearest, Linear, Cubic };
  Kind kind = Kind::Nearest;
  /// What the old and the new elements have in line.
  enum class Grid : uint8_t {
    Centres,
    PyTorch,
    Symmetric,
    Corners,
    Starts,
    CentresToStarts
  };
  Grid grid = Grid::Centres;
  enum class Rounding : uint8_t { HalfDown, HalfUp, Down, Up };
  Rounding rounding = Rounding::HalfDown;
  /// Of the cubic kernel, at a distance of 1.
  double slope = -0.75;
  /// Elements beyond the axis get no weight. Otherwise they repeat its ends.
  bool excludesOutside = false;
};

/// Gives the axis `count` elements. A `scale`, if there is one, sets their
/// distance; it is an f64 of rank 0.
Value resample(GraphBuilder &b, Value x, int64_t axis, Size count, Value scale,
               const Sampling &how);

/// A size as an f64 of rank 0.
Value realOfSize(GraphBuilder &b, Size size);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

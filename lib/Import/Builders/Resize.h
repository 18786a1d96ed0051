// Resampling along one axis, as a weighted sum of a few gathers.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H
#define REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

struct Sampling {
  enum class Kind : uint8_t { Nearest, Linear, Cubic };

  Kind kind = Kind::Nearest;
  /// Of the cubic kernel, at a distance of 1.
  double slope = -0.75;
  /// Elements beyond the axis get no weight. Otherwise they repeat its ends.
  bool excludesOutside = false;
};

/// The values at `places` along an axis of fixed size. For Nearest they are
/// whole numbers.
Value resample(GraphBuilder &b, Value x, int64_t axis, ArrayRef<double> places,
               const Sampling &how);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

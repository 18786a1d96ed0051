// Convolutions, as products over a copy of their windows.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H
#define REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// How a window moves along one axis of an image.
struct Sliding {
  int64_t stride = 1, dilation = 1;
  int64_t before = 0, after = 0;
  /// In place of those two: as much padding as gives `size / stride` windows,
  /// with the odd element after the image or before it.
  enum class Same : uint8_t { No, OddAfter, OddBefore } same = Same::No;
};

/// The image is [batch, channels, ...] and the weights are [outputs, channels
/// / groups, ...]. The bias may be null.
Value convolve(GraphBuilder &b, Value image, Value weights, Value bias,
               ArrayRef<Sliding> how, int64_t groups);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H

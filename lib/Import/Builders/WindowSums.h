// The sums of products that make up a convolution. Images and weights hold
// floats or integers. Of a quantized type, only its one zero point counts.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_WINDOWSUMS_H
#define REFOPS_LIB_IMPORT_BUILDERS_WINDOWSUMS_H

#include "Import/Builders/Windows.h"

namespace mlir::ref::importer {

struct Convolution : Geometry {
  int64_t groups = 1;

  /// A transposed one has an entry for each spatial axis.
  struct Spread {
    /// Added to the end of the result.
    int64_t extra = 0;
    /// Of the result, if the model gives those in place of pads.
    Size size = {}, start = {};
  };
  SmallVector<Spread> spreads;
  bool isTransposed() const { return !spreads.empty(); }
};

/// The weights are [outputs, channels / groups, taps...].
Value sumWindows(GraphBuilder &b, Value image, Value weights,
                 const Convolution &how, Type sumType);

/// Of a transposed one, whose weights are [channels, outputs / groups,
/// taps...].
Value spreadWindows(GraphBuilder &b, Value image, Value weights,
                    const Convolution &how, Type sumType);

/// `element` of such a tensor, less its zero point.
Value centredElement(GraphBuilder &b, Value tensor, Value element,
                     Type sumType);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_WINDOWSUMS_H

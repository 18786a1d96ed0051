// Layers made of reductions and elementwise steps. 16-bit floats are computed
// in f32 and rounded once.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_NORMALIZATION_H
#define REFOPS_LIB_IMPORT_BUILDERS_NORMALIZATION_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

Value mean(GraphBuilder &b, Value x, ArrayRef<int64_t> axes, bool keepDims);
Value softmax(GraphBuilder &b, Value x, int64_t axis);
Value logSoftmax(GraphBuilder &b, Value x, int64_t axis);

struct Normalized {
  Value result, mean, inverseDeviation;
};

/// Normalizes over the axes from `axis` on. The bias may be null.
Normalized layerNorm(GraphBuilder &b, Value x, int64_t axis, double epsilon,
                     Value scale, Value bias);

/// `(x - mean) / sqrt(variance + epsilon) * scale + bias`. The bias may be
/// null.
Normalized normalize(GraphBuilder &b, Value x, Value mean, Value variance,
                     double epsilon, Value scale, Value bias);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_NORMALIZATION_H

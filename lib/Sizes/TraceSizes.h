#ifndef REFOPS_LIB_SIZES_TRACESIZES_H
#define REFOPS_LIB_SIZES_TRACESIZES_H

#include "mlir/Interfaces/ViewLikeInterface.h"

namespace mlir::ref {

/// Rewrites each tensor.dim and memref.dim under `root` in terms of the values
/// that the size came from, so that it can be known before anything has run.
void traceSizes(Operation *root);

/// The size of an axis of a tensor or buffer, without building anything: a
/// constant, the value that it was made with, or else null.
OpFoldResult knownSize(Value shaped, int64_t axis);

/// Whether a slice of `source` is known to take all of that axis, in order.
bool isWholeAlong(OffsetSizeAndStrideOpInterface slice, Value source,
                  int64_t axis);

} // namespace mlir::ref

#endif // REFOPS_LIB_SIZES_TRACESIZES_H

// Layers that read or write at positions that a tensor gives. One that is out
// of range fails the call before anything is touched.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_GATHER_H
#define REFOPS_LIB_IMPORT_BUILDERS_GATHER_H

#include "Import/Builders/GraphBuilder.h"
#include "Import/Builders/Scalars.h"

namespace mlir::ref::importer {

/// The indices as i64 that count from the front, once they are checked.
Value checkedIndices(GraphBuilder &b, Value indices, Size size, bool wraps);

struct Gathering {
  int64_t axis = 0;
  /// Leading axes that the data and the indices share.
  int64_t batchDims = 0;
  /// A negative index counts from the end. Otherwise it is out of range.
  bool wraps = false;
  /// The indices are i64 that the importer has kept within the axis.
  bool isInRange = false;
};

Value gather(GraphBuilder &b, Value data, Value indices, Gathering options);

/// At i64 positions that the importer has kept within the axis.
inline Value take(GraphBuilder &b, Value data, Value positions,
                  int64_t axis = 0, int64_t batchDims = 0) {
  return gather(b, data, positions,
                {axis, batchDims, /*wraps=*/false, /*isInRange=*/true});
}

/// A tensor of indices for each of the data's first few axes. They broadcast
/// against each other, as in NumPy's `data[i, j]`.
using Coordinates = SmallVector<Value>;

/// For indices whose last axis lists an index for each axis after the batch's.
Coordinates tupleCoordinates(GraphBuilder &b, Value indices, int64_t batchDims);

/// For indices along `axis`, which keep their own position on the other axes.
Coordinates elementCoordinates(GraphBuilder &b, Value indices, int64_t axis);

Value gatherAt(GraphBuilder &b, Value data, const Coordinates &at, bool wraps);

/// Writes the updates in order, or with `combiner` folds them into the data.
Value scatterAt(GraphBuilder &b, Value data, const Coordinates &at,
                Value updates, std::optional<Binary> combiner, bool wraps);

/// Adds an axis of `depth`, with `on` at each index and `off` elsewhere. Here
/// an index that is out of range is no error, and turns nothing on.
Value oneHot(GraphBuilder &b, Value indices, Size depth, int64_t axis, Value on,
             Value off);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_GATHER_H

// Layers that take some of the elements of their input.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_SLICES_H
#define REFOPS_LIB_IMPORT_BUILDERS_SLICES_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// The elements that are taken along one axis.
struct Span {
  Size offset, count;
  int64_t step = 1;
};

/// Every element, for each axis.
SmallVector<Span> wholeSpans(GraphBuilder &b, Value x);

/// Python's `start:end:step`, on an axis of `size`.
Span spanBetween(GraphBuilder &b, Size size, Size start, Size end,
                 int64_t step);

/// One element; a negative index counts from the end.
Span spanAt(GraphBuilder &b, Size size, Size index);

/// The spans must lie inside `x`.
Value slice(GraphBuilder &b, Value x, ArrayRef<Span> spans);

/// Consecutive parts along an axis, whose sizes must add up to it.
Values split(GraphBuilder &b, Value x, int64_t axis, ArrayRef<Size> sizes);
Values splitEvenly(GraphBuilder &b, Value x, int64_t axis, int64_t count);

struct Gathering {
  int64_t axis = 0;
  /// Leading axes that the data and the indices share.
  int64_t batchDims = 0;
  /// A negative index counts from the end. Otherwise it is out of range.
  bool wraps = false;
};

/// An index out of range fails the call.
Value gather(GraphBuilder &b, Value data, Value indices, Gathering options);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_SLICES_H

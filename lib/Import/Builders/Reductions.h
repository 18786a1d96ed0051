// Layers that combine the elements along some axes.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_REDUCTIONS_H
#define REFOPS_LIB_IMPORT_BUILDERS_REDUCTIONS_H

#include "Import/Builders/GraphBuilder.h"
#include "Import/Builders/Scalars.h"

namespace mlir::ref::importer {

/// `kind` is Add, Mul, Min, Max, And or Or. No axes means none.
Value reduce(GraphBuilder &b, Binary kind, Value x, ArrayRef<int64_t> axes,
             bool keepDims);

/// The least or the greatest of some integers and `bound`, as an index.
Size extreme(GraphBuilder &b, Binary kind, Value integers, int64_t bound);

/// The position of the Min or Max along an axis, as i64. NaN beats any number.
Value argBest(GraphBuilder &b, Binary kind, Value x, int64_t axis,
              bool keepDims, bool takesLast);

Integers allAxes(Value x);

/// The scalar that changes nothing in such a reduction.
Value identityOf(GraphBuilder &b, Binary kind, Type element);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_REDUCTIONS_H

// Evenly spaced numbers.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_RANGE_H
#define REFOPS_LIB_IMPORT_BUILDERS_RANGE_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// From `start` towards `limit`, which is left out. Each has one element.
/// The steps are counted in `precision`, or else in f64.
Value range(GraphBuilder &b, Value start, Value limit, Value step,
            Type precision = {});

/// 0, 1, 2 and so on as i64, along the first of `rank` axes.
Value counting(GraphBuilder &b, Size count, int64_t rank = 1);

/// For each element of a matrix, how far it lies right of the main diagonal.
Value diagonalsOf(GraphBuilder &b, Size rows, Size columns);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_RANGE_H

// Evenly spaced numbers.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_RANGE_H
#define REFOPS_LIB_IMPORT_BUILDERS_RANGE_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// From `start` towards `limit`, which is left out. Each has one element.
Value range(GraphBuilder &b, Value start, Value limit, Value step);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_RANGE_H

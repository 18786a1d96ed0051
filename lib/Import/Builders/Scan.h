// Running sums and products.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_SCAN_H
#define REFOPS_LIB_IMPORT_BUILDERS_SCAN_H

#include "Import/Builders/GraphBuilder.h"
#include "Import/Builders/Scalars.h"

namespace mlir::ref::importer {

/// `kind` is Add or Mul. With `exclusive`, a result leaves out its own element.
Value scan(GraphBuilder &b, Binary kind, Value x, int64_t axis, bool exclusive,
           bool reverse);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_SCAN_H

// Ends the function of a graph, and tidies it.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_FINISH_H
#define REFOPS_LIB_IMPORT_BUILDERS_FINISH_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// Gives the results as they are afterwards: tidying may replace any value.
Values finish(GraphBuilder &b, ArrayRef<Value> results);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_FINISH_H

// Computes each element of a result from operands that broadcast to it.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_BROADCAST_H
#define REFOPS_LIB_IMPORT_BUILDERS_BROADCAST_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// `body` takes and gives storage values, and must not refuse.
Value mapBroadcast(GraphBuilder &b, ArrayRef<Value> operands, Type element,
                   BodyFn body);

/// Broadcasts `x` against a shape from the model.
Value expand(GraphBuilder &b, Value x, ArrayRef<Size> shape);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_BROADCAST_H

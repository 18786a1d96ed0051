#ifndef REFOPS_LIB_GRAPH_PREVENTTRAPS_H
#define REFOPS_LIB_GRAPH_PREVENTTRAPS_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Keeps each tensor.extract in the body of a linalg op within its tensor.
void guardReads(Operation *loops);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_PREVENTTRAPS_H

#ifndef REFOPS_LIB_CONVERSION_REFTOLINALG_H
#define REFOPS_LIB_CONVERSION_REFTOLINALG_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Builds, ahead of a ref op, the value that can replace it. Null for any other
/// op.
Value buildLinalgFor(Operation *op, bool checkSizes);

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_REFTOLINALG_H

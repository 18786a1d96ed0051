// Sub-channel types, which only products and quant.dcast read.

#ifndef REFOPS_LIB_CONVERSION_WEIGHTSINBLOCKS_H
#define REFOPS_LIB_CONVERSION_WEIGHTSINBLOCKS_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Gives those readers the real values, and leaves bytes in place of the type.
LogicalResult lowerBlocks(Operation *root);

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_WEIGHTSINBLOCKS_H

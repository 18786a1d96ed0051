// Writes weights in blocks as IR/Strips.h lays them out.

#ifndef REFOPS_LIB_MEMORY_BLOCKPACKING_H
#define REFOPS_LIB_MEMORY_BLOCKPACKING_H

#include "IR/Strips.h"
#include "Memory/Panels.h"

namespace mlir::ref {

/// Writes into zeroed memory, and no longer needs the product.
using StripWriter = std::function<void(char *packed)>;

/// `from` is the product's rhs.
StripWriter stripWriterFor(const Product &product, const Strips &strips,
                           const Matrix &from);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_BLOCKPACKING_H

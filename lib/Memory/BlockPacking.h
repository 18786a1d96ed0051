// Writes weights in blocks as IR/Strips.h lays them out.

#ifndef REFOPS_LIB_MEMORY_BLOCKPACKING_H
#define REFOPS_LIB_MEMORY_BLOCKPACKING_H

#include "IR/Strips.h"
#include "Memory/Panels.h"

namespace mlir::ref {

/// Into zeroed memory. `from` is the product's rhs.
void writeStrips(const Product &product, const Strips &strips,
                 const Matrix &from, char *packed);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_BLOCKPACKING_H

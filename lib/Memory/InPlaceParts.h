// Has the part of a padding or a concatenation computed where it belongs, in
// place of being copied there. A large padding then fills only its border.

#ifndef REFOPS_LIB_MEMORY_INPLACEPARTS_H
#define REFOPS_LIB_MEMORY_INPLACEPARTS_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// On buffers, while copies are still memref.copy ops.
void computePartsInPlace(Operation *root);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_INPLACEPARTS_H

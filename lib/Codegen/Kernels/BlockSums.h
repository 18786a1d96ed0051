// The sums of a tile whose weights are in blocks.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_BLOCKSUMS_H
#define REFOPS_LIB_CODEGEN_KERNELS_BLOCKSUMS_H

#include "Codegen/Kernels/Tile.h"

namespace mlir::ref {

/// Over all of K, as f32: for each operand of the rows, the panel's vectors.
Values sumBlocks(const ProductKernel &kernel, const Rows &rows,
                 const Panel &panel);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_BLOCKSUMS_H

// What a tile does at the end of each block of weights.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_BLOCKSCALES_H
#define REFOPS_LIB_CODEGEN_KERNELS_BLOCKSCALES_H

#include "Codegen/Kernels/PanelReader.h"

namespace mlir::ref {

/// Adds the block's sums to the totals, in real values. `rhs` has entered it.
Values addScaledSums(const ProductKernel &kernel, const Rows &rows,
                     const PanelReader &rhs, const Index &block, Values totals,
                     ArrayRef<Value> sums);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_BLOCKSCALES_H

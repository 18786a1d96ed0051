// From a tile's sums to its results in memory.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_EPILOGUE_H
#define REFOPS_LIB_CODEGEN_KERNELS_EPILOGUE_H

#include "Codegen/Kernels/PanelReader.h"

namespace mlir::ref {

/// Puts each row's sums in the order of the columns, and finishes them.
void finishTile(const ProductKernel &kernel, const Rows &rows,
                const Panel &panel, const PanelReader &rhs,
                ArrayRef<Value> sums);

/// Runs the epilogue on some sums that are adjacent along N, and stores them.
void finishSums(const ProductKernel &kernel, const Position &first,
                const Extent &extent, Value sums);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_EPILOGUE_H

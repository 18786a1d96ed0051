// Which layers some tensors need, and in what order they can run.

#ifndef REFOPS_LIB_IMPORT_LAYERORDER_H
#define REFOPS_LIB_IMPORT_LAYERORDER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace mlir::ref::importer {

/// Layers are numbered as the file lists them, and stay in that order as far as
/// they can. `sourcesOf` gives those whose results a layer reads. Layers in a
/// cycle come out too, and one of them then finds an input missing.
std::vector<size_t>
orderLayers(size_t count, llvm::ArrayRef<size_t> wanted,
            llvm::function_ref<llvm::SmallVector<size_t>(size_t)> sourcesOf);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_LAYERORDER_H

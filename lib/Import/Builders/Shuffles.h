// Layers that trade blocks of pixels for channels, or for images of the batch.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_SHUFFLES_H
#define REFOPS_LIB_IMPORT_BUILDERS_SHUFFLES_H

#include "Import/Builders/Windows.h"

namespace mlir::ref::importer {

/// Of an image with two spatial axes. Among the channels, a pixel's place in
/// its block counts slowest, or with `placeIsLast` fastest.
Value depthToSpace(GraphBuilder &b, Value image, Channels channels,
                   int64_t block, bool placeIsLast = false);
Value spaceToDepth(GraphBuilder &b, Value image, Channels channels,
                   int64_t block, bool placeIsLast = false);

/// The blocks lie along the axes after the batch.
Value batchToSpace(GraphBuilder &b, Value x, ArrayRef<int64_t> block);
Value spaceToBatch(GraphBuilder &b, Value x, ArrayRef<int64_t> block);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_SHUFFLES_H

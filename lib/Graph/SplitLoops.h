#ifndef REFOPS_LIB_GRAPH_SPLITLOOPS_H
#define REFOPS_LIB_GRAPH_SPLITLOOPS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ref {

/// Upstream's img2col counts all pixels in one loop and all taps in another,
/// and divides to find its windows. This splits such a loop at its divisor,
/// until the windows are plain sums of loops again.
LogicalResult splitDividedLoop(linalg::GenericOp op, PatternRewriter &rewriter);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_SPLITLOOPS_H

#ifndef REFOPS_LIB_GRAPH_EVALUATECONSTANTS_H
#define REFOPS_LIB_GRAPH_EVALUATECONSTANTS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ref {

/// Replaces the op by a constant, if ref-evaluate-constants would.
void evaluateConstant(linalg::GenericOp op);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_EVALUATECONSTANTS_H

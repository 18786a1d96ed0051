// The body of a sum of products, as the kernels can take it.

#ifndef REFOPS_LIB_GRAPH_FACTORS_H
#define REFOPS_LIB_GRAPH_FACTORS_H

#include "IR/Product.h"

namespace mlir::ref {

/// What the body adds to its one output, or null.
Value summandOf(linalg::GenericOp op);

/// The same, if it is a multiplication.
Operation *termOf(linalg::GenericOp op);

/// Matches widen(operand) - zero.
std::optional<NewFactor> matchFactor(linalg::GenericOp op, Value value);

/// What an op gives that adds `sums` to its initial values.
Value addStart(OpsBuilder &b, Value sums, Value start);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_FACTORS_H

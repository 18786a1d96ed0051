// The element types that the two products accept.

#ifndef REFOPS_LIB_DIALECT_ELEMENTTYPES_H
#define REFOPS_LIB_DIALECT_ELEMENTTYPES_H

#include "Dialect/Sizes.h"

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Checks the types of input, weights, bias (if any) and result against the
/// legal combinations. Per-axis weights must be so along `columnAxis`.
LogicalResult verifyProductTypes(Operation *op, int64_t columnAxis);

/// Requires that a per-axis operand has one scale for each of `n` columns, and
/// returns the more static of the two counts.
Size matchScaleCount(SizeAlgebra &sizes, Value operand, StringRef name, Size n);

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_ELEMENTTYPES_H

// The element types that the two products accept.

#ifndef REFOPS_LIB_DIALECT_ELEMENTTYPES_H
#define REFOPS_LIB_DIALECT_ELEMENTTYPES_H

#include "Dialect/Sizes.h"

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Checks the types of input, weights, bias (if any) and result against the
/// legal combinations. Per-axis weights must be so along `columnAxis`.
LogicalResult verifyProductTypes(Operation *op, int64_t columnAxis,
                                 int64_t depthAxis);

/// Of a tensor of a sub-channel type. Gives the one axis that has blocks, which
/// must be `axis` if that is given.
FailureOr<int64_t> verifyBlocks(Operation *op, Type type,
                                std::optional<int64_t> axis);

/// Requires that a per-axis operand has one scale for each of `n` columns, and
/// returns the more static of the two counts.
Size matchScaleCount(SizeAlgebra &sizes, Value operand, StringRef name, Size n);

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_ELEMENTTYPES_H

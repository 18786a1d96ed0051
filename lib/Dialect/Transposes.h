// Recognizes the transposes that a product can absorb as an attribute.

#ifndef REFOPS_LIB_DIALECT_TRANSPOSES_H
#define REFOPS_LIB_DIALECT_TRANSPOSES_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ref {

/// The source of a linalg.transpose that swaps `axis` with the next and nothing
/// else, or null.
inline Value sourceOfSwap(Value operand, int64_t axis) {
  auto transpose = operand.getDefiningOp<linalg::TransposeOp>();
  // A per-axis type names its axis, which a transpose does not renumber.
  if (!transpose || !transpose.hasPureTensorSemantics() ||
      isa<quant::UniformQuantizedPerAxisType,
          quant::UniformQuantizedSubChannelType>(getElementTypeOrSelf(operand)))
    return {};
  SmallVector<int64_t> permutation(transpose.getPermutation());
  std::swap(permutation[axis], permutation[axis + 1]);
  return llvm::is_sorted(permutation) ? transpose.getInput() : Value();
}

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_TRANSPOSES_H

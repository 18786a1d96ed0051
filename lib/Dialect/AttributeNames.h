// Refuses attributes that an op would otherwise ignore.

#ifndef REFOPS_LIB_DIALECT_ATTRIBUTENAMES_H
#define REFOPS_LIB_DIALECT_ATTRIBUTENAMES_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// MLIR keeps an attribute of any name. On square matrices, a misspelt
/// `transpose_rhs` would pass every other rule and give wrong numbers.
inline LogicalResult verifyAttributeNames(Operation *op) {
  // G2
  for (NamedAttribute attribute : op->getDiscardableAttrs()) {
    if (attribute.getName().getValue().contains('.'))
      continue;
    InFlightDiagnostic error = op->emitOpError("has the unknown attribute ");
    error << attribute.getName() << "; its own are ";
    llvm::interleaveComma(op->getName().getAttributeNames(), error,
                          [&](StringAttr name) { error << name.getValue(); });
    return error;
  }
  return success();
}

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_ATTRIBUTENAMES_H

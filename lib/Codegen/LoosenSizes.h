#ifndef REFOPS_LIB_CODEGEN_LOOSENSIZES_H
#define REFOPS_LIB_CODEGEN_LOOSENSIZES_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// Each shape of weights takes tens of milliseconds to compile. Where there are
/// very many, this makes N and K a `?` for those that are a small share of all
/// the weights, so that they share their code.
void loosenRareSizes(Operation *root);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_LOOSENSIZES_H

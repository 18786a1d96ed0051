// Leaves out the padding of a batch of sequences.

#ifndef REFOPS_LIB_ENTRIES_PADDING_H
#define REFOPS_LIB_ENTRIES_PADDING_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops {

/// Puts a function in the entry's place that calls it for each row of the input
/// `mask`, with the positions up to that row's last non-zero.
llvm::Error skipPadding(mlir::func::FuncOp entry, llvm::StringRef mask);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_PADDING_H

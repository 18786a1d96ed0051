// Results that are parts of tensors, as in `logits[:, -1]`.

#ifndef REFOPS_LIB_ENTRIES_SUBSCRIPTS_H
#define REFOPS_LIB_ENTRIES_SUBSCRIPTS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops {

/// The name before the subscript, or all of `result` if it ends in none.
llvm::StringRef wholeOf(llvm::StringRef result);

/// Cuts each of the entry's first results that has the name of that one's whole
/// down to its part, and names it so.
llvm::Error takeParts(mlir::func::FuncOp entry,
                      llvm::ArrayRef<std::string> results);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_SUBSCRIPTS_H

// Narrows the entries of an MLIR program by name, as importing does for a
// model.

#ifndef REFOPS_LIB_ENTRIES_SELECTION_H
#define REFOPS_LIB_ENTRIES_SELECTION_H

#include "RefOps/Tensor/TensorInfo.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace refops {

std::vector<mlir::func::FuncOp> entriesOf(mlir::ModuleOp module);

/// Gives a copy to change, which takes the entry's place. Its callers keep the
/// function as it was.
mlir::func::FuncOp detachFromCallers(mlir::func::FuncOp entry);

/// Fixes the `?` sizes of the entry's arguments. The body keeps its types.
void setShapes(mlir::func::FuncOp entry, llvm::ArrayRef<Shape> shapes);

/// Puts a copy in the entry's place that has these sizes and, if any are
/// named, only these results. Of a part, it gives the whole; see takeParts.
llvm::Error narrow(mlir::func::FuncOp entry,
                   llvm::ArrayRef<std::string> results,
                   const std::map<std::string, int64_t> &sizes);

/// The names of its results; none if it has no signature.
std::vector<std::string> resultNamesOf(mlir::func::FuncOp entry);

/// What follows `narrow`, or an import. A row of `padding` runs at its own
/// sizes, so with one, `sizes` must have been left for the loop around the
/// rows.
llvm::Error padAndCut(mlir::func::FuncOp entry,
                      llvm::ArrayRef<std::string> results,
                      const std::map<std::string, int64_t> &sizes,
                      llvm::StringRef padding);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_SELECTION_H

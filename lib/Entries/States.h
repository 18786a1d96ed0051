// What an entry carries from one call to the next.

#ifndef REFOPS_LIB_ENTRIES_STATES_H
#define REFOPS_LIB_ENTRIES_STATES_H

#include "RefOps/Tensor/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace refops {

/// The inputs and results that CompileOptions::states names.
llvm::Expected<std::vector<State>>
findStates(const Signature &signature, llvm::ArrayRef<std::string> pairs);

/// Adds the states' results to some that were chosen, as patterns.
void keepStates(std::vector<std::string> &results,
                llvm::ArrayRef<std::string> pairs);

/// Replaces each result that has a `*` by those of `names` that it matches, and
/// that are not chosen yet.
std::vector<std::string> expandResults(llvm::ArrayRef<std::string> results,
                                       llvm::ArrayRef<std::string> names);

/// Marks the results that CompileOptions::states names, and the variables.
llvm::Error markStates(mlir::func::FuncOp entry, const Signature &signature,
                       llvm::ArrayRef<std::string> pairs);

/// Makes a variable of each mutable ml_program.global that an entry uses in its
/// own block. Any other use stays, and is refused when it is compiled.
void makeVariables(mlir::ModuleOp module);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_STATES_H

// The largest programs that RefOps takes. docs/limits.md states them.

#ifndef REFOPS_LIB_PROGRAM_PROGRAMLIMITS_H
#define REFOPS_LIB_PROGRAM_PROGRAMLIMITS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace refops {

/// MLIR's parser recurses at each bracket, and would overflow the stack.
llvm::Error checkNesting(llvm::StringRef text);

/// Emits an error at the first op of a valid module that is past a limit.
mlir::LogicalResult checkLimits(mlir::ModuleOp module);

/// Fails if there is no memory for the constants in their compiled form.
llvm::Error checkMemoryForConstants(mlir::ModuleOp module);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_PROGRAMLIMITS_H

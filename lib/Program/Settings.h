// What the compile options ask of the pipeline, beyond a target.

#ifndef REFOPS_LIB_PROGRAM_SETTINGS_H
#define REFOPS_LIB_PROGRAM_SETTINGS_H

#include "RefOps/Engine/Program.h"
#include "RefOps/Pipelines/Pipelines.h"

namespace refops {

/// Whether the options ask for bf16 on a CPU that has no dot for it. Products
/// then stay as they are.
bool asksForUselessBF16(const CompileOptions &options, llvm::StringRef triple);

llvm::Error setPrecision(mlir::ref::RefToLLVMOptions &pipeline,
                         const CompileOptions &options);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_SETTINGS_H

// What the commands need beyond RefOps/Engine/Object.h.

#ifndef REFOPS_LIB_EXPORT_AHEADOFTIME_H
#define REFOPS_LIB_EXPORT_AHEADOFTIME_H

#include "RefOps/Engine/Object.h"

namespace refops {

/// Whether a file's name is that of a shared library.
bool namesSharedLibrary(llvm::StringRef path);

/// Prints MLIR: all of it, or only one entry if the options name one or give
/// its shapes.
llvm::Error printProgram(const Program &program, const CompileOptions &options,
                         llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_AHEADOFTIME_H

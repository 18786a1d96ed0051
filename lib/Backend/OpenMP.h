// The few functions of LLVM's OpenMP library that generated code calls, on the
// threads of System/Team.h. The library itself is no guest for a host process:
// it aborts beside a second copy or when a thread is refused, and may pin the
// caller.

#ifndef REFOPS_LIB_BACKEND_OPENMP_H
#define REFOPS_LIB_BACKEND_OPENMP_H

#include "llvm/ADT/StringRef.h"

namespace refops {

/// Whether the symbol is one of the OpenMP library's.
bool isOpenMPSymbol(llvm::StringRef name);

/// Null for one that --ref-share-threads does not lead to.
void *findOpenMPFunction(llvm::StringRef name);

} // namespace refops

#endif // REFOPS_LIB_BACKEND_OPENMP_H

// Links an object into a shared library, with the system's C compiler.

#ifndef REFOPS_LIB_EXPORT_SHAREDLIBRARY_H
#define REFOPS_LIB_EXPORT_SHAREDLIBRARY_H

#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/TargetParser/Triple.h"

namespace refops {

llvm::Error linkSharedLibrary(
    llvm::function_ref<llvm::Error(llvm::raw_pwrite_stream &)> writeObject,
    const llvm::Triple &triple, bool needsOpenMP, llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_SHAREDLIBRARY_H

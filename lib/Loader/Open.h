// Opens even a model of which no entry can be imported, for --describe.

#ifndef REFOPS_LIB_LOADER_OPEN_H
#define REFOPS_LIB_LOADER_OPEN_H

#include "RefOps/Loader/Loader.h"
#include "System/Mappings.h"

namespace refops {

llvm::Expected<Program> openProgram(llvm::StringRef bytes, llvm::StringRef path,
                                    const LoadOptions &options,
                                    const SharedFile &mapped = {});
llvm::Expected<Program> openFile(llvm::StringRef path,
                                 const LoadOptions &options);

} // namespace refops

#endif // REFOPS_LIB_LOADER_OPEN_H

// Opens even a model of which no entry can be imported, for --describe, and
// tells what its file says of itself.

#ifndef REFOPS_LIB_LOADER_OPEN_H
#define REFOPS_LIB_LOADER_OPEN_H

#include "Import/Metadata.h"
#include "RefOps/Loader/Loader.h"

namespace refops {

llvm::Expected<Program>
openProgram(llvm::StringRef bytes, llvm::StringRef path,
            const LoadOptions &options,
            mlir::ref::importer::Metadata *metadata = nullptr);
llvm::Expected<Program>
openFile(llvm::StringRef path, const LoadOptions &options,
         mlir::ref::importer::Metadata *metadata = nullptr);

/// Of a model, which it does not import.
llvm::Expected<mlir::ref::importer::Metadata>
metadataOfFile(llvm::StringRef path);

} // namespace refops

#endif // REFOPS_LIB_LOADER_OPEN_H

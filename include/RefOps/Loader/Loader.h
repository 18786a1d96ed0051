// Opens a program in any format that this build reads: MLIR text or bytecode,
// TFLite, Circle or ONNX.

#ifndef REFOPS_LOADER_LOADER_H
#define REFOPS_LOADER_LOADER_H

#include "RefOps/Engine/Program.h"

namespace refops {

llvm::Expected<Program> loadProgram(llvm::StringRef path);

/// Does not keep the bytes. `path` names them in messages, and tells an ONNX
/// model's format and the folder of its external data.
llvm::Expected<Program> parseProgram(llvm::StringRef bytes,
                                     llvm::StringRef path = "<memory>");

} // namespace refops

#endif // REFOPS_LOADER_LOADER_H

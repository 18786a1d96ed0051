// MLIR's bytecode reader trusts its input: damage can crash it, hang it, or
// give attributes that crash whoever uses them.

#ifndef REFOPS_LIB_PROGRAM_BYTECODE_H
#define REFOPS_LIB_PROGRAM_BYTECODE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace refops {

/// Has a child process read the program, check it and write it anew, so that
/// this one reads only what MLIR's writer made of a valid program.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
soundBytecode(llvm::StringRef bytes, llvm::StringRef path);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_BYTECODE_H

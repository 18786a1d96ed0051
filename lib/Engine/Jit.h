// Compiles a program into this process.

#ifndef REFOPS_LIB_ENGINE_JIT_H
#define REFOPS_LIB_ENGINE_JIT_H

#include "RefOps/Engine/Program.h"

namespace refops {

/// The caller holds the program's lock.
llvm::Expected<Executable> compileInProcess(Program::Impl &program,
                                            const CompileOptions &options);

} // namespace refops

#endif // REFOPS_LIB_ENGINE_JIT_H

// Compiles a program into this process.

#ifndef REFOPS_LIB_RUNTIME_JIT_H
#define REFOPS_LIB_RUNTIME_JIT_H

#include "RefOps/Engine/Program.h"

namespace llvm {
class Module;
} // namespace llvm

namespace refops {

/// Lets a test run the code of a CPU that the host is not.
struct Emulation {
  llvm::StringRef triple;
  /// Replaces the CPU's intrinsics with portable instructions.
  llvm::function_ref<void(llvm::Module &)> makePortable;
};

/// The caller holds the program's lock.
llvm::Expected<Executable> compileInProcess(Program::Impl &program,
                                            const CompileOptions &options,
                                            const Emulation &emulation = {});

} // namespace refops

#endif // REFOPS_LIB_RUNTIME_JIT_H

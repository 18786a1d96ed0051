// Runs the code of any x86-64 or AArch64 CPU on this host.

#ifndef REFOPS_TEST_DIFFERENTIAL_EMULATION_H
#define REFOPS_TEST_DIFFERENTIAL_EMULATION_H

#include "RefOps/Engine/Program.h"

namespace refops::differential {

/// Whether the host cannot run code for that CPU. Names that start with
/// "cortex" or "neoverse" are AArch64.
bool needsEmulation(llvm::StringRef cpu);

/// Compiles the LLVM IR of `options.cpu` for the host, with its dot products
/// spelt out.
llvm::Expected<Executable> emulate(Program &program,
                                   const CompileOptions &options);

/// Makes that CPU's own object code, only to see that it can be made.
llvm::Error compileForCpu(Program program, const CompileOptions &options);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_EMULATION_H

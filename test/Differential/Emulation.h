// Runs the code of any x86-64 or AArch64 CPU on this host.

#ifndef REFOPS_TEST_DIFFERENTIAL_EMULATION_H
#define REFOPS_TEST_DIFFERENTIAL_EMULATION_H

#include "RefOps/Engine/Program.h"

namespace refops::differential {

/// If the host cannot run `options.cpu`, that CPU's LLVM IR is compiled for the
/// host, with its dot products spelt out. Its own object code is made too, but
/// only to see that it can be. Names that start with "cortex" are AArch64.
llvm::Expected<Executable> compileOrEmulate(mlir::ModuleOp module,
                                            const CompileOptions &options);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_EMULATION_H

// What code that runs in this process needs from it.

#ifndef REFOPS_LIB_RUNTIME_HOST_H
#define REFOPS_LIB_RUNTIME_HOST_H

#include "llvm/Target/TargetMachine.h"

namespace refops {

/// Fails if the machine's code may hold an instruction that the host lacks.
llvm::Error checkHostRuns(const llvm::TargetMachine &machine);

/// A function of the C library or of Backend/OpenMP.h, or the profile's clock.
llvm::Expected<void *> findHostFunction(llvm::StringRef name);

} // namespace refops

#endif // REFOPS_LIB_RUNTIME_HOST_H

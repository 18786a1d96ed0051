// Work that the compiler spreads over the process's cores.

#ifndef REFOPS_LIB_SYSTEM_JOBS_H
#define REFOPS_LIB_SYSTEM_JOBS_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace refops {

/// Runs each job once, and starts them in order. The threads that help end with
/// the call, so neither a fork nor the host meets them later.
void forEachJob(size_t count, llvm::function_ref<void(size_t)> job);

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_JOBS_H

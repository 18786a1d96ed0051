// Which CPUs the process may use, and how many threads it should.

#ifndef REFOPS_LIB_SYSTEM_CPUS_H
#define REFOPS_LIB_SYSTEM_CPUS_H

#include "llvm/ADT/StringRef.h"

#include <sched.h>

namespace refops {

/// Those of the calling thread and of the main one, as they were before any
/// OpenMP library in the process pinned them.
cpu_set_t usableCpus();

/// One for each usable core that adds speed, or fewer if a CPU quota or
/// OpenMP's variables say so.
unsigned defaultThreadCount(llvm::StringRef devices = "/sys/devices");

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_CPUS_H

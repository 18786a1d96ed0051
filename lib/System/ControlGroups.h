// What the process's control groups allow it: the least over its own group and
// all those above, in version 1 and in version 2.

#ifndef REFOPS_LIB_SYSTEM_CONTROLGROUPS_H
#define REFOPS_LIB_SYSTEM_CONTROLGROUPS_H

#include "llvm/ADT/StringRef.h"

namespace refops {

constexpr uint64_t kUnlimited = UINT64_MAX;
constexpr llvm::StringLiteral kThisProcess = "/proc/self";

/// The quota of CPU time, as a number of CPUs, rounded up.
uint64_t cpuQuota(llvm::StringRef process = kThisProcess);

/// In bytes. Cached files count as free: the kernel drops them on demand.
uint64_t memoryLeftInControlGroups(llvm::StringRef process = kThisProcess);

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_CONTROLGROUPS_H

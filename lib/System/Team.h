// The threads that share a call. Each calling thread has helpers of its own,
// which start on first need and end with it, so callers never wait for each
// other. A child of fork starts new ones.

#ifndef REFOPS_LIB_SYSTEM_TEAM_H
#define REFOPS_LIB_SYSTEM_TEAM_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace refops {

/// Runs `work` on this thread and on helpers, `threads` in all, and returns
/// when all have finished. They are fewer if the process has fewer CPUs, or the
/// system refuses a thread. `work` must not call this again.
void runInTeam(unsigned threads, llvm::function_ref<void()> work);

// For `work` to call.

unsigned teamSize();

/// The caller of runInTeam is 0.
unsigned indexInTeam();

/// Returns when the whole team has called it.
void waitForTeam();

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_TEAM_H

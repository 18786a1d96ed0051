// The threads that share a call. Calling threads share one set of helpers,
// which start on first need and end with the last caller. A call takes those
// that are free, so callers never wait for each other. A child of fork starts
// new ones.

#ifndef REFOPS_LIB_SYSTEM_TEAM_H
#define REFOPS_LIB_SYSTEM_TEAM_H

#include "llvm/ADT/STLFunctionalExtras.h"

namespace refops {

/// Runs `work` on this thread, and on each of up to `threads` - 1 helpers that
/// gets a CPU before it is over. They are fewer if the process has fewer CPUs,
/// other calls have them, or the system refuses a thread. `work` must not call
/// this again.
void runInTeam(unsigned threads, llvm::function_ref<void()> work);

// For `work` to call.

unsigned teamSize();

/// The caller of runInTeam is 0.
unsigned indexInTeam();

/// `work` is a row of steps, the same on every thread, each of some `parts`.
/// Gives a part that is this thread's to do, after the one that it has
/// `finished`, which is -1 at the start of a step. Once all parts are done,
/// by whichever threads, gives `parts` or more.
intptr_t nextPart(intptr_t parts, intptr_t finished);

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_TEAM_H

// Measuring whole calls.

#ifndef REFOPS_TOOLS_REF_RUNNER_TIMING_H
#define REFOPS_TOOLS_REF_RUNNER_TIMING_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <chrono>

namespace refops {

class Stopwatch {
public:
  double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

struct CallTimes {
  double medianNanoseconds = 0;
  double minNanoseconds = 0;
  size_t calls = 0;
};

/// Warms up, then times calls for about that long.
CallTimes timeCalls(llvm::function_ref<void()> call, double seconds);

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_TIMING_H

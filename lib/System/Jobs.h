// Work that the compiler spreads over the process's cores.

#ifndef REFOPS_LIB_SYSTEM_JOBS_H
#define REFOPS_LIB_SYSTEM_JOBS_H

#include "llvm/ADT/STLFunctionalExtras.h"

#include <atomic>
#include <functional>
#include <pthread.h>
#include <vector>

namespace refops {

/// Runs each job once, and starts them in order, on the other cores at first.
/// The threads that help end with it, so neither a fork nor the host meets them
/// later.
class Jobs {
public:
  Jobs(size_t count, std::function<void(size_t)> job);
  /// Drops the jobs that have not started.
  ~Jobs();

  /// Takes part, and waits until all are done.
  void finish();

private:
  void work();

  size_t count;
  std::function<void(size_t)> job;
  std::atomic<size_t> next = 0;
  std::vector<pthread_t> helpers;
};

inline void forEachJob(size_t count, llvm::function_ref<void(size_t)> job) {
  Jobs(count, job).finish();
}

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_JOBS_H

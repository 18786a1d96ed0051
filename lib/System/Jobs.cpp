#include "System/Jobs.h"

#include "System/Cpus.h"
#include "System/Threads.h"

#include <algorithm>
#include <atomic>
#include <vector>

void refops::forEachJob(size_t count, llvm::function_ref<void(size_t)> job) {
  std::atomic<size_t> next = 0;
  auto work = [&] {
    for (size_t number = next++; number < count; number = next++)
      job(number);
  };
  auto help = [](void *shared) -> void * {
    (*static_cast<decltype(work) *>(shared))();
    return nullptr;
  };
  size_t threads =
      count < 2 ? 1 : std::min<size_t>(count, defaultThreadCount());
  std::vector<pthread_t> helpers;
  for (pthread_t thread{};
       helpers.size() + 1 < threads && startThread(thread, help, &work);)
    helpers.push_back(thread);
  work();
  for (pthread_t thread : helpers)
    pthread_join(thread, nullptr);
}

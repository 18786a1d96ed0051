#include "System/Jobs.h"

#include "System/Cpus.h"
#include "System/Threads.h"

#include <algorithm>
#include <utility>

using refops::Jobs;

Jobs::Jobs(size_t count, std::function<void(size_t)> job)
    : count(count), job(std::move(job)) {
  auto help = [](void *shared) -> void * {
    static_cast<Jobs *>(shared)->work();
    return nullptr;
  };
  size_t threads =
      count < 2 ? 1 : std::min<size_t>(count, defaultThreadCount());
  for (pthread_t thread{};
       helpers.size() + 1 < threads && startThread(thread, help, this);)
    helpers.push_back(thread);
}

Jobs::~Jobs() {
  next = count;
  finish();
}

void Jobs::work() {
  for (size_t number = next++; number < count; number = next++)
    job(number);
}

void Jobs::finish() {
  work();
  for (pthread_t thread : std::exchange(helpers, {}))
    pthread_join(thread, nullptr);
}

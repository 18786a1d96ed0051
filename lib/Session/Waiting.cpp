#include "Session/Waiting.h"

#include "Session/Progress.h"

#include <unistd.h>

using namespace std::chrono_literals;
using Outcome = std::future<llvm::Error>;

/// To destroy a future waits for its work. These end with the thread, so ahead
/// of LLVM's statics at an exit. A child of fork has nothing to wait for.
static void leave(Outcome outcome) {
  thread_local std::vector<std::shared_ptr<Outcome>> stopping;
  llvm::erase_if(stopping, [](const std::shared_ptr<Outcome> &one) {
    return one->wait_for(0s) == std::future_status::ready;
  });
  stopping.emplace_back(new Outcome(std::move(outcome)),
                        [process = getpid()](Outcome *ending) {
                          if (process == getpid())
                            delete ending;
                        });
}

llvm::Error
refops::waitFor(const char *activity, const SessionOptions &options,
                std::function<llvm::Error(const std::atomic<bool> &)> work) {
  std::optional<Progress> progress;
  if (options.showsProgress)
    progress.emplace(activity);
  auto stops = std::make_shared<std::atomic<bool>>(false);
  if (!options.isCancelled)
    return work(*stops);
  Outcome outcome = std::async([work = std::move(work), stops]() mutable {
    return std::exchange(work, nullptr)(*stops);
  });
  while (outcome.wait_for(20ms) == std::future_status::timeout) {
    if (options.isCancelled()) {
      *stops = true;
      leave(std::move(outcome));
      return llvm::createStringError(std::errc::operation_canceled,
                                     "%s was cancelled", activity);
    }
  }
  return outcome.get();
}

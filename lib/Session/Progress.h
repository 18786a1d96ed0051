// A sign of life during a long step.

#ifndef REFOPS_LIB_SESSION_PROGRESS_H
#define REFOPS_LIB_SESSION_PROGRESS_H

#include <future>

namespace refops {

/// Once it has lived for two seconds, counts them on standard error if that is
/// a terminal. It takes its line away again.
class Progress {
public:
  explicit Progress(const char *activity);
  ~Progress();

private:
  std::promise<void> finished;
  std::future<void> ticker;
};

template <typename Step>
auto withProgress(const char *activity, Step step) {
  Progress progress(activity);
  return step();
}

} // namespace refops

#endif // REFOPS_LIB_SESSION_PROGRESS_H

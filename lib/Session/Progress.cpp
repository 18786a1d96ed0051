#include "Session/Progress.h"

#include "llvm/Support/Process.h"

#include <cstdio>

using namespace refops;

static void tick(const char *activity, const std::future<void> &finished) {
  int width = 0;
  for (int seconds = 1; finished.wait_for(std::chrono::seconds(1)) ==
                        std::future_status::timeout;
       ++seconds)
    if (seconds >= 2)
      width = std::fprintf(stderr, "\r%s... %d s", activity, seconds);
  if (width > 0)
    std::fprintf(stderr, "\r%*s\r", width, "");
}

Progress::Progress(const char *activity) {
  if (llvm::sys::Process::StandardErrIsDisplayed())
    ticker =
        std::async(std::launch::async, tick, activity, finished.get_future());
}

// The ticker's destructor then waits for its thread.
Progress::~Progress() { finished.set_value(); }

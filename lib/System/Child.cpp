#include "System/Child.h"

#include "System/Files.h"
#include "System/Mappings.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace refops;
using namespace std::chrono_literals;

namespace {
/// Memory that the child writes and the parent reads.
class Answer final : public llvm::MemoryBuffer, public llvm::raw_ostream {
public:
  explicit Answer(size_t capacity)
      : raw_ostream(/*unbuffered=*/true), capacity(capacity),
        start(mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {}
  ~Answer() override {
    if (exists())
      munmap(start, capacity);
  }

  bool exists() const { return start != MAP_FAILED; }
  void setSize(size_t size) { init(at(0), at(size), false); }

private:
  char *at(size_t offset) const { return static_cast<char *>(start) + offset; }
  MemoryBuffer::BufferKind getBufferKind() const override {
    return MemoryBuffer_MMap;
  }
  uint64_t current_pos() const override { return written; }
  void write_impl(const char *bytes, size_t size) override {
    if (size > capacity - written)
      _exit(1);
    std::copy_n(bytes, size, at(written));
    written += size;
  }

  size_t capacity, written = 0;
  void *start;
};
} // namespace

/// Whatever befalls the child, none of the host's handlers must run in it.
static void confine(const Allowance &allowance) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  std::ignore = std::signal(SIGABRT, SIG_DFL);
  std::set_new_handler([] { _exit(1); });
  std::set_terminate([] { _exit(1); });
  auto end = [](void *, const char *, bool) { _exit(1); };
  llvm::remove_fatal_error_handler();
  llvm::install_fatal_error_handler(end);
  llvm::remove_bad_alloc_error_handler();
  llvm::install_bad_alloc_error_handler(end);

  uint64_t pages = numberAfter(readSystemFile("/proc/self/statm")).value_or(0);
  rlimit memory{};
  getrlimit(RLIMIT_AS, &memory);
  memory.rlim_cur = std::min<uint64_t>(
      memory.rlim_cur, pages * sysconf(_SC_PAGESIZE) + allowance.memoryBytes);
  if (pages != 0)
    setrlimit(RLIMIT_AS, &memory);
  prctl(PR_SET_DUMPABLE, 0);
}

[[noreturn]] static void
beChild(const Allowance &allowance, Answer &answer, int pipe,
        llvm::function_ref<void(llvm::raw_ostream &)> work) noexcept {
  if (pipe != STDERR_FILENO)
    close(STDERR_FILENO);
  confine(allowance);
  work(answer);
  size_t size = answer.tell();
  _exit(write(pipe, &size, sizeof size) < 0);
}

static std::chrono::nanoseconds cpuTimeOf(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0)
    clock_gettime(clock, &time);
  return time.tv_sec * 1s + time.tv_nsec * 1ns;
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
refops::askChild(const Allowance &allowance,
                 llvm::function_ref<void(llvm::raw_ostream &)> work) {
  // A lock that another thread holds at the fork stays locked in the child. So
  // one that stands still is replaced, with more patience each time.
  for (auto patience = 100ms; patience < 30s; patience *= 2) {
    auto answer = std::make_unique<Answer>(allowance.answerBytes);
    // The end is told by a pipe, since the host may reap children itself.
    int ends[2];
    if (!answer->exists() || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
      return llvm::errorCodeToError(llvm::errnoAsErrorCode());
    pid_t child = forkBriefly();
    if (child == 0)
      beChild(allowance, *answer, ends[1], work);
    std::error_code refusal = llvm::errnoAsErrorCode();
    close(ends[1]);

    bool standsStill = false;
    pollfd end{ends[0], POLLIN, 0};
    auto lastMoved = std::chrono::steady_clock::now();
    for (auto used = 0ns; poll(&end, 1, 20) <= 0;) {
      auto now = std::chrono::steady_clock::now();
      if (auto before = std::exchange(used, cpuTimeOf(child)); before != used)
        lastMoved = now;
      standsStill = now - lastMoved > patience;
      if (child > 0 && (standsStill || used > allowance.cpuTime)) {
        kill(child, SIGKILL);
        break;
      }
    }
    size_t size = 0;
    bool hasAnswered = read(ends[0], &size, sizeof size) > 0;
    close(ends[0]);
    if (child < 0)
      return llvm::errorCodeToError(refusal);
    llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
    answer->setSize(size);
    if (hasAnswered || !standsStill)
      return hasAnswered ? std::move(answer) : nullptr;
  }
  return llvm::createStringError("it does not run");
}

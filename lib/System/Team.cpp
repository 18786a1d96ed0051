#include "System/Team.h"

#include "System/Cpus.h"

#include "llvm/ADT/StringRef.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <climits>
#include <csignal>
#include <deque>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

using namespace refops;
using namespace std::chrono_literals;

/// A waiting thread first only spins. Then it offers its CPU between looks, in
/// case the thread that it waits for needs that one. At last it sleeps: waking
/// takes some 50 us, which is little after so long a wait.
constexpr auto kYieldAfter = 20us;
constexpr auto kSleepAfter = 2ms;
/// Reading the clock takes about as long as a look or two.
constexpr int kLooksPerClockReading = 32;

/// CPUs fetch their 64-byte lines in pairs.
constexpr size_t kCacheLine = 128;

static void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Linux often wakes a thread on its waker's CPU, and takes milliseconds to
/// part the two.
static void leaveCpu(int cpu) {
  cpu_set_t allowed;
  if (sched_getcpu() != cpu ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  cpu_set_t others = allowed;
  CPU_CLR(cpu, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

namespace {

/// Counts how often something has happened, for threads to wait on.
class alignas(kCacheLine) Event {
public:
  uint32_t count() const { return times.load(); }

  void signal() {
    ++times;
    if (sleepers != 0)
      syscall(SYS_futex, &times, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

  /// Waits until the count is no longer `seen`, and tells whether it slept.
  bool waitPast(uint32_t seen, bool maySpin) {
    if (maySpin && spinPast(seen))
      return false;
    ++sleepers;
    while (count() == seen)
      syscall(SYS_futex, &times, FUTEX_WAIT_PRIVATE, seen, nullptr);
    --sleepers;
    return true;
  }

private:
  bool spinPast(uint32_t seen) const {
    std::chrono::steady_clock::time_point start;
    for (bool isFirst = true;; isFirst = false) {
      for (int look = 0; look < kLooksPerClockReading; ++look, relax())
        if (count() != seen)
          return true;
      auto now = std::chrono::steady_clock::now();
      if (isFirst)
        start = now;
      if (now - start > kSleepAfter)
        return false;
      if (now - start > kYieldAfter)
        sched_yield();
    }
  }

  std::atomic<uint32_t> times = 0, sleepers = 0;
};

class Team {
public:
  ~Team();

  void run(unsigned threads, llvm::function_ref<void()> work);
  unsigned size() const { return task.size; }
  void meet() {
    uint32_t seen = allArrived.count();
    if (!arrive())
      allArrived.waitPast(seen, maySpin);
  }

private:
  struct Helper {
    Event called;
    Team *team = nullptr;
    unsigned index = 0;
    pthread_t thread{};
  };

  bool addHelper();
  void serve(Helper &helper);
  /// Tells whether this thread was the last.
  bool arrive();

  const cpu_set_t cpus = usableCpus();
  const bool maySpin =
      !llvm::StringRef(getenv("OMP_WAIT_POLICY")).equals_insensitive("passive");
  unsigned mostThreads = std::max(CPU_COUNT(&cpus), 1);
  std::deque<Helper> helpers;

  struct alignas(kCacheLine) {
    /// Null tells the helpers to end.
    llvm::function_ref<void()> work;
    unsigned size = 1;
    int callerCpu = 0;
    /// Rounding and flushing to zero: the bits must not depend on the thread.
    femode_t floatMode{};
  } task;
  alignas(kCacheLine) std::atomic<unsigned> arrivals = 0;
  Event allArrived;
};

/// A thread's place in its team. It has no destructor, so that calls still work
/// while the process exits.
struct Member {
  Team *team = nullptr;
  unsigned index = 0;
};

} // namespace

static thread_local Member self;

Team::~Team() {
  task.work = nullptr;
  for (Helper &helper : helpers)
    helper.called.signal();
  for (Helper &helper : helpers)
    pthread_join(helper.thread, nullptr);
}

bool Team::addHelper() {
  Helper &helper = helpers.emplace_back();
  helper.team = this;
  helper.index = helpers.size();
  auto start = [](void *address) -> void * {
    auto *helper = static_cast<Helper *>(address);
    helper->team->serve(*helper);
    return nullptr;
  };
  // A thread inherits its mask. The host's signals are for its own threads.
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (int own : {SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP})
    sigdelset(&blocked, own);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  bool started = pthread_create(&helper.thread, nullptr, start, &helper) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!started) {
    helpers.pop_back();
    return false;
  }
  pthread_setaffinity_np(helper.thread, sizeof cpus, &cpus);
  pthread_setname_np(helper.thread, "refops");
  return true;
}

void Team::serve(Helper &helper) {
  self = {this, helper.index};
  for (uint32_t calls = 0;; ++calls) {
    bool slept = helper.called.waitPast(calls, maySpin);
    if (!task.work)
      return;
    if (slept || calls == 0)
      leaveCpu(task.callerCpu);
    fesetmode(&task.floatMode);
    task.work();
    arrive();
  }
}

bool Team::arrive() {
  // Read first: once all have arrived, the caller may write the next task.
  unsigned expected = task.size;
  if (++arrivals != expected)
    return false;
  arrivals.store(0, std::memory_order_relaxed);
  allArrived.signal();
  return true;
}

void Team::run(unsigned threads, llvm::function_ref<void()> work) {
  while (helpers.size() + 1 < std::min(threads, mostThreads))
    if (!addHelper())
      mostThreads = helpers.size() + 1;
  task.work = work;
  task.size = std::clamp(threads, 1U, mostThreads);
  task.callerCpu = sched_getcpu();
  fegetmode(&task.floatMode);
  for (unsigned i = 0; i + 1 < task.size; ++i)
    helpers[i].called.signal();
  work();
  meet();
}

static Team &ownTeam() {
  if (self.team)
    return *self.team;
  // The helpers do not exist in a child, so their team is left as it is.
  [[maybe_unused]] static const int forgetsInChild =
      pthread_atfork(nullptr, nullptr, [] { self.team = nullptr; });
  // Until this has run, the loader also keeps the helpers' code mapped.
  struct Disbander {
    ~Disbander() { delete std::exchange(self.team, nullptr); }
  };
  static thread_local Disbander atThreadExit;
  self.team = new Team;
  return *self.team;
}

void refops::runInTeam(unsigned threads, llvm::function_ref<void()> work) {
  ownTeam().run(threads, work);
}

unsigned refops::teamSize() { return self.team->size(); }

unsigned refops::indexInTeam() { return self.index; }

void refops::waitForTeam() { self.team->meet(); }

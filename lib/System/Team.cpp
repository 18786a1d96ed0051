// A step's parts are dealt into shares, one for each thread. A thread takes its
// own share first, whose data its caches hold, and then any that nobody has
// taken. So a step waits only for work in progress, never for a thread to come.

#include "System/Team.h"

#include "System/Cpus.h"
#include "System/Threads.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <climits>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace refops;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// A share is left to its owner for so long, since even to look slows that one.
constexpr auto kTakeAfter = 3us;
/// How often a waiting thread asks whether the others have CPUs.
constexpr auto kCheckEvery = 25us;
/// Waking takes some 50 us, which is little after so long a wait.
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

/// Tells whether the condition came to hold within about that time.
static bool spinUntil(llvm::function_ref<bool()> holds, Clock::duration most) {
  Clock::time_point start;
  for (bool isFirst = true;; isFirst = false) {
    for (int look = 0; look < kLooksPerClockReading; ++look, relax())
      if (holds())
        return true;
    if (isFirst)
      start = Clock::now();
    else if (Clock::now() - start > most)
      return false;
  }
}

namespace {

/// Where threads sleep until a condition on atomics holds.
class alignas(kCacheLine) Bell {
public:
  void sleepUntil(llvm::function_ref<bool()> holds) {
    ++sleepers;
    for (uint32_t seen = rings; !holds(); seen = rings)
      syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, seen, nullptr);
    --sleepers;
  }

  void ring() {
    if (sleepers == 0)
      return;
    ++rings;
    syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, INT_MAX);
  }

private:
  std::atomic<uint32_t> rings = 0, sleepers = 0;
};

class Team;

struct Member {
  /// Whether it has had no CPU time since `seen` was taken, which is renewed.
  bool hasStalled(int64_t &seen) const {
    timespec used{};
    clock_gettime(cpuClock, &used);
    int64_t now = int64_t{used.tv_sec} * std::nano::den + used.tv_nsec;
    return std::exchange(seen, now) == now;
  }

  Team *team = nullptr;
  unsigned index = 0;
  pthread_t thread{};
  clockid_t cpuClock{};

  enum State : uint8_t { Idle, Called, Working, Dismissed };
  alignas(kCacheLine) std::atomic<State> state = Idle;
  Bell called;

  /// The last step in which its share was taken. A step is known by the count
  /// of finished shares at which it ends.
  alignas(kCacheLine) std::atomic<uint64_t> takenIn = 0;
  /// The step that it is at.
  uint64_t step = 0;
  /// Whether its last try for another's share succeeded.
  bool standsIn = false;
  std::atomic<bool> holdsShare = false, borrowsCpu = false;

  /// The CPU time of the caller as this helper last saw it, and the reverse.
  alignas(kCacheLine) int64_t callerTime = 0, helperTime = 0;
};

class Team {
public:
  Team() { enlist(0, pthread_self()); }
  ~Team();

  Member &caller() { return members[0]; }
  void run(unsigned threads, llvm::function_ref<void()> work);
  unsigned size() const { return task.size; }
  intptr_t nextPart(Member &me, intptr_t parts, intptr_t finished);

private:
  void enlist(unsigned index, pthread_t thread);
  bool addHelper();
  void serve(Member &me);
  void waitAsCaller(llvm::function_ref<bool()> holds, bool needsAll);
  void waitAsHelper(Member &me, Bell &bell, llvm::function_ref<bool()> holds);
  void leaveCallersCpu(Member &helper);
  void returnCpu(Member &helper) {
    if (helper.borrowsCpu && helper.borrowsCpu.exchange(false))
      leaveCallersCpu(helper);
  }

  const cpu_set_t cpus = usableCpus();
  const bool maySpin =
      !llvm::StringRef(getenv("OMP_WAIT_POLICY")).equals_insensitive("passive");
  unsigned mostThreads = std::max(CPU_COUNT(&cpus), 1), started = 1;
  std::vector<Member> members{mostThreads};

  struct alignas(kCacheLine) {
    llvm::function_ref<void()> work;
    unsigned size = 1;
    uint64_t firstStep = 0;
    std::atomic<int> callerCpu = 0;
    /// Rounding and flushing to zero: the bits must not depend on the thread.
    femode_t floatMode{};
  } task;
  alignas(kCacheLine) std::atomic<uint64_t> finishedShares = 0;
  Bell progress;
};

} // namespace

/// It has no destructor, so that calls still work while the process exits.
static thread_local Member *self = nullptr;

Team::~Team() {
  for (unsigned i = 1; i < started; ++i) {
    members[i].state = Member::Dismissed;
    members[i].called.ring();
  }
  for (unsigned i = 1; i < started; ++i)
    pthread_join(members[i].thread, nullptr);
}

void Team::enlist(unsigned index, pthread_t thread) {
  members[index].team = this;
  members[index].index = index;
  members[index].thread = thread;
  pthread_getcpuclockid(thread, &members[index].cpuClock);
}

bool Team::addHelper() {
  auto start = [](void *address) -> void * {
    self = static_cast<Member *>(address);
    self->called.sleepUntil([] { return self->state != Member::Idle; });
    self->team->serve(*self);
    return nullptr;
  };
  pthread_t thread{};
  if (!startThread(thread, start, &members[started]))
    return false;
  enlist(started++, thread);
  pthread_setaffinity_np(thread, sizeof cpus, &cpus);
  pthread_setname_np(thread, "refops");
  return true;
}

/// Linux often wakes a thread on its waker's CPU, and takes milliseconds to
/// part the two.
void Team::leaveCallersCpu(Member &helper) {
  cpu_set_t others = cpus;
  CPU_CLR(task.callerCpu, &others);
  pthread_setaffinity_np(helper.thread, sizeof others, &others);
  pthread_setaffinity_np(helper.thread, sizeof cpus, &cpus);
}

/// A helper that has lost its CPU to another process would be back only in
/// milliseconds, so the caller lends it its own.
void Team::waitAsCaller(llvm::function_ref<bool()> holds, bool needsAll) {
  llvm::MutableArrayRef helpers(members.data() + 1, task.size - 1);
  bool lends = false;
  for (int check = 0; maySpin && !lends && check < kSleepAfter / kCheckEvery;
       ++check) {
    if (spinUntil(holds, kCheckEvery))
      return;
    task.callerCpu = sched_getcpu();
    for (Member &helper : helpers) {
      if (!(needsAll ? helper.state == Member::Working
                     : helper.holdsShare.load()) ||
          !helper.hasStalled(helper.helperTime))
        continue;
      cpu_set_t own{};
      CPU_SET(task.callerCpu, &own);
      pthread_setaffinity_np(helper.thread, sizeof own, &own);
      lends = helper.borrowsCpu = true;
    }
  }
  // Asleep, it might be woken on the CPU that the other process has.
  for (auto start = Clock::now();
       lends && !holds() && Clock::now() - start < kSleepAfter;)
    sched_yield();
  progress.sleepUntil(holds);
  for (Member &helper : helpers)
    returnCpu(helper);
}

/// It holds no share, so this is the time to let others have the CPU. If the
/// caller has lost its own, this one falls idle, and Linux moves it here.
void Team::waitAsHelper(Member &me, Bell &bell,
                        llvm::function_ref<bool()> holds) {
  for (auto start = Clock::now(); maySpin && Clock::now() - start < kSleepAfter;
       sched_yield()) {
    if (spinUntil(holds, kCheckEvery))
      return;
    if (&bell == &progress && caller().holdsShare &&
        caller().hasStalled(me.callerTime))
      break;
  }
  bell.sleepUntil(holds);
  if (sched_getcpu() == task.callerCpu)
    leaveCallersCpu(me);
}

intptr_t Team::nextPart(Member &me, intptr_t parts, intptr_t finished) {
  intptr_t team = task.size, shares = std::min(parts, team);
  if (finished >= 0 && finished + team < parts)
    return finished + team;
  auto take = [&](intptr_t share) {
    uint64_t last = members[share].takenIn;
    bool isMine = last < me.step &&
                  members[share].takenIn.compare_exchange_strong(last, me.step);
    me.holdsShare.store(isMine, std::memory_order_relaxed);
    return isMine;
  };
  if (finished < 0) {
    me.step += shares;
    if (intptr_t own = me.index; own < shares && take(own))
      return own;
  } else {
    me.holdsShare.store(false, std::memory_order_relaxed);
    if (++finishedShares == me.step)
      progress.ring();
    returnCpu(me);
  }

  auto isOver = [&] { return finishedShares >= me.step; };
  if (maySpin && !me.standsIn ? spinUntil(isOver, kTakeAfter) : isOver())
    return parts;
  for (intptr_t i = 1; i <= shares; ++i) {
    intptr_t share = (me.index + i) % shares;
    me.standsIn = take(share);
    if (me.standsIn)
      return share;
  }
  if (me.index == 0)
    waitAsCaller(isOver, /*needsAll=*/false);
  else
    waitAsHelper(me, progress, isOver);
  return parts;
}

void Team::serve(Member &me) {
  while (me.state != Member::Dismissed) {
    if (sched_getcpu() == task.callerCpu)
      leaveCallersCpu(me);
    if (auto call = Member::Called;
        me.state.compare_exchange_strong(call, Member::Working)) {
      fesetmode(&task.floatMode);
      me.step = task.firstStep;
      task.work();
      me.state = Member::Idle;
      progress.ring();
      returnCpu(me);
    }
    waitAsHelper(me, me.called, [&] { return me.state != Member::Idle; });
  }
}

void Team::run(unsigned threads, llvm::function_ref<void()> work) {
  while (started < std::min(threads, mostThreads))
    if (!addHelper())
      mostThreads = started;
  task.work = work;
  task.size = std::clamp(threads, 1U, mostThreads);
  task.firstStep = caller().step;
  task.callerCpu.store(sched_getcpu(), std::memory_order_relaxed);
  fegetmode(&task.floatMode);
  llvm::MutableArrayRef helpers(members.data() + 1, task.size - 1);
  for (Member &helper : helpers) {
    helper.state = Member::Called;
    helper.called.ring();
  }
  work();
  // Those that have come still read the caller's stack.
  for (Member &helper : helpers)
    if (auto call = Member::Called; helper.state == call)
      helper.state.compare_exchange_strong(call, Member::Idle);
  waitAsCaller(
      [&] {
        return llvm::all_of(helpers, [](const Member &helper) {
          return helper.state == Member::Idle;
        });
      },
      /*needsAll=*/true);
}

static Team &ownTeam() {
  if (self)
    return *self->team;
  // The helpers do not exist in a child, so their team is left as it is.
  [[maybe_unused]] static const int forgetsInChild =
      pthread_atfork(nullptr, nullptr, [] { self = nullptr; });
  // Until this has run, the loader also keeps the helpers' code mapped.
  struct Disbander {
    ~Disbander() {
      delete (self ? std::exchange(self, nullptr)->team : nullptr);
    }
  };
  static thread_local Disbander atThreadExit;
  self = &(new Team)->caller();
  return *self->team;
}

void refops::runInTeam(unsigned threads, llvm::function_ref<void()> work) {
  ownTeam().run(threads, work);
}

unsigned refops::teamSize() { return self->team->size(); }

unsigned refops::indexInTeam() { return self ? self->index : 0; }

intptr_t refops::nextPart(intptr_t parts, intptr_t finished) {
  return self->team->nextPart(*self, parts, finished);
}

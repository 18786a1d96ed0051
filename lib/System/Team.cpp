// A step's parts are dealt into shares, one for each thread. A thread takes its
// own share first, whose data its caches hold, and then any that nobody has
// taken. So a step waits only for work in progress, never for a thread to come.

#include "System/Team.h"

#include "System/Cpus.h"
#include "System/Threads.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <climits>
#include <linux/futex.h>
#include <mutex>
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

/// A calling thread, or a helper.
struct Member {
  /// Whether it has had no CPU time since `seen` was taken, which is renewed.
  bool hasStalled(int64_t &seen) const {
    timespec used{};
    clock_gettime(cpuClock, &used);
    int64_t now = int64_t{used.tv_sec} * std::nano::den + used.tv_nsec;
    return std::exchange(seen, now) == now;
  }

  bool start(const cpu_set_t &usable);
  void serve();
  void leaveCallersCpu() const;
  void returnCpu() {
    if (borrowsCpu && borrowsCpu.exchange(false))
      leaveCallersCpu();
  }
  void wait(Bell &bell, llvm::function_ref<bool()> holds,
            const Member *caller = nullptr);

  const cpu_set_t *cpus = nullptr;
  pthread_t thread{};
  clockid_t cpuClock{};

  /// By a caller, for one call.
  alignas(kCacheLine) std::atomic<bool> isClaimed = false;

  enum State : uint8_t { Idle, Called, Working, Dismissed };
  alignas(kCacheLine) std::atomic<State> state = Idle;
  Team *team = nullptr;
  unsigned index = 0;
  std::atomic<int> callerCpu = -1;
  Bell stateChanged;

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

/// The helpers of all the callers that may use the same CPUs.
struct Pool {
  const cpu_set_t cpus;
  std::vector<Member> helpers{size_t(std::max(CPU_COUNT(&cpus), 1) - 1)};
  /// Whether the system has refused a thread.
  std::atomic<bool> isFull = false;
  unsigned callers = 0;
};

/// The threads of one call.
class Team {
public:
  Team(Member &caller, Pool &pool, unsigned threads,
       llvm::function_ref<void()> work);

  void run();
  void help();
  unsigned size() const { return members.size(); }
  intptr_t nextPart(Member &me, intptr_t parts, intptr_t finished);

private:
  auto helpers() { return llvm::drop_begin(members); }
  void waitAsCaller(Bell &bell, llvm::function_ref<bool()> holds,
                    bool needsAll);

  llvm::SmallVector<Member *, 16> members;
  llvm::function_ref<void()> work;
  /// Rounding and flushing to zero: the bits must not depend on the thread.
  femode_t floatMode{};
  alignas(kCacheLine) std::atomic<uint64_t> finishedShares = 0;
  Bell progress;
};

} // namespace

// These have no destructors, so that calls still work while the process exits.
static thread_local Member *self = nullptr;
static thread_local Pool *ownPool = nullptr;
static std::vector<Pool *> &pools = *new std::vector<Pool *>;
/// Guards `pools` and their counts of callers. A fork waits for it.
static std::mutex poolsMutex;

static bool maySpin() {
  static const bool may =
      !llvm::StringRef(getenv("OMP_WAIT_POLICY")).equals_insensitive("passive");
  return may;
}

bool Member::start(const cpu_set_t &usable) {
  auto run = [](void *address) -> void * {
    self = static_cast<Member *>(address);
    self->stateChanged.sleepUntil([] { return self->state != Idle; });
    self->serve();
    return nullptr;
  };
  if (!startThread(thread, run, this))
    return false;
  cpus = &usable;
  pthread_getcpuclockid(thread, &cpuClock);
  pthread_setaffinity_np(thread, sizeof usable, &usable);
  pthread_setname_np(thread, "refops");
  return true;
}

void Member::serve() {
  while (state != Dismissed) {
    if (sched_getcpu() == callerCpu)
      leaveCallersCpu();
    if (auto call = Called; state.compare_exchange_strong(call, Working)) {
      team->help();
      state = Idle;
      stateChanged.ring();
      returnCpu();
    }
    wait(stateChanged, [&] { return state != Idle; });
  }
}

/// Linux often wakes a thread on its waker's CPU, and takes milliseconds to
/// part the two.
void Member::leaveCallersCpu() const {
  cpu_set_t others = *cpus;
  CPU_CLR(callerCpu, &others);
  pthread_setaffinity_np(thread, sizeof others, &others);
  pthread_setaffinity_np(thread, sizeof *cpus, cpus);
}

/// A helper holds no share, so this is the time to let others have the CPU. If
/// its caller has lost its own, this one falls idle, and Linux moves it here.
void Member::wait(Bell &bell, llvm::function_ref<bool()> holds,
                  const Member *caller) {
  for (auto start = Clock::now();
       maySpin() && Clock::now() - start < kSleepAfter; sched_yield()) {
    if (spinUntil(holds, kCheckEvery))
      return;
    if (caller && caller->holdsShare && caller->hasStalled(callerTime))
      break;
  }
  bell.sleepUntil(holds);
  if (sched_getcpu() == callerCpu)
    leaveCallersCpu();
}

Team::Team(Member &caller, Pool &pool, unsigned threads,
           llvm::function_ref<void()> work)
    : members{&caller}, work(work) {
  fegetmode(&floatMode);
  for (Member &helper : pool.helpers) {
    if (members.size() >= threads)
      break;
    if (helper.isClaimed.exchange(true))
      continue;
    if (helper.cpus || (!pool.isFull && helper.start(pool.cpus))) {
      members.push_back(&helper);
    } else {
      pool.isFull = true;
      helper.isClaimed = false;
    }
  }
  for (auto [index, member] : llvm::enumerate(members)) {
    member->team = this;
    member->index = index;
    member->step = 0;
    member->takenIn.store(0, std::memory_order_relaxed);
  }
}

/// A helper that has lost its CPU to another process would be back only in
/// milliseconds, so the caller lends it its own.
void Team::waitAsCaller(Bell &bell, llvm::function_ref<bool()> holds,
                        bool needsAll) {
  bool lends = false;
  for (int check = 0; maySpin() && !lends && check < kSleepAfter / kCheckEvery;
       ++check) {
    if (spinUntil(holds, kCheckEvery))
      return;
    for (Member *helper : helpers()) {
      if (!(needsAll ? helper->state == Member::Working
                     : helper->holdsShare.load()) ||
          !helper->hasStalled(helper->helperTime))
        continue;
      cpu_set_t own{};
      helper->callerCpu = sched_getcpu();
      CPU_SET(helper->callerCpu, &own);
      pthread_setaffinity_np(helper->thread, sizeof own, &own);
      lends = helper->borrowsCpu = true;
    }
  }
  // Asleep, it might be woken on the CPU that the other process has.
  for (auto start = Clock::now();
       lends && !holds() && Clock::now() - start < kSleepAfter;)
    sched_yield();
  bell.sleepUntil(holds);
  for (Member *helper : helpers())
    helper->returnCpu();
}

intptr_t Team::nextPart(Member &me, intptr_t parts, intptr_t finished) {
  intptr_t team = size(), shares = std::min(parts, team);
  if (finished >= 0 && finished + team < parts)
    return finished + team;
  auto take = [&](intptr_t share) {
    uint64_t last = members[share]->takenIn;
    bool isMine =
        last < me.step &&
        members[share]->takenIn.compare_exchange_strong(last, me.step);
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
    me.returnCpu();
  }

  auto isOver = [&] { return finishedShares >= me.step; };
  if (maySpin() && !me.standsIn ? spinUntil(isOver, kTakeAfter) : isOver())
    return parts;
  for (intptr_t i = 1; i <= shares; ++i) {
    intptr_t share = (me.index + i) % shares;
    me.standsIn = take(share);
    if (me.standsIn)
      return share;
  }
  if (me.index == 0)
    waitAsCaller(progress, isOver, /*needsAll=*/false);
  else
    me.wait(progress, isOver, members[0]);
  return parts;
}

void Team::help() {
  fesetmode(&floatMode);
  work();
}

void Team::run() {
  for (Member *helper : helpers()) {
    helper->callerCpu.store(sched_getcpu(), std::memory_order_relaxed);
    helper->state = Member::Called;
    helper->stateChanged.ring();
  }
  work();
  for (Member *helper : helpers())
    if (auto call = Member::Called; helper->state == call)
      helper->state.compare_exchange_strong(call, Member::Idle);
  // Those that have come still read the caller's stack.
  for (Member *helper : helpers())
    waitAsCaller(
        helper->stateChanged, [&] { return helper->state == Member::Idle; },
        /*needsAll=*/true);
  for (Member *helper : helpers())
    helper->isClaimed.store(false, std::memory_order_release);
}

static void leavePool() {
  delete std::exchange(self, nullptr);
  Pool *pool = std::exchange(ownPool, nullptr);
  std::scoped_lock lock(poolsMutex);
  if (!pool || --pool->callers > 0)
    return;
  for (Member &helper : pool->helpers) {
    helper.state = Member::Dismissed;
    helper.stateChanged.ring();
    if (helper.cpus)
      pthread_join(helper.thread, nullptr);
  }
  llvm::erase(pools, pool);
  delete pool;
}

static void joinPool() {
  // The helpers do not exist in a child, so their pools are left as they are.
  [[maybe_unused]] static const int forgetsInChild =
      pthread_atfork([] { poolsMutex.lock(); }, [] { poolsMutex.unlock(); },
                     [] {
                       self = nullptr;
                       ownPool = nullptr;
                       pools.clear();
                       poolsMutex.unlock();
                     });
  // Until this has run, the loader also keeps the helpers' code mapped.
  static thread_local llvm::scope_exit atThreadExit([] { leavePool(); });
  self = new Member;
  pthread_getcpuclockid(pthread_self(), &self->cpuClock);
  cpu_set_t cpus = usableCpus();
  std::scoped_lock lock(poolsMutex);
  auto found = llvm::find_if(
      pools, [&](Pool *pool) { return CPU_EQUAL(&pool->cpus, &cpus); });
  ownPool = found == pools.end() ? pools.emplace_back(new Pool{cpus}) : *found;
  ++ownPool->callers;
}

void refops::runInTeam(unsigned threads, llvm::function_ref<void()> work) {
  if (!ownPool)
    joinPool();
  Team(*self, *ownPool, threads, work).run();
}

unsigned refops::teamSize() { return self->team->size(); }

unsigned refops::indexInTeam() { return self ? self->index : 0; }

intptr_t refops::nextPart(intptr_t parts, intptr_t finished) {
  return self->team->nextPart(*self, parts, finished);
}

// usage: test-system groups FOLDER | team | default COUNT [DEVICES] | child |
//                    mapping FILE

#include "System/Child.h"
#include "System/ControlGroups.h"
#include "System/Cpus.h"
#include "System/Mappings.h"
#include "System/Team.h"

#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <cfenv>
#include <fcntl.h>
#include <fstream>
#include <mutex>
#include <set>
#include <thread>
#include <unistd.h>
#include <vector>

using namespace refops;
using namespace std::chrono_literals;

#define EXPECT(condition)                                                      \
  if (!(condition)) {                                                          \
    llvm::errs() << "line " << __LINE__ << ": " #condition "\n";               \
    std::abort();                                                              \
  }

constexpr unsigned kCpus = 6;

/// Stands in for libc's, so that every machine seems to have as many CPUs.
// NOLINTNEXTLINE(readability-identifier-naming)
int sched_getaffinity(pid_t, size_t, cpu_set_t *cpus) noexcept {
  CPU_ZERO(cpus);
  for (unsigned cpu = 0; cpu < kCpus; ++cpu)
    CPU_SET(cpu, cpus);
  return 0;
}

namespace {
enum class Helpers : uint8_t { Prompt, Dawdling, Absent };
} // namespace

/// Each part reads what all parts of the step before wrote.
static void passMarks(unsigned threads, Helpers helpers, bool isAlone) {
  constexpr intptr_t kParts[] = {6, 1, 13, 2, 6};
  std::vector<std::vector<int>> marks;
  for (intptr_t parts : kParts)
    marks.emplace_back(parts);
  std::atomic<bool> isOver = false;
  int rounding = threads % 2 ? FE_UPWARD : FE_TONEAREST;
  fesetround(rounding);
  auto isDone = [&](size_t step) {
    return llvm::all_of(marks[step], [](int mark) { return mark == 1; });
  };
  runInTeam(threads, [&] {
    unsigned most = std::min(threads, kCpus);
    EXPECT(isAlone ? teamSize() == most : teamSize() <= most);
    EXPECT(fegetround() == rounding);
    while (helpers == Helpers::Absent && indexInTeam() != 0 && !isOver)
      std::this_thread::yield();
    for (auto [step, parts] : llvm::enumerate(kParts)) {
      for (intptr_t part = -1; (part = nextPart(parts, part)) < parts;) {
        EXPECT(step == 0 || isDone(step - 1));
        // For long enough that the others fall asleep.
        if (helpers == Helpers::Dawdling && part < 2)
          std::this_thread::sleep_for(3ms);
        ++marks[step][part];
      }
      EXPECT(isDone(step));
    }
    isOver = true;
  });
}

static void testTeam() {
  auto call = [](unsigned rounds, bool isAlone) {
    for (unsigned round = 0; round < rounds; ++round)
      passMarks(1 + round * 3 % 8,
                round % 31 == 0  ? Helpers::Dawdling
                : round % 7 == 0 ? Helpers::Absent
                                 : Helpers::Prompt,
                isAlone);
  };
  call(128, true);
  std::set<pid_t> helpers;
  std::mutex mutex;
  std::vector<std::thread> callers(16);
  for (std::thread &caller : callers)
    caller = std::thread([&] {
      call(32, false);
      runInTeam(kCpus, [&] {
        std::this_thread::sleep_for(3ms);
        if (std::scoped_lock lock(mutex); indexInTeam() != 0)
          helpers.insert(gettid());
      });
    });
  for (std::thread &caller : callers)
    caller.join();
  EXPECT(helpers.size() < kCpus);
  call(8, true);
}

static void testChild() {
  auto ask = [](llvm::function_ref<void(llvm::raw_ostream &)> work) {
    auto answer = llvm::cantFail(askChild({200ms, 64 << 20, 8}, work));
    return answer ? answer->getBuffer().str() : "none";
  };
  EXPECT(ask([](auto &out) { out << "yes"; }) == "yes");
  EXPECT(ask([](auto &out) { out << "too long an answer"; }) == "none");
  EXPECT(ask([](auto &) { std::abort(); }) == "none");
  EXPECT(ask([](auto &) { llvm::report_fatal_error("fatal"); }) == "none");
  EXPECT(ask([](auto &out) {
           out << std::string(1 << 30, 'x').rfind('y', 1) % 2;
         }) == "none");
  EXPECT(ask([](auto &) {
           while (getpid() != 0) {
           }
         }) == "none");

  std::mutex mutex;
  std::atomic<bool> isLocked = false;
  std::thread other([&] {
    std::scoped_lock lock(mutex);
    isLocked = true;
    std::this_thread::sleep_for(50ms);
  });
  while (!isLocked)
    std::this_thread::yield();
  EXPECT(ask([&](auto &out) {
           std::scoped_lock lock(mutex);
           out << "yes";
         }) == "yes");
  other.join();
}

static void testMapping(const char *path) {
  std::string old(1 << 20, 'a');
  for (const std::string &next : {std::string(), std::string(1 << 20, 'b')}) {
    std::ofstream(path) << old;
    int file = open(path, O_RDONLY);
    SharedFile mapped = mapFile(file);
    close(file);
    // Not every file system has leases.
    if (!mapped)
      return;
    std::ofstream(path) << next;
    evict({mapped->getBufferStart(), old.size()});
    EXPECT(mapped->getBuffer() == old);
  }
}

int main(int argc, char **argv) {
  llvm::StringRef part = argc > 1 ? argv[1] : "";
  if (part == "team") {
    testTeam();
  } else if (part == "child") {
    testChild();
  } else if (part == "mapping") {
    testMapping(argv[2]);
  } else if (part == "default") {
    // The machine that runs the test may have a quota of its own.
    EXPECT(defaultThreadCount(argc > 3 ? argv[3] : "absent") ==
           std::min<uint64_t>(std::stoi(argv[2]), cpuQuota()));
  } else {
    EXPECT(part == "groups" && argc == 3);
    llvm::outs() << static_cast<int64_t>(cpuQuota(argv[2])) << " CPUs, "
                 << static_cast<int64_t>(memoryLeftInControlGroups(argv[2]))
                 << " bytes\n";
  }
}

// usage: test-system groups FOLDER | team | default COUNT

#include "System/ControlGroups.h"
#include "System/Cpus.h"
#include "System/Team.h"

#include "llvm/Support/raw_ostream.h"

#include <atomic>
#include <cfenv>
#include <thread>
#include <vector>

using namespace refops;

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

/// In each step, every thread reads what all wrote before the barrier.
static void passMarks(unsigned threads, bool dawdles) {
  constexpr unsigned kSteps = 3;
  unsigned size = std::min(threads, kCpus), marks[kSteps][kCpus] = {};
  std::atomic<unsigned> finished = 0;
  int rounding = threads % 2 ? FE_UPWARD : FE_TONEAREST;
  fesetround(rounding);
  runInTeam(threads, [&] {
    EXPECT(teamSize() == size && fegetround() == rounding);
    for (unsigned step = 0; step < kSteps; ++step) {
      // For long enough that the others fall asleep.
      if (dawdles && indexInTeam() == step)
        std::this_thread::sleep_for(std::chrono::milliseconds(4));
      ++marks[step][indexInTeam()];
      waitForTeam();
      for (unsigned other = 0; other < size; ++other)
        EXPECT(marks[step][other] == 1);
    }
    ++finished;
  });
  EXPECT(finished == size);
}

static void testTeam() {
  auto call = [] {
    for (unsigned round = 0; round < 64; ++round)
      passMarks(1 + round * 3 % 8, /*dawdles=*/round % 15 == 0);
  };
  std::thread other(call);
  call();
  other.join();
}

int main(int argc, char **argv) {
  llvm::StringRef part = argc > 1 ? argv[1] : "";
  if (part == "team") {
    testTeam();
  } else if (part == "default") {
    // The machine that runs the test may have a quota of its own.
    EXPECT(defaultThreadCount() ==
           std::min<uint64_t>(std::stoi(argv[2]), cpuQuota()));
  } else {
    EXPECT(part == "groups" && argc == 3);
    llvm::outs() << static_cast<int64_t>(cpuQuota(argv[2])) << " CPUs, "
                 << static_cast<int64_t>(memoryLeftInControlGroups(argv[2]))
                 << " bytes\n";
  }
}

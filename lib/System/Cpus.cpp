#include "System/Cpus.h"

#include "System/ControlGroups.h"
#include "System/Files.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

using namespace refops;

/// Such as libomp, libgomp and libiomp5. Python loads them where RTLD_DEFAULT
/// does not look.
static std::vector<std::string> loadedOpenMPLibraries() {
  std::vector<std::string> paths;
  auto collect = [](dl_phdr_info *library, size_t, void *paths) {
    if (llvm::sys::path::filename(library->dlpi_name).contains("omp"))
      static_cast<std::vector<std::string> *>(paths)->emplace_back(
          library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(collect, &paths);
  return paths;
}

static void addPlaces(void *library, cpu_set_t &cpus) {
  auto *countPlaces =
      reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  auto *countCpus =
      reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  auto *listCpus = reinterpret_cast<void (*)(int, int *)>(
      dlsym(library, "omp_get_place_proc_ids"));
  if (!countPlaces || !countCpus || !listCpus)
    return;
  for (int place = 0; place < countPlaces(); ++place) {
    std::vector<int> members(countCpus(place));
    listCpus(place, members.data());
    for (int cpu : members)
      CPU_SET(cpu, &cpus);
  }
}

/// OpenMP pins the thread that starts it to one of its places, and only it
/// remembers the others.
static void addOpenMPPlaces(cpu_set_t &cpus) {
  std::vector<void *> libraries;
  for (const std::string &path : loadedOpenMPLibraries())
    if (void *library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      libraries.push_back(library);
  auto ask = [&] {
    for (void *library : libraries)
      addPlaces(library, cpus);
  };
  auto start = [](void *function) -> void * {
    (*static_cast<decltype(ask) *>(function))();
    return nullptr;
  };
  // On another thread, since asking may start OpenMP, and pin the one who asks.
  pthread_t asker{};
  if (!libraries.empty() && pthread_create(&asker, nullptr, start, &ask) == 0)
    pthread_join(asker, nullptr);
  llvm::for_each(libraries, dlclose);
}

cpu_set_t refops::usableCpus() {
  cpu_set_t cpus{}, ofMainThread{};
  sched_getaffinity(0, sizeof cpus, &cpus);
  sched_getaffinity(getpid(), sizeof ofMainThread, &ofMainThread);
  CPU_OR(&cpus, &cpus, &ofMainThread);
  bool openMPPins = getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") ||
                    getenv("GOMP_CPU_AFFINITY") || getenv("KMP_AFFINITY");
  if (openMPPins && CPU_COUNT(&cpus) < sysconf(_SC_NPROCESSORS_ONLN))
    addOpenMPPlaces(cpus);
  return cpus;
}

/// Reads a list such as "0-3,8".
static cpu_set_t readCpuList(const llvm::Twine &path) {
  cpu_set_t cpus{};
  std::string text = readSystemFile(path);
  for (llvm::StringRef range : llvm::split(text, ','))
    if (std::optional<uint64_t> first = numberAfter(range))
      for (uint64_t cpu = *first;
           cpu <= numberAfter(range, "-").value_or(*first); ++cpu)
        CPU_SET(cpu, &cpus);
  return cpus;
}

/// The threads of a core share its vector units, which one of them fills. And
/// as all parts are alike, the slowest core in use sets the pace of all.
static uint64_t countUsefulCores(cpu_set_t cpus, llvm::StringRef devices) {
  // Linux's scale, on which Intel's small cores are often not rated. They have
  // half the vector width, and a slower clock.
  constexpr uint64_t kFullSpeed = 1024, kAtomSpeed = 400;
  cpu_set_t atoms = readCpuList(devices + "/cpu_atom/cpus");
  std::vector<uint64_t> speeds;
  for (unsigned cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus))
      continue;
    std::string folder = (devices + "/system/cpu/cpu" + llvm::Twine(cpu)).str();
    speeds.push_back(CPU_ISSET(cpu, &atoms)
                         ? kAtomSpeed
                         : numberAfter(readSystemFile(folder + "/cpu_capacity"))
                               .value_or(kFullSpeed));
    cpu_set_t siblings = readCpuList(folder + "/topology/thread_siblings_list");
    CPU_AND(&siblings, &siblings, &cpus);
    CPU_XOR(&cpus, &cpus, &siblings);
  }
  llvm::sort(speeds, std::greater<>());
  uint64_t best = 1;
  for (uint64_t count = 2; count <= speeds.size(); ++count)
    if (count * speeds[count - 1] > best * speeds[best - 1])
      best = count;
  return best;
}

unsigned refops::defaultThreadCount(llvm::StringRef devices) {
  uint64_t count =
      std::min(countUsefulCores(usableCpus(), devices), cpuQuota());
  // In a list such as "4,2", the first is for the outermost level.
  for (const char *name : {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT"})
    if (uint64_t most = numberAfter(getenv(name)).value_or(0))
      count = std::min(count, most);
  return std::max<uint64_t>(count, 1);
}

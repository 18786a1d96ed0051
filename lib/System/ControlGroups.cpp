// cgroups(7) has the format of a process's `cgroup` file, and proc(5) that of
// its `mountinfo`.

#include "System/ControlGroups.h"

#include "System/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace refops;
using llvm::StringRef;

static bool lists(StringRef list, StringRef controller) {
  return llvm::is_contained(llvm::split(list, ','), controller);
}

/// mountinfo gives a space, tab, newline or backslash as three octal digits.
static std::string unescape(StringRef field) {
  std::string path;
  for (; !field.empty(); field = field.drop_front()) {
    unsigned code = 0;
    if (field[0] == '\\' && !field.substr(1, 3).getAsInteger(8, code)) {
      path += static_cast<char>(code);
      field = field.substr(std::min<size_t>(3, field.size() - 1));
    } else {
      path += field[0];
    }
  }
  return path;
}

/// The process's group in the hierarchy of a controller, or in version 2's,
/// which names none.
static StringRef groupOf(StringRef groups, StringRef controller) {
  for (StringRef line : llvm::split(groups, '\n')) {
    auto [controllers, path] = line.split(':').second.split(':');
    if (lists(controllers, controller))
      return path;
  }
  return "";
}

/// The folder of each group that may limit the process, as far up as mounted.
static std::vector<std::string> foldersOf(StringRef process,
                                          StringRef controller) {
  std::string groups = readSystemFile(process + "/cgroup");
  std::string mounts = readSystemFile(process + "/mountinfo");
  std::vector<std::string> folders;
  for (StringRef line : llvm::split(mounts, '\n')) {
    auto [mount, system] = line.split(" - ");
    bool isVersion1 = system.starts_with("cgroup ") &&
                      lists(system.rsplit(' ').second, controller);
    llvm::SmallVector<StringRef> fields(llvm::split(mount, ' '));
    if (fields.size() < 5 || !(isVersion1 || system.starts_with("cgroup2 ")))
      continue;
    std::string root = unescape(fields[3].rtrim('/')),
                point = unescape(fields[4]);
    StringRef group = groupOf(groups, isVersion1 ? controller : "").rtrim('/');
    // A container has only its own part of the hierarchy mounted.
    if (!group.consume_front(root) || !(group.empty() || group[0] == '/'))
      continue;
    for (; !group.empty(); group = group.rsplit('/').first)
      folders.push_back((point + group).str());
    folders.push_back(point);
  }
  return folders;
}

// A folder has the files of one version, so reading both gives that one's.
// Where there is no limit they hold "max" or -1, which are no numbers here.

uint64_t refops::cpuQuota(StringRef process) {
  uint64_t least = kUnlimited;
  for (const std::string &folder : foldersOf(process, "cpu")) {
    std::string text = readSystemFile(folder + "/cpu.max") +
                       readSystemFile(folder + "/cpu.cfs_quota_us") + " " +
                       readSystemFile(folder + "/cpu.cfs_period_us");
    auto quota = numberAfter(text), period = numberAfter(text, " ");
    if (quota && period.value_or(0) != 0)
      least = std::min(least, llvm::divideCeil(*quota, *period));
  }
  return least;
}

uint64_t refops::memoryLeftInControlGroups(StringRef process) {
  uint64_t least = kUnlimited;
  for (const std::string &folder : foldersOf(process, "memory")) {
    auto limit = numberAfter(readSystemFile(folder + "/memory.max") +
                             readSystemFile(folder + "/memory.limit_in_bytes"));
    if (!limit)
      continue;
    std::string usage = "\n" + readSystemFile(folder + "/memory.stat");
    auto bytes = [&](StringRef version1, StringRef version2) {
      return numberAfter(usage, version1)
          .value_or(numberAfter(usage, version2).value_or(0));
    };
    uint64_t used =
        bytes("\ntotal_rss ", "\nanon ") + bytes("\ntotal_shmem ", "\nshmem ");
    least = std::min(least, *limit - std::min(*limit, used));
  }
  return least;
}

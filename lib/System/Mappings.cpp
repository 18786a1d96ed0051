// A mapping shows every change to its file, and ends the process if the file is
// cut. So each holds a lease (see fcntl(2)), which makes a program that opens
// the file for writing wait. A thread then puts a copy in the mapping's place.

#include "System/Mappings.h"

#include "System/Threads.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <thread>
#include <unistd.h>

using namespace refops;

constexpr std::chrono::milliseconds kLookForWritersEvery(50);

namespace {
class Mapping final : public llvm::MemoryBuffer {
public:
  Mapping(char *start, size_t size, int lease) : start(start), lease(lease) {
    init(start, start + size, /*RequiresNullTerminator=*/false);
  }
  ~Mapping() override;
  BufferKind getBufferKind() const override { return MemoryBuffer_MMap; }

  /// Tells whether there was memory for the copy.
  bool leaveFile() const {
    size_t size = getBufferSize();
    void *copy = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
      return false;
    std::memcpy(copy, start, size);
    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    endLease();
    return true;
  }

  /// Closing would not be enough while a child of fork has the mapping.
  void endLease() const {
    fcntl(lease, F_SETLEASE, F_UNLCK);
    close(lease);
  }

  char *start;
  int lease;
};

struct Leased {
  std::mutex mutex;
  std::map<const char *, const Mapping *> byEnd;
  bool isWatched = false;

  void leaveFiles(bool (*must)(const Mapping &)) {
    for (auto next = byEnd.begin(); next != byEnd.end();)
      if (auto file = next++; must(*file->second) && file->second->leaveFile())
        byEnd.erase(file);
  }
};
} // namespace

static thread_local bool forksBriefly = false;

/// Never destroyed, since a file may be closed while the process exits.
static Leased &leased() {
  static Leased *all = [] {
    all = new Leased;
    // The leases and the thread stay the parent's, so a child needs copies.
    auto prepare = [] {
      all->mutex.lock();
      all->leaveFiles([](const Mapping &) { return !forksBriefly; });
    };
    pthread_atfork(
        prepare, [] { all->mutex.unlock(); },
        [] {
          for (auto [end, mapping] : std::exchange(all->byEnd, {}))
            close(mapping->lease);
          all->isWatched = false;
          all->mutex.unlock();
        });
    return all;
  }();
  return *all;
}

Mapping::~Mapping() {
  std::scoped_lock lock(leased().mutex);
  if (leased().byEnd.erase(getBufferEnd()))
    endLease();
  munmap(start, getBufferSize());
}

static void *watchForWriters(void *) {
  pthread_detach(pthread_self());
  Leased &all = leased();
  for (;;) {
    std::this_thread::sleep_for(kLookForWritersEvery);
    std::scoped_lock lock(all.mutex);
    all.leaveFiles([](const Mapping &mapping) {
      return fcntl(mapping.lease, F_GETLEASE) != F_RDLCK;
    });
    all.isWatched = !all.byEnd.empty();
    if (!all.isWatched)
      return nullptr;
  }
}

static bool takeLease(int file) {
  // These grant one, though they may be written from elsewhere.
  struct statfs system{};
  if (fstatfs(file, &system) != 0 || system.f_type == FUSE_SUPER_MAGIC ||
      system.f_type == V9FS_MAGIC)
    return false;
  // A model may have a file for each tensor, and the host needs some too.
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  // A writer raises a signal: one that is harmless, and then none.
  return static_cast<rlim_t>(file) < descriptors.rlim_cur / 2 &&
         fcntl(file, F_SETSIG, SIGURG) == 0 &&
         fcntl(file, F_SETLEASE, F_RDLCK) == 0 && fcntl(file, F_SETOWN, 0) == 0;
}

SharedFile refops::mapFile(int file) {
  Leased &all = leased();
  std::scoped_lock lock(all.mutex);
  int lease = fcntl(file, F_DUPFD_CLOEXEC, 0);
  pthread_t watcher{};
  if (takeLease(lease) &&
      (all.isWatched || startThread(watcher, watchForWriters, nullptr))) {
    all.isWatched = true;
    size_t size = lseek(lease, 0, SEEK_END);
    void *start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, lease, 0);
    if (start != MAP_FAILED) {
      auto mapping =
          std::make_shared<Mapping>(static_cast<char *>(start), size, lease);
      all.byEnd[mapping->getBufferEnd()] = mapping.get();
      return mapping;
    }
  }
  fcntl(lease, F_SETLEASE, F_UNLCK);
  close(lease);
  return nullptr;
}

void refops::evict(llvm::ArrayRef<char> bytes) {
  std::scoped_lock lock(leased().mutex);
  auto file = leased().byEnd.lower_bound(bytes.end());
  if (bytes.empty() || file == leased().byEnd.end() ||
      std::less<>()(bytes.begin(), file->second->start))
    return;
  size_t intoPage =
      reinterpret_cast<uintptr_t>(bytes.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char *>(bytes.data()) - intoPage, intoPage + bytes.size(),
          MADV_DONTNEED);
}

pid_t refops::forkBriefly() {
  forksBriefly = true;
  pid_t child = fork();
  forksBriefly = false;
  return child;
}

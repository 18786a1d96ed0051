#include "System/Mappings.h"

#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace {
struct Mappings {
  std::mutex mutex;
  /// The start of each, by its end.
  std::map<const char *, const char *> starts;
};
} // namespace

/// Never destroyed, since a file may be closed while the process exits.
static Mappings &mappings() {
  static auto *all = new Mappings;
  return *all;
}

refops::SharedFile refops::shareFile(std::unique_ptr<llvm::MemoryBuffer> file) {
  if (file->getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap)
    return file;
  std::scoped_lock lock(mappings().mutex);
  mappings().starts[file->getBufferEnd()] = file->getBufferStart();
  return {file.release(), [](const llvm::MemoryBuffer *closing) {
            std::scoped_lock lock(mappings().mutex);
            mappings().starts.erase(closing->getBufferEnd());
            delete closing;
          }};
}

void refops::evict(llvm::ArrayRef<char> bytes) {
  std::scoped_lock lock(mappings().mutex);
  auto file = mappings().starts.lower_bound(bytes.end());
  if (bytes.empty() || file == mappings().starts.end() ||
      std::less<>()(bytes.begin(), file->second))
    return;
  size_t intoPage =
      reinterpret_cast<uintptr_t>(bytes.data()) % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char *>(bytes.data()) - intoPage, intoPage + bytes.size(),
          MADV_DONTNEED);
}

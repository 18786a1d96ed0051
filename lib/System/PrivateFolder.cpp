#include "System/PrivateFolder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace refops;
using llvm::StringRef;

/// Starts the name of a file that is being written. Its writer holds a lock.
constexpr llvm::StringLiteral kUnfinished = "unfinished-";

static bool isPrivate(const struct stat &status) {
  return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

PrivateFolder::Descriptor::~Descriptor() {
  if (number >= 0)
    close(number);
}

llvm::Expected<PrivateFolder> PrivateFolder::open(const std::string &path) {
  if (std::error_code error = llvm::sys::fs::create_directories(
          path, /*IgnoreExisting=*/true, llvm::sys::fs::owner_all))
    return llvm::errorCodeToError(error);
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (folder.number < 0 || fstat(folder.number, &status) != 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  if (!isPrivate(status))
    return llvm::createStringError("other users can write it");
  return PrivateFolder(std::move(folder));
}

PrivateFolder::Descriptor PrivateFolder::openFile(const std::string &name,
                                                  int flags) const {
  // Opening a pipe would block.
  return Descriptor(openat(folder.number, name.c_str(),
                           flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                           S_IRUSR | S_IWUSR));
}

std::unique_ptr<llvm::MemoryBuffer>
PrivateFolder::read(const std::string &name) const {
  Descriptor file = openFile(name, O_RDONLY);
  struct stat status{};
  if (fstat(file.number, &status) != 0 || !S_ISREG(status.st_mode) ||
      !isPrivate(status))
    return nullptr;
  // Many systems do not keep this time by themselves, or only to a few ms.
  timespec accessed[] = {{}, {0, UTIME_OMIT}};
  clock_gettime(CLOCK_REALTIME, &accessed[0]);
  futimens(file.number, accessed);
  // A small one is copied: it gains nothing from being shared.
  constexpr off_t kLeastMapped = 1 << 20;
  auto bytes = llvm::MemoryBuffer::getOpenFileSlice(
      file.number, name, status.st_size, 0,
      /*IsVolatile=*/status.st_size < kLeastMapped, llvm::Align(64));
  return bytes ? std::move(*bytes) : nullptr;
}

bool PrivateFolder::write(
    const std::string &name,
    llvm::function_ref<void(llvm::raw_ostream &)> fill) const {
  llvm::SmallString<128> unique;
  llvm::sys::fs::createUniquePath(kUnfinished + "%%%%%%%%%%%%-" + name, unique,
                                  /*MakeAbsolute=*/false);
  std::string temporary(unique);
  Descriptor file = openFile(temporary, O_WRONLY | O_CREAT | O_EXCL);
  if (file.number < 0)
    return false;
  flock(file.number, LOCK_EX);
  llvm::raw_fd_ostream out(file.number, /*shouldClose=*/false);
  // The kernel can then keep it in huge pages, which its mappings get too.
  out.SetBufferSize(2 << 20);
  fill(out);
  out.flush();
  bool isWritten =
      !out.has_error() && renameat(folder.number, temporary.c_str(),
                                   folder.number, name.c_str()) == 0;
  out.clear_error();
  if (!isWritten)
    unlinkat(folder.number, temporary.c_str(), 0);
  return isWritten;
}

std::vector<PrivateFolder::File> PrivateFolder::list(StringRef suffix) const {
  std::vector<File> files;
  dirent **entries = nullptr;
  int count = scandirat(folder.number, ".", &entries, nullptr, nullptr);
  for (dirent *entry : llvm::ArrayRef(entries, std::max(count, 0))) {
    std::string name = entry->d_name;
    std::free(entry);
    struct stat status{};
    if (!StringRef(name).ends_with(suffix) ||
        fstatat(folder.number, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    if (!StringRef(name).starts_with(kUnfinished))
      files.push_back({{status.st_atim.tv_sec, status.st_atim.tv_nsec},
                       static_cast<uint64_t>(status.st_size),
                       name});
    else if (flock(openFile(name, O_RDONLY).number, LOCK_EX | LOCK_NB) == 0)
      unlinkat(folder.number, name.c_str(), 0);
  }
  std::free(static_cast<void *>(entries));
  return files;
}

void PrivateFolder::prune(StringRef suffix, uint64_t bytes) const {
  std::vector<File> files = list(suffix);
  llvm::sort(files,
             [](const File &x, const File &y) { return x.used > y.used; });
  uint64_t total = 0;
  for (const File &file : files) {
    total += file.size;
    if (total > bytes)
      unlinkat(folder.number, file.name.c_str(), 0);
  }
}

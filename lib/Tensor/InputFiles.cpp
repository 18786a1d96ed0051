#include "Tensor/InputFiles.h"

#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"

using namespace refops;
namespace fs = llvm::sys::fs;

/// A smaller file gains nothing from being mapped.
constexpr uint64_t kLeastMapped = 1 << 20;

llvm::Expected<SharedFile> InputFiles::read(llvm::StringRef path) {
  Opened &file = opened[path];
  if (SharedFile known = file.bytes.lock())
    return known;
  llvm::Expected<int> descriptor = fs::openNativeFileForRead(path);
  if (!descriptor)
    return descriptor.takeError();
  llvm::scope_exit closer([&] { std::ignore = fs::closeFile(*descriptor); });
  if (std::error_code error = fs::status(*descriptor, file.status))
    return llvm::errorCodeToError(error);

  uint64_t size = file.status.getSize();
  SharedFile bytes =
      mayMap && size >= kLeastMapped ? mapFile(*descriptor) : nullptr;
  if (!bytes) {
    if (llvm::Error error = checkMemory(size))
      return error;
    auto copy = llvm::MemoryBuffer::getOpenFile(
        *descriptor, path, -1, /*RequiresNullTerminator=*/true,
        /*IsVolatile=*/true, llvm::Align(64));
    if (!copy)
      return llvm::errorCodeToError(copy.getError());
    bytes = std::move(*copy);
  }
  file.bytes = bytes;
  return bytes;
}

llvm::Error InputFiles::checkUnchanged() const {
  for (const auto &[path, file] : opened) {
    fs::file_status now;
    if (!fs::is_regular_file(file.status) || fs::status(path, now))
      continue;
    // A file that another has replaced is whole, but may not suit the rest.
    if (fs::equivalent(now, file.status)
            ? now.getSize() != file.status.getSize() ||
                  now.getLastModificationTime() !=
                      file.status.getLastModificationTime()
            : opened.size() > 1)
      return llvm::createStringError(
          "'" + printable(llvm::sys::path::filename(path)) +
          "' was written while it was being read");
  }
  return llvm::Error::success();
}

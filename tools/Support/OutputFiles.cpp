// llvm::writeToOutput does this for one file, but renames it at once, and puts
// a plain file in the place of a link or a device.

#include "Support/OutputFiles.h"

#include "Support/Tool.h"
#include "Tensor/Text.h"

#include <filesystem>
#include <unistd.h>

using namespace refops;
using llvm::StringRef;
namespace fs = llvm::sys::fs;

static void check(StringRef path, std::error_code error) {
  if (error)
    fail("cannot write '" + printable(path) + "': " + error.message());
}

void OutputFiles::openTemporary(File &file, const fs::file_status &status) {
  std::error_code error;
  std::filesystem::path destination = std::filesystem::weakly_canonical(
      std::filesystem::absolute(file.path, error), error);
  check(file.path, error);
  file.destination = destination;
  for (const File &other : files)
    if (&other != &file && other.destination == file.destination)
      fail("'" + printable(file.path) + "' is given for two outputs");
  if (fs::equivalent(file.path, programPath))
    fail("'" + printable(file.path) + "' is the program, and would be lost");
  if (fs::exists(status))
    check(file.path, fs::access(file.path, fs::AccessMode::Write));

  // In the same folder, since renaming cannot cross file systems.
  auto temporary = fs::TempFile::create(
      (destination.parent_path() / ".refops-%%%%%%%%").string());
  check(file.path, llvm::errorToErrorCode(temporary.takeError()));
  file.temporary = std::move(*temporary);
  if (fs::exists(status))
    std::ignore = fs::setPermissions(file.temporary->FD, status.permissions());
  file.stream = std::make_unique<llvm::raw_fd_ostream>(file.temporary->FD,
                                                       /*shouldClose=*/false);
}

llvm::raw_pwrite_stream &OutputFiles::open(StringRef path) {
  File &file = files.emplace_back();
  file.path = path;
  fs::file_status status;
  std::ignore = fs::status(path, status);
  if (path.empty())
    fail("an output's path is empty");
  if (path != "-" && (fs::is_directory(status) || path.ends_with("/")))
    check(path, std::make_error_code(std::errc::is_a_directory));
  if (path == "-" || fs::is_other(status))
    file.stream = std::make_unique<llvm::raw_svector_ostream>(file.pending);
  else
    openTemporary(file, status);
  return *file.stream;
}

void OutputFiles::commit() {
  flushStandardOutput();
  for (File &file : files) {
    if (!file.temporary)
      continue;
    file.stream->flush();
    check(file.path, static_cast<llvm::raw_fd_ostream &>(*file.stream).error());
    // Some file systems report a full disk only when a descriptor is closed.
    if (close(dup(file.temporary->FD)) != 0)
      check(file.path, llvm::errnoAsErrorCode());
  }
  for (File &file : files) {
    if (file.temporary)
      continue;
    std::error_code error;
    llvm::raw_fd_ostream device(file.path, error);
    check(file.path, error);
    device << file.pending;
    device.flush();
    check(file.path, device.error());
  }
  for (File &file : files) {
    file.stream.reset();
    if (file.temporary)
      check(file.path,
            llvm::errorToErrorCode(file.temporary->keep(file.destination)));
  }
}

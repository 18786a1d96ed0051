// Output files that appear all together or not at all.

#ifndef REFOPS_TOOLS_SUPPORT_OUTPUTFILES_H
#define REFOPS_TOOLS_SUPPORT_OUTPUTFILES_H

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/raw_ostream.h"

#include <list>

namespace refops {

/// Each failure ends the command, with every existing file as it was.
class OutputFiles {
public:
  /// No output may replace the program.
  explicit OutputFiles(llvm::StringRef programPath)
      : programPath(programPath) {}

  /// `-` is standard output. Open early, so that a bad path fails at once.
  llvm::raw_pwrite_stream &open(llvm::StringRef path);

  void commit();

private:
  struct File {
    std::string path;
    /// Absolute, with links followed.
    std::string destination;
    /// Renamed to the destination at the end. A device or a pipe has none, and
    /// its bytes wait in `pending`.
    std::optional<llvm::sys::fs::TempFile> temporary;
    llvm::SmallVector<char, 0> pending;
    std::unique_ptr<llvm::raw_pwrite_stream> stream;
  };

  void openTemporary(File &file, const llvm::sys::fs::file_status &status);

  std::string programPath;
  std::list<File> files;
};

} // namespace refops

#endif // REFOPS_TOOLS_SUPPORT_OUTPUTFILES_H

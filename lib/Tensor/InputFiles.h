// Files that are read together, as they were at one moment, whatever another
// program does to them meanwhile or later.

#ifndef REFOPS_LIB_TENSOR_INPUTFILES_H
#define REFOPS_LIB_TENSOR_INPUTFILES_H

#include "System/Mappings.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

namespace refops {

class InputFiles {
public:
  explicit InputFiles(bool mayMap) : mayMap(mayMap) {}

  /// Errors do not name the file.
  llvm::Expected<SharedFile> read(llvm::StringRef path);

  /// Fails if one has been written since it was opened.
  llvm::Error checkUnchanged() const;

private:
  struct Opened {
    llvm::sys::fs::file_status status;
    std::weak_ptr<const llvm::MemoryBuffer> bytes;
  };

  bool mayMap;
  llvm::StringMap<Opened> opened;
};

} // namespace refops

#endif // REFOPS_LIB_TENSOR_INPUTFILES_H

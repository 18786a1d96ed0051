// Keeps compiled functions in a folder, a file each. Whatever goes wrong here
// costs only the time of compiling again.

#ifndef REFOPS_LIB_RUNTIME_CACHE_H
#define REFOPS_LIB_RUNTIME_CACHE_H

#include "RefOps/Engine/Program.h"
#include "Runtime/Image.h"
#include "System/PrivateFolder.h"
#include "Target/Target.h"

namespace refops {

/// Says why a folder will not be used.
llvm::Error checkCacheFolder(const std::string &folder);

/// The place of one program's code, for one set of options and one CPU.
class CacheEntry {
public:
  /// Empty if the options name no folder that may be used.
  static std::optional<CacheEntry> open(const Program::Impl &program,
                                        const CompileOptions &options,
                                        const mlir::ref::Target &target);

  /// Empty if it is missing or damaged.
  std::optional<Image> read() const { return read(name); }

  /// The image then has its constants in the file, which processes share.
  void write(Image &image) const;

private:
  CacheEntry(PrivateFolder folder, const std::string &key,
             const std::string &ending, uint64_t limit)
      : folder(std::move(folder)), name(key + ending), ending(ending),
        limit(limit) {}
  std::optional<Image> read(const std::string &entry,
                            bool checksConstants = true) const;
  Constants constantsOfOthers() const;

  PrivateFolder folder;
  /// All of a model's entries have one ending.
  std::string name, ending;
  uint64_t limit;
};

} // namespace refops

#endif // REFOPS_LIB_RUNTIME_CACHE_H

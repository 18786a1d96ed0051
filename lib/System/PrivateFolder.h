// A folder of files that only this user can have written, and that appear whole
// or not at all. Any number of processes may use it at once.

#ifndef REFOPS_LIB_SYSTEM_PRIVATEFOLDER_H
#define REFOPS_LIB_SYSTEM_PRIVATEFOLDER_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace refops {

class PrivateFolder {
public:
  /// Makes it if it is missing. Fails if another user can write it.
  static llvm::Expected<PrivateFolder> open(const std::string &path);

  /// Maps a file, and marks it as used. Null if it is missing or not private.
  std::unique_ptr<llvm::MemoryBuffer> read(const std::string &name) const;

  /// Replaces a file; those who have the old one mapped keep it. Tells whether
  /// that worked.
  bool write(const std::string &name,
             llvm::function_ref<void(llvm::raw_ostream &)> fill) const;

  struct File {
    std::pair<time_t, long> used;
    uint64_t size;
    std::string name;
  };
  /// Those with this suffix. It removes what killed writers have left.
  std::vector<File> list(llvm::StringRef suffix) const;

  /// Removes those of them unused for longest, until the rest fit.
  void prune(llvm::StringRef suffix, uint64_t bytes) const;

private:
  class Descriptor {
  public:
    explicit Descriptor(int number) : number(number) {}
    Descriptor(Descriptor &&other) noexcept
        : number(std::exchange(other.number, -1)) {}
    ~Descriptor();

    int number;
  };

  explicit PrivateFolder(Descriptor folder) : folder(std::move(folder)) {}
  Descriptor openFile(const std::string &name, int flags) const;

  /// All names are resolved from this, so that nobody can swap the folder once
  /// it has been checked.
  Descriptor folder;
};

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_PRIVATEFOLDER_H

// Memory that shows any access outside it.

#ifndef REFOPS_TEST_DIFFERENTIAL_GUARDEDBUFFER_H
#define REFOPS_TEST_DIFFERENTIAL_GUARDEDBUFFER_H

#include "llvm/Support/Memory.h"
#include "llvm/Support/Process.h"

#include <cstring>

namespace refops::differential {

enum class Placement : uint8_t {
  /// Ends at an inaccessible page.
  End,
  /// Starts at one.
  Start,
  /// Starts one element after one, so that it has no other alignment.
  Misaligned,
};

/// Starts out dirty: as floats, the bytes of one placement are NaN and those of
/// another huge.
class GuardedBuffer {
public:
  GuardedBuffer(size_t size, size_t alignment, Placement placement)
      : size(size), dirt(placement == Placement::Start ? '\x7b' : '\xff') {
    size_t page = llvm::sys::Process::getPageSizeEstimate();
    size_t open = llvm::alignTo(size + alignment, page);
    std::error_code error;
    mapping = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
        open + 2 * kGuardBytes, nullptr, /*Flags=*/0, error));
    require(error);
    char *first = static_cast<char *>(mapping.base()) + kGuardBytes;
    pages = {first, open};
    require(
        Memory::protectMappedMemory(pages, Memory::MF_READ | Memory::MF_WRITE));
    std::memset(first, dirt, open);
    offset = placement == Placement::End     ? open - size
             : placement == Placement::Start ? 0
                                             : alignment;
  }

  char *data() const { return static_cast<char *>(pages.base()) + offset; }

  void makeReadOnly() {
    require(Memory::protectMappedMemory(pages, Memory::MF_READ));
  }

  /// Whether the rest of the accessible pages is as it was.
  bool surroundingsAreIntact() const {
    llvm::StringRef all(static_cast<char *>(pages.base()),
                        pages.allocatedSize());
    return all.find_first_not_of(dirt) >= offset &&
           all.find_first_not_of(dirt, offset + size) == llvm::StringRef::npos;
  }

private:
  using Memory = llvm::sys::Memory;

  /// Wide enough for a stray row of any generated tensor.
  static constexpr size_t kGuardBytes = 16 << 20;

  static void require(std::error_code error) {
    if (error)
      llvm::reportFatalInternalError(llvm::errorCodeToError(error));
  }

  llvm::sys::OwningMemoryBlock mapping;
  llvm::sys::MemoryBlock pages;
  size_t offset = 0;
  size_t size;
  char dirt;
};

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_GUARDEDBUFFER_H

// Work that may crash, hang or take all memory, done in a child of fork.

#ifndef REFOPS_LIB_SYSTEM_CHILD_H
#define REFOPS_LIB_SYSTEM_CHILD_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <chrono>

namespace refops {

struct Allowance {
  std::chrono::milliseconds cpuTime;
  /// Beyond what the process has already.
  uint64_t memoryBytes;
  size_t answerBytes;
};

/// Gives what `work` writes, aligned to a page; or null if it does not return
/// within its allowance. Fails if the system runs no child.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
askChild(const Allowance &allowance,
         llvm::function_ref<void(llvm::raw_ostream &)> work);

} // namespace refops

#endif // REFOPS_LIB_SYSTEM_CHILD_H

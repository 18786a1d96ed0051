// What code that runs in this process needs from it.

#ifndef REFOPS_LIB_ENGINE_HOST_H
#define REFOPS_LIB_ENGINE_HOST_H

#include "llvm/ExecutionEngine/SectionMemoryManager.h"
#include "llvm/Target/TargetMachine.h"

namespace refops {

/// Fails if the machine's code may hold an instruction that the host lacks.
llvm::Error checkHostRuns(const llvm::TargetMachine &machine);

/// A function of the C library or of Engine/OpenMP.h, or the profile's clock.
llvm::Expected<void *> findHostFunction(llvm::StringRef name);

/// Places an object's sections side by side. Mapped one by one, they can end up
/// on either side of a large tensor, beyond the reach of 32-bit offsets.
class SectionArena final : public llvm::SectionMemoryManager::MemoryMapper {
public:
  ~SectionArena() override { std::ignore = releaseMappedMemory(unused); }

  llvm::Error reserve();
  /// Gives back most of the addresses that no section has taken.
  void shrink();

  llvm::sys::MemoryBlock
  allocateMappedMemory(llvm::SectionMemoryManager::AllocationPurpose,
                       size_t size, const llvm::sys::MemoryBlock *,
                       unsigned flags, std::error_code &error) override;
  std::error_code protectMappedMemory(const llvm::sys::MemoryBlock &block,
                                      unsigned flags) override;
  std::error_code releaseMappedMemory(llvm::sys::MemoryBlock &block) override;

private:
  llvm::sys::MemoryBlock unused;
};

} // namespace refops

#endif // REFOPS_LIB_ENGINE_HOST_H

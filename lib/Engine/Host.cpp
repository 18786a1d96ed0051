#include "Engine/Host.h"

#include "Dialect/Interface.h"
#include "Engine/Backend.h"
#include "Engine/OpenMP.h"
#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/Process.h"

#include <chrono>
#include <dlfcn.h>
#include <sys/mman.h>

using namespace refops;
using llvm::StringRef;
using llvm::sys::Memory;
using llvm::sys::MemoryBlock;

/// LLVM's features also cover system instructions and tuning, which differ
/// between any two CPUs and cannot stop generated code from running.
static bool affectsGeneratedCode(StringRef feature) {
  static constexpr llvm::StringLiteral kFamilies[] = {
      // x86
      "adx", "avx", "bmi", "ccmp", "egpr", "f16c", "fma", "gfni", "lzcnt",
      "movbe", "ndd", "popcnt", "push2pop2", "sse", "ssse3", "tbm", "xop",
      // Arm
      "bf16", "complxnum", "dotprod", "fp16fml", "fullfp16", "i8mm", "neon",
      "rdm", "sha3", "sve"};
  return llvm::any_of(
      kFamilies, [&](StringRef family) { return feature.starts_with(family); });
}

llvm::Error refops::checkHostRuns(const llvm::TargetMachine &machine) {
  auto target = mlir::ref::Target::get("", "");
  if (!target)
    return target.takeError();
  auto host = createTargetMachine(*target);
  if (!host)
    return host.takeError();
  const llvm::FeatureBitset &present =
      (*host)->getMCSubtargetInfo()->getFeatureBits();
  std::vector<StringRef> missing;
  for (const llvm::SubtargetFeatureKV &feature :
       machine.getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (!present.test(feature.Value) && affectsGeneratedCode(feature.Key))
      missing.emplace_back(feature.Key);
  if (missing.empty())
    return llvm::Error::success();
  return llvm::createStringError(
      "this machine (" + target->cpu + ") cannot run code for CPU '" +
      machine.getTargetCPU() + "': it lacks " + llvm::join(missing, ", "));
}

static int64_t nanosecondsNow() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

llvm::Expected<void *> refops::findHostFunction(StringRef name) {
  if (name == mlir::ref::kClockFunction)
    return reinterpret_cast<void *>(&nanosecondsNow);
  void *address = isOpenMPSymbol(name)
                      ? findOpenMPFunction(name)
                      : dlsym(RTLD_DEFAULT, name.str().c_str());
  if (!address)
    return llvm::createStringError("the program calls '" + printable(name) +
                                   "', which it does not define");
  return address;
}

llvm::Error SectionArena::reserve() {
  // Only addresses, until a section takes them.
  constexpr size_t kMostCode = 512 << 20;
  // LLVM's own call has no way to ask for no access.
  void *base =
      mmap(nullptr, kMostCode, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED)
    return llvm::createStringError("out of memory: no room for the code");
  unused = MemoryBlock(base, kMostCode);
  return llvm::Error::success();
}

void SectionArena::shrink() {
  // The engine links a few more functions as it shuts down.
  size_t kept = std::min<size_t>(unused.allocatedSize(), 1 << 20);
  MemoryBlock rest(static_cast<char *>(unused.base()) + kept,
                   unused.allocatedSize() - kept);
  std::ignore = releaseMappedMemory(rest);
  unused = MemoryBlock(unused.base(), kept);
}

MemoryBlock SectionArena::allocateMappedMemory(
    llvm::SectionMemoryManager::AllocationPurpose, size_t size,
    const MemoryBlock *, unsigned flags, std::error_code &error) {
  size = llvm::alignTo(size, llvm::sys::Process::getPageSizeEstimate());
  if (size > unused.allocatedSize()) {
    error = std::make_error_code(std::errc::not_enough_memory);
    return {};
  }
  MemoryBlock block(unused.base(), size);
  unused = MemoryBlock(static_cast<char *>(unused.base()) + size,
                       unused.allocatedSize() - size);
  error = protectMappedMemory(block, flags);
  return block;
}

std::error_code SectionArena::protectMappedMemory(const MemoryBlock &block,
                                                  unsigned flags) {
  return Memory::protectMappedMemory(block, flags);
}

std::error_code SectionArena::releaseMappedMemory(MemoryBlock &block) {
  return Memory::releaseMappedMemory(block);
}

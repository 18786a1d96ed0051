#include "Tensor/Limits.h"

#include "RefOps/Tensor/TensorInfo.h"
#include "System/ControlGroups.h"
#include "System/Files.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <sys/resource.h>

using namespace refops;

/// Asking the system takes too long to do for small allocations.
constexpr uint64_t kUncheckedBytes = 32 << 20;

llvm::Expected<uint64_t> refops::tensorBytes(llvm::ArrayRef<int64_t> shape,
                                             size_t elementBytes) {
  if (shape.size() > kMaxRank)
    return llvm::createStringError("rank %zu is above the limit of %zu",
                                   shape.size(), kMaxRank);
  uint64_t bytes = elementBytes;
  for (int64_t size : shape) {
    if (size < 0)
      return llvm::createStringError("shape " + toString(shape) +
                                     " has an unknown or negative size");
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size ? size : 1);
  }
  if (bytes > kMaxTensorBytes)
    return llvm::createStringError("shape " + toString(shape) +
                                   " is above the limit of " +
                                   formatBytes(kMaxTensorBytes) + " a tensor");
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

static uint64_t leftInSystem() {
  std::string info = readSystemFile("/proc/meminfo");
  auto kib = numberAfter(info, "MemAvailable:");
  return kib ? (*kib + numberAfter(info, "SwapFree:").value_or(0)) << 10
             : kUnlimited;
}

static uint64_t leftInAddressSpace() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return kUnlimited;
  auto kib = numberAfter(readSystemFile("/proc/self/status"), "VmSize:");
  return limit.rlim_cur -
         std::min<uint64_t>(limit.rlim_cur, kib.value_or(0) << 10);
}

llvm::Error refops::checkMemory(uint64_t bytes) {
  if (bytes <= kUncheckedBytes)
    return llvm::Error::success();
  uint64_t left = std::min(
      {leftInSystem(), memoryLeftInControlGroups(), leftInAddressSpace()});
  if (bytes <= left)
    return llvm::Error::success();
  return llvm::createStringError("out of memory: " + formatBytes(bytes) +
                                 " needed, " + formatBytes(left) +
                                 " available");
}

std::string refops::formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " bytes";
  unsigned power = llvm::Log2_64(bytes) / 10;
  double unit = static_cast<double>(uint64_t(1) << (10 * power));
  return llvm::formatv("{0:f1} {1}iB", static_cast<double>(bytes) / unit,
                       "KMGTPE"[power - 1]);
}

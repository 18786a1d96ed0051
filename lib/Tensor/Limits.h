// The largest tensors that RefOps takes. docs/limits.md states them.

#ifndef REFOPS_LIB_TENSOR_LIMITS_H
#define REFOPS_LIB_TENSOR_LIMITS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace refops {

constexpr size_t kMaxRank = 32;
constexpr int64_t kMaxTensorBytes = int64_t(1) << 40;

/// Fails for a negative size, and past a limit. An empty tensor's other sizes
/// are held to the limit too, so that no stride can overflow.
llvm::Expected<uint64_t> tensorBytes(llvm::ArrayRef<int64_t> shape,
                                     size_t elementBytes);

/// Fails if touching that many more bytes would get the process killed, which
/// an allocation that succeeds does not rule out.
llvm::Error checkMemory(uint64_t bytes);

/// "640 bytes", "1.5 GiB".
std::string formatBytes(uint64_t bytes);

} // namespace refops

#endif // REFOPS_LIB_TENSOR_LIMITS_H

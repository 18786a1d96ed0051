// Timing a function's kernels, and the table that shows them by layer.

#ifndef REFOPS_LIB_INSPECT_PROFILE_H
#define REFOPS_LIB_INSPECT_PROFILE_H

#include "RefOps/Engine/Executable.h"

#include "llvm/Support/raw_ostream.h"

namespace refops {

/// The median of each kernel, over about that long. `run` makes one call.
std::vector<KernelTime>
medianTimes(llvm::function_ref<std::vector<KernelTime>()> run, double seconds);

/// The longest first: each run of kernels that cover the same layers, and then
/// each type of layer.
void printProfile(llvm::ArrayRef<Kernel> kernels,
                  llvm::ArrayRef<KernelTime> times, llvm::raw_ostream &out);

std::string formatTime(double nanoseconds);

} // namespace refops

#endif // REFOPS_LIB_INSPECT_PROFILE_H

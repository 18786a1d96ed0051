// A profile's kernels, gathered by the layers that they cover.

#ifndef REFOPS_TOOLS_REF_RUNNER_LAYERTIMES_H
#define REFOPS_TOOLS_REF_RUNNER_LAYERTIMES_H

#include "RefOps/Engine/Executable.h"

namespace refops {

struct LabelledTime : KernelTime {
  std::string label;
  size_t kernels = 0;
};

/// The longest first in each list.
struct LayerTimes {
  LayerTimes(llvm::ArrayRef<Kernel> kernels, llvm::ArrayRef<KernelTime> times);

  /// One for each run of kernels that cover the same layers.
  std::vector<LabelledTime> layers;
  /// By the type of each kernel's first layer; by "product" or "loops" where
  /// that has none.
  std::vector<LabelledTime> types;
  LabelledTime total;
};

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_LAYERTIMES_H

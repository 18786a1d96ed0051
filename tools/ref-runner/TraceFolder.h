// A folder with a .npy file for each layer's result.

#ifndef REFOPS_TOOLS_REF_RUNNER_TRACEFOLDER_H
#define REFOPS_TOOLS_REF_RUNNER_TRACEFOLDER_H

#include "RefOps/Tensor/Tensor.h"

namespace refops {

/// Also writes index.json, which lists them in order.
void writeTrace(llvm::StringRef folder, llvm::ArrayRef<TensorInfo> layers,
                llvm::ArrayRef<Tensor> results);

/// One for each layer, in its type; empty where the folder has no file for it.
std::vector<std::optional<Tensor>> readTrace(llvm::StringRef folder,
                                             llvm::ArrayRef<TensorInfo> layers);

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_TRACEFOLDER_H

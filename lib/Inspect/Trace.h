// Every layer's result, and the first of them that is wrong.

#ifndef REFOPS_LIB_INSPECT_TRACE_H
#define REFOPS_LIB_INSPECT_TRACE_H

#include "RefOps/Engine/Program.h"

namespace refops {

/// For MLIR: has each entry give the tensors that the ops of its body compute.
/// They are named after their locations, or as the results that they are.
void giveEveryTensor(Program::Impl &program);

struct ExpectedTensor {
  /// Null for a layer that is not to be compared.
  const Tensor *tensor = nullptr;
  double absolute = 0, relative = 0;
};

/// The error names the first layer that differs, and says by how much.
llvm::Error compareLayers(llvm::ArrayRef<TensorInfo> layers,
                          llvm::ArrayRef<Tensor> results,
                          llvm::ArrayRef<ExpectedTensor> expected,
                          llvm::StringRef withWhat);

} // namespace refops

#endif // REFOPS_LIB_INSPECT_TRACE_H

// NumPy's .npy files.

#ifndef REFOPS_TENSOR_NPY_H
#define REFOPS_TENSOR_NPY_H

#include "RefOps/Tensor/Tensor.h"

#include "llvm/Support/raw_ostream.h"

namespace refops {

/// Reads format versions 1 to 3, in either byte order and either axis order.
/// Two-byte void elements are bf16, as ml_dtypes saves them.
llvm::Expected<Tensor> parseNpy(llvm::StringRef bytes);
llvm::Expected<Tensor> loadNpy(llvm::StringRef path);

void writeNpy(const Tensor &tensor, llvm::raw_ostream &out);

} // namespace refops

#endif // REFOPS_TENSOR_NPY_H

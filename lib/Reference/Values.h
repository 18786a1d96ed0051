// The evaluator's values, and how to find an element in one.

#ifndef REFOPS_LIB_REFERENCE_VALUES_H
#define REFOPS_LIB_REFERENCE_VALUES_H

#include "RefOps/Tensor/Tensor.h"

#include "mlir/IR/Operation.h"
#include "llvm/Support/FormatVariadic.h"

namespace refops::reference {

/// Never written once an op has returned it. Its booleans are 0 or 1.
using SharedTensor = std::shared_ptr<Tensor>;
using Tensors = llvm::SmallVector<SharedTensor, 2>;
using Index = llvm::ArrayRef<int64_t>;

/// How a scalar, or a tensor's elements, are stored. Empty for other types.
std::optional<ElementType> storageTypeOf(mlir::Type type);

/// Zeros for `value`, whose static sizes must agree with `shape`. Like every
/// function here that returns a tensor, reports a failure and returns null.
SharedTensor create(mlir::Value value, Index shape);

/// The bytes of `source` as `value`, in a shape with as many elements.
SharedTensor copyAs(mlir::Value value, const Tensor &source, Index shape);

/// Reports an error at `op`.
template <typename... Values>
SharedTensor refuse(mlir::Operation *op, const char *format,
                    const Values &...values) {
  op->emitOpError(llvm::formatv(format, values...));
  return nullptr;
}

/// Exact for any i64, unlike Tensor::get.
int64_t integerAt(const Tensor &tensor, size_t position = 0);

/// The row-major position of `index`. As in a broadcast, the two are aligned at
/// their last axes, and an axis of size 1 takes any index.
int64_t positionOf(Index index, Index shape);

/// Visits each index of `shape` with its position, in row-major order.
void forEachIndex(Index shape, llvm::function_ref<void(Index, int64_t)> visit);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_VALUES_H

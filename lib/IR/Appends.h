// A result that is an argument with more after it, as a growing state is.

#ifndef REFOPS_LIB_IR_APPENDS_H
#define REFOPS_LIB_IR_APPENDS_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <optional>

namespace mlir::ref {

/// A concatenation, as two insertions into an empty tensor.
struct Append {
  tensor::InsertSliceOp first, second;
  int64_t axis = 0;
};

std::optional<Append> findAppend(Value argument, Value result);

Value behindCasts(Value tensor);

/// Whether a size is plainly that of an axis.
bool isSizeOf(OpFoldResult size, Value tensor, int64_t axis);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_APPENDS_H

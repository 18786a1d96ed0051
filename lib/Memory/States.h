// Arguments and results that share a buffer, which a call updates in place.

#ifndef REFOPS_LIB_MEMORY_STATES_H
#define REFOPS_LIB_MEMORY_STATES_H

#include "IR/Entry.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref {

struct State {
  StatePair pair;
  /// Where the result is the argument with more after it, this adds that.
  tensor::InsertSliceOp append;
};

/// Those that kStateAttr names. `results` are tensors, with their sizes traced.
FailureOr<SmallVector<State>> findStates(func::FuncOp function,
                                         ArrayRef<Value> results);

/// The part of a state's buffer that a tensor of that shape takes. `start` is
/// along the axis that grows.
Value viewOfState(OpsBuilder &b, Value buffer, const StatePair &pair,
                  Value capacity, ArrayRef<OpFoldResult> shape,
                  OpFoldResult start = {});

/// Writes only what is new, and has the result's readers read the buffer.
void appendInPlace(const State &state, Value buffer, Value capacity);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_STATES_H

// Short ways to build linalg.generic ops on tensors, and their scalar bodies.

#ifndef REFOPS_LIB_SUPPORT_GENERIC_H
#define REFOPS_LIB_SUPPORT_GENERIC_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Builders.h"

namespace mlir::ref {

using OpsBuilder = ImplicitLocOpBuilder;

/// A tensor or scalar, and how the loops index it.
struct Indexed {
  Value value;
  AffineMap map;
};

/// Builds, with the same builder, the value to yield from the block arguments.
using BodyFn = function_ref<Value(ValueRange)>;

/// A tensor indexed by all the loops, in order.
Indexed whole(Value tensor);

/// A vector indexed by one of `loops` loops, or a scalar indexed by none.
Indexed along(Value vectorOrScalar, unsigned loops, unsigned loop);

/// Reduces over the loops that the output's map leaves out.
Value buildGeneric(OpsBuilder &b, ArrayRef<Indexed> inputs, Indexed output,
                   BodyFn body);

/// A new tensor whose every element is `body` of the inputs.
Value mapElements(OpsBuilder &b, ArrayRef<OpFoldResult> shape, Type elementType,
                  ArrayRef<Indexed> inputs, BodyFn body);

/// A new tensor with the shape of the first input.
Value mapElements(OpsBuilder &b, Type elementType, ArrayRef<Indexed> inputs,
                  BodyFn body);

/// A copy of the operand through `body`, with its axes in another order, and
/// the map that reads the same elements from it.
Indexed permuted(OpsBuilder &b, const Indexed &operand,
                 ArrayRef<unsigned> order, Type elementType, BodyFn body);

/// Sums `term` over the loops that `resultMap` leaves out.
Value sumElements(OpsBuilder &b, ArrayRef<OpFoldResult> shape, Type elementType,
                  AffineMap resultMap, ArrayRef<Indexed> inputs, BodyFn term);

Value filled(OpsBuilder &b, ArrayRef<OpFoldResult> shape, Value scalar);

/// A slice that starts outside `tensor` is taken to be empty, even where its
/// size is a `?`.
Value extractSlice(OpsBuilder &b, Value tensor, ArrayRef<OpFoldResult> offsets,
                   ArrayRef<OpFoldResult> sizes,
                   ArrayRef<OpFoldResult> strides);

Value sliceFromStart(OpsBuilder &b, Value tensor, ArrayRef<OpFoldResult> sizes,
                     ArrayRef<OpFoldResult> strides);

/// The same elements in another shape, without a copy.
Value reshape(OpsBuilder &b, Value tensor, ArrayRef<OpFoldResult> shape);

/// Has the values computed before the op, unless they need it or a check.
bool moveAhead(ArrayRef<Value> values, Operation *op);

/// Erases the ops under `root` that have no effects and no readers, in one
/// pass.
void eraseDeadOps(Operation *root);

/// A tensor or vector type with other elements; for a scalar type, just those.
Type withElements(Type type, Type elementType);

/// Of one element in memory, where a boolean is a byte and an index at most 8.
int64_t bytesOf(Type type);

/// A constant of a scalar type, or a splat of a vector type. Integers wrap.
Value integerConstant(OpsBuilder &b, Type type, int64_t value);
Value floatConstant(OpsBuilder &b, Type type, double value);

/// Converts a scalar or vector between any two integer or float element types.
/// `isSigned` describes the integer that is read.
Value convertElements(OpsBuilder &b, Value value, Type elementType,
                      bool isSigned = true);

/// Limits a signed integer or a float to [least, most]; either may be null. NaN
/// passes through.
Value clamp(OpsBuilder &b, Value value, Value least, Value most);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_GENERIC_H

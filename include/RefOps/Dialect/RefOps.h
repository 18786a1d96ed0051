// The ref dialect: batch_matmul, fully_connected and logical_binary.

#ifndef REFOPS_DIALECT_REFOPS_H
#define REFOPS_DIALECT_REFOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "RefOps/Dialect/RefDialect.h.inc"
#include "RefOps/Dialect/RefEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "RefOps/Dialect/RefAttributes.h.inc"

namespace mlir::ref {

/// The attributes of a ref.batch_matmul whose result type is to be inferred.
struct BatchMatmulOptions {
  bool transposeLhs = false;
  bool transposeRhs = false;
  bool adjugateLhs = false;
  bool adjugateRhs = false;
  bool channelsLast = false;
  /// Defaults to the element type of lhs.
  Type resultElementType;
};

/// The attributes of a ref.fully_connected whose result type is to be inferred.
struct FullyConnectedOptions {
  bool transposeWeights = false;
  bool keepDims = false;
  Activation activation = Activation::None;
  /// Defaults to the element type of the input.
  Type resultElementType;
};

} // namespace mlir::ref

#define GET_OP_CLASSES
#include "RefOps/Dialect/RefOps.h.inc"

#endif // REFOPS_DIALECT_REFOPS_H

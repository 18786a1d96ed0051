// The three ops: which elements meet, and which sizes must agree.

#ifndef REFOPS_LIB_REFERENCE_REFOPS_H
#define REFOPS_LIB_REFERENCE_REFOPS_H

#include "RefOps/Dialect/RefOps.h"
#include "Reference/Noise.h"
#include "Reference/Values.h"

namespace refops::reference {

SharedTensor run(mlir::ref::BatchMatmulOp op, const Tensors &operands,
                 Noise &noise);
SharedTensor run(mlir::ref::FullyConnectedOp op, const Tensors &operands,
                 Noise &noise);
SharedTensor run(mlir::ref::LogicalBinaryOp op, const Tensors &operands);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_REFOPS_H

// Upstream ops that compute, and how far their float arithmetic may be off.

#ifndef REFOPS_LIB_REFERENCE_UPSTREAM_H
#define REFOPS_LIB_REFERENCE_UPSTREAM_H

#include "Reference/Loops.h"
#include "Reference/Noise.h"

namespace refops::reference {

/// Runs `op` on the values of `inputsOf(op)`. If it rounds floats, noise moves
/// its operands as well as its results, since a sum that cancels has the errors
/// of its terms.
mlir::FailureOr<Tensors> runUpstream(mlir::Operation *op, Tensors inputs,
                                     RunNested runNested, Noise &noise);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_UPSTREAM_H

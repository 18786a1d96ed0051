// From the ref dialect to plain linalg, for compilers that go on by themselves.

#ifndef REFOPS_CONVERSION_PASSES_H
#define REFOPS_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ref {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "RefOps/Conversion/Passes.h.inc"

/// Lets upstream's one-shot bufferization take the ops, as linalg on buffers.
void registerRefBufferization(DialectRegistry &registry);

} // namespace mlir::ref

#endif // REFOPS_CONVERSION_PASSES_H

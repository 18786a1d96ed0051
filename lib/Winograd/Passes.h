#ifndef REFOPS_LIB_WINOGRAD_PASSES_H
#define REFOPS_LIB_WINOGRAD_PASSES_H

#include "Support/RefPass.h"

namespace mlir::ref {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Winograd/Passes.h.inc"

} // namespace mlir::ref

#endif // REFOPS_LIB_WINOGRAD_PASSES_H

#ifndef REFOPS_LIB_GRAPH_PASSES_H
#define REFOPS_LIB_GRAPH_PASSES_H

#include "Support/RefPass.h"

namespace mlir::ref {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Graph/Passes.h.inc"

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_PASSES_H

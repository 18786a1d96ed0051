#ifndef REFOPS_LIB_STRATEGY_PASSES_H
#define REFOPS_LIB_STRATEGY_PASSES_H

#include "Support/RefPass.h"

namespace mlir::ref {

/// On a module: weights get the panels that they would for any number of rows,
/// so that code for other sizes packs the same bytes.
constexpr llvm::StringLiteral kSharedPanelsAttr = "ref.shared_panels";

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Strategy/Passes.h.inc"

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_PASSES_H

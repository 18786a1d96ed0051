#ifndef REFOPS_LIB_MEMORY_PASSES_H
#define REFOPS_LIB_MEMORY_PASSES_H

#include "Support/RefPass.h"
#include "System/Jobs.h"

namespace mlir::ref {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Memory/Passes.h.inc"

/// Unless `later` is null, the packed bytes are written only once it finishes.
/// No later pass reads them.
std::unique_ptr<Pass>
createPackConstantsPass(std::optional<refops::Jobs> *later);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_PASSES_H

// Puts the weights into a module that is to become an object file.

#ifndef REFOPS_LIB_EXPORT_OBJECTWEIGHTS_H
#define REFOPS_LIB_EXPORT_OBJECTWEIGHTS_H

#include "Program/Weights.h"

#include "llvm/IR/Module.h"

namespace refops {

/// As raw bytes. Call it after optimization, so that no pass looks into them.
llvm::Error attachWeights(llvm::Module &module, Weights &weights);

} // namespace refops

#endif // REFOPS_LIB_EXPORT_OBJECTWEIGHTS_H

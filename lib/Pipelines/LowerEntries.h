// What the commands do around the passes, as a pass for a frontend's module.

#ifndef REFOPS_LIB_PIPELINES_LOWERENTRIES_H
#define REFOPS_LIB_PIPELINES_LOWERENTRIES_H

#include "RefOps/Pipelines/Pipelines.h"

namespace mlir::ref {

/// Gives the entries the sizes, results and states of the options, and runs
/// `lowering` on all but the host's code.
std::unique_ptr<Pass> createLowerEntriesPass(OpPassManager lowering,
                                             const RefToLLVMOptions &options);

} // namespace mlir::ref

#endif // REFOPS_LIB_PIPELINES_LOWERENTRIES_H

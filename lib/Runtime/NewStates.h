// The shapes with which states start.

#ifndef REFOPS_LIB_RUNTIME_NEWSTATES_H
#define REFOPS_LIB_RUNTIME_NEWSTATES_H

#include "RefOps/Engine/Executable.h"

namespace refops {

/// The shapes of a call's results, or why there can be no such call.
using ResultShapes = llvm::function_ref<llvm::Expected<std::vector<Shape>>(
    llvm::ArrayRef<Shape> inputs)>;

/// `inputs` has a call's shapes, and the signature's for each new state. This
/// settles every `?`. An axis is empty if the call can fill it from nothing,
/// and otherwise has a size that the call keeps.
llvm::Error settleNewStates(const Signature &signature,
                            llvm::ArrayRef<State> states,
                            ResultShapes resultsOf, std::vector<Shape> &inputs);

} // namespace refops

#endif // REFOPS_LIB_RUNTIME_NEWSTATES_H

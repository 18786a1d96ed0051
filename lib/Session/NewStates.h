// The shapes with which states start.

#ifndef REFOPS_LIB_SESSION_NEWSTATES_H
#define REFOPS_LIB_SESSION_NEWSTATES_H

#include "RefOps/Engine/Executable.h"

namespace refops {

using Shapes = std::vector<Shape>;

/// The shapes of a call's results, or why there can be no such call.
using ResultShapes =
    llvm::function_ref<llvm::Expected<Shapes>(llvm::ArrayRef<Shape> inputs)>;

/// `inputs` has a call's shapes, and the signature's for each new state. This
/// settles every `?`. An axis is empty if the call can fill it from nothing,
/// and otherwise has a size that the call keeps.
llvm::Expected<Shapes> settleNewStates(const Signature &signature,
                                       llvm::ArrayRef<State> states,
                                       ResultShapes resultsOf,
                                       const Shapes &inputs);

} // namespace refops

#endif // REFOPS_LIB_SESSION_NEWSTATES_H

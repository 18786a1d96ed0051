// Code for `?` sizes may assume what no valid call is bound to, where that
// keeps a rank or a size static. A call that breaks the assumption fails a
// check, and whoever can compile for that call's own sizes then does so.

#ifndef REFOPS_LIB_TARGET_ASSUMPTIONS_H
#define REFOPS_LIB_TARGET_ASSUMPTIONS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ref {

/// Ends the message of such a check.
constexpr llvm::StringLiteral kAssumptionAdvice =
    "; this call needs code for its own fixed sizes";

/// Starts it, if the assumption is about which way a branch goes.
constexpr llvm::StringLiteral kRefusedBranch =
    "the call takes a branch that was refused: ";

inline bool brokeAssumption(llvm::StringRef message) {
  return message.ends_with(kAssumptionAdvice);
}

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_ASSUMPTIONS_H

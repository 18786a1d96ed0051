// How generated code shares a step among threads.

#ifndef REFOPS_LIB_TARGET_NEXTPART_H
#define REFOPS_LIB_TARGET_NEXTPART_H

#include "llvm/ADT/StringRef.h"

namespace mlir::ref {

/// `index (thread, team, parts, finished)`, with the rules of `nextPart` in
/// System/Team.h. A module defines it on OpenMP, and the JIT puts that one in
/// its place.
constexpr llvm::StringLiteral kNextPartFunction = "ref.next_part";

} // namespace mlir::ref

#endif // REFOPS_LIB_TARGET_NEXTPART_H

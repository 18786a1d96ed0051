// Which memory an op on buffers touches, and how its loops cut that memory up.

#ifndef REFOPS_LIB_STRATEGY_ACCESSES_H
#define REFOPS_LIB_STRATEGY_ACCESSES_H

#include "mlir/IR/Operation.h"

namespace mlir::ref {

/// An axis of a buffer, as far back through views as it stays whole. Two loops
/// along the same one cut that buffer into the same slices.
using Anchor = std::pair<Value, int64_t>;

struct Access {
  /// The allocation, argument or constant that the memory is part of.
  Value root;
  bool writes = false;
  /// By loop of a linalg op; null for one that is no axis of this operand.
  SmallVector<Anchor> anchors;
};

/// Null for a buffer that a loop or a branch has chosen.
Value rootOf(Value buffer);

/// Empty if the op may touch memory that cannot be named.
std::optional<SmallVector<Access>> accessesOf(Operation *op);

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_ACCESSES_H

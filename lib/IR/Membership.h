// The `ref.group` attribute: an op's place in a group, which is a run of ops
// that one task takes a block of rows through. Strategy writes it.

#ifndef REFOPS_LIB_IR_MEMBERSHIP_H
#define REFOPS_LIB_IR_MEMBERSHIP_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::ref {

constexpr llvm::StringLiteral kGroupAttr = "ref.group";

struct Membership {
  int64_t group = 0;
  /// The op's loop for each axis that tasks are cut along, outermost first.
  SmallVector<int64_t> loops;
  /// How much of each axis one task takes.
  SmallVector<int64_t> blocks;
  /// Of the whole group, as in a schedule. The work is this op's; 0 is none.
  int64_t threads = 1, parallelWork = 0;
  /// If not 0, each call makes its own blocks, of about so many rows together.
  int64_t rows = 0;
  /// Its loop along the keys that a mask may hide from a task, or -1.
  int64_t keyLoop = -1;

  static std::optional<Membership> of(Operation *op);
  void writeTo(Operation *op) const;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_MEMBERSHIP_H

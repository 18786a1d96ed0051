// A step of an op's body that hides some scores: it selects a huge negative
// constant in their place, or adds a mask that may hold one.

#ifndef REFOPS_LIB_IR_MASKS_H
#define REFOPS_LIB_IR_MASKS_H

#include "Support/Generic.h"

#include "llvm/ADT/SmallBitVector.h"

#include <cfloat>
#include <optional>

namespace mlir::ref {

/// With a number up to this, a score's power is 0 beside any other's.
constexpr double kHidingScore = -FLT_MAX / 2;

bool isHidingConstant(Value value);

struct Mask {
  /// `decider` is an operand of such a step. Empty unless arithmetic on the
  /// op's inputs and indices gives it.
  static std::optional<Mask> of(OpOperand &decider);

  linalg::LinalgOp op;
  OpOperand *decider = nullptr;
  /// What gives that, in order, and the loops that it depends on.
  SmallVector<Operation *> steps = {};
  SmallVector<OpOperand *> inputs = {};
  llvm::SmallBitVector loops = {};

  /// Whether a score stays, given a copy of the decider.
  Value keeps(OpsBuilder &b, Value decided) const;
};

/// On the step whose mask a group's tasks follow: the number of its decider.
constexpr llvm::StringLiteral kHidesAttr = "ref.hides";

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_MASKS_H

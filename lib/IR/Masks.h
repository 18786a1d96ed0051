// The steps of an op's body that hide some of its values. They select a huge
// negative constant in place of a score, add a mask that may hold one, or
// multiply by a weight that may be 0.

#ifndef REFOPS_LIB_IR_MASKS_H
#define REFOPS_LIB_IR_MASKS_H

#include "Support/Generic.h"

#include "llvm/ADT/SmallBitVector.h"

#include <optional>

namespace mlir::ref {

/// Whether a score's power is then 0 beside any other's.
bool isHidingConstant(Value value);

struct Mask {
  /// All that the op does to hide the scores of a product. Two masks may hide a
  /// whole row between them, so one alone says nothing.
  static std::optional<Mask> ofScores(linalg::LinalgOp op);
  /// Empty unless each step alone takes the result of the one before, and
  /// arithmetic on the op's inputs and indices gives the deciders.
  static std::optional<Mask> of(ArrayRef<OpOperand *> deciders);

  mutable linalg::LinalgOp op;
  /// An operand of each such step, in order.
  SmallVector<OpOperand *> deciders;
  /// What gives those, in order, and the loops that they depend on.
  SmallVector<Operation *> steps = {};
  SmallVector<OpOperand *> inputs = {};
  llvm::SmallBitVector loops = {};

  /// What may be hidden, and what becomes of it.
  OpOperand &subject() const;
  Value outcome() const { return deciders.back()->getOwner()->getResult(0); }

  /// For another op, whose loops `renamed` takes to those of this one.
  SmallVector<Indexed> inputsOn(AffineMap renamed) const;
  /// Whether a value stays, in that op's body.
  Value keeps(OpsBuilder &b, AffineMap renamed, ValueRange elements) const;
};

/// On the member of a group whose mask the tasks follow.
constexpr llvm::StringLiteral kHidesAttr = "ref.hides";

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_MASKS_H

// What becomes of the scores that a mask hides, on their way through a softmax.

#ifndef REFOPS_LIB_IR_HIDDENSCORES_H
#define REFOPS_LIB_IR_HIDDENSCORES_H

#include "IR/Masks.h"

namespace mlir::ref {

/// It holds for the rows that see some key.
class HiddenScores {
public:
  explicit HiddenScores(const Mask &mask) : masked(mask.outcome()) {}

  /// Takes the ops in order, each with its loop along the keys. False if a
  /// hidden key may count in a sum or the like.
  bool follow(linalg::LinalgOp op, unsigned loop);
  void followView(Operation *view) {
    Kind kind = kindOf(view->getOperand(0));
    kinds[view->getResult(0)] = kind;
  }

private:
  /// What a value is at a hidden key. `Largest` is that of a row's scores.
  enum class Kind : uint8_t { Unknown, Hiding, Zero, Largest };

  Kind kindOf(Value value) const;
  Kind kindOf(Operation &step) const;

  Value masked;
  /// Of scalars in the bodies, of tensors, and of what buffers hold so far.
  DenseMap<Value, Kind> kinds;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_HIDDENSCORES_H

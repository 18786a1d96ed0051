#ifndef REFOPS_LIB_GRAPH_PIECE_H
#define REFOPS_LIB_GRAPH_PIECE_H

#include "Support/Generic.h"

namespace mlir::ref {

/// All that one value in a body is computed from.
class Piece {
public:
  Piece(linalg::GenericOp op, Value value);

  /// Whether it can be a tensor of its own.
  bool canStandAlone() const { return isPlain; }

  /// Whether the body computes each of its values several times.
  bool repeats() const { return isPlain && !loops.all(); }

  bool isFixedInSum();

  /// Whether it is an image, which the loops read in windows.
  bool slides() const;

  /// Whether it can be totalled over all the loops that the op sums.
  bool canBeSummed();

  /// As a tensor of its own, and how the op's loops read that. With `sums`,
  /// that total.
  Indexed build(OpsBuilder &b, bool sums = false);

private:
  void addSteps();
  void addInput(Value used);
  void addAxis(AffineExpr index);
  bool isSummed(AffineExpr axis);
  /// An input that has this index, if any has, and the index's position.
  std::pair<Value, int64_t> inputAlong(AffineExpr axis);
  bool windowsAgree();

  linalg::GenericOp op;
  Value value;
  SmallVector<Operation *> steps;
  SmallVector<OpOperand *> inputs;
  /// Each distinct index, such as a loop or a pixel plus a tap.
  SetVector<AffineExpr> axes;
  llvm::SmallBitVector loops;
  bool isPlain = true;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_PIECE_H

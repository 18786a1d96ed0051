// Recognizes a linalg.generic that is a matrix product, at every stage from
// conversion to kernel generation.

#ifndef REFOPS_LIB_SUPPORT_PRODUCT_H
#define REFOPS_LIB_SUPPORT_PRODUCT_H

#include "Support/Loops.h"

namespace mlir::ref {

/// Marks a product whose rhs is laid out [batch..., N / columns, K / steps,
/// columns, steps], for the columns and the dot of its schedule.
constexpr llvm::StringLiteral kPackedAttr = "ref.packed";

/// The loops are (batch..., m, n, k), and the first result is
///
///   sum += (widen(lhs) - lhs zero) * (widen(rhs) - rhs zero)
///
/// Further results, if any, are the fused epilogue: functions of the running
/// sum, of which the last step's values remain.
struct Product {
  struct Factor {
    OpOperand *operand = nullptr;
    /// Null for a zero point of 0.
    OpOperand *zero = nullptr;
    /// In the body: what the multiplication receives.
    Value widened;
    bool isSigned = true;

    Type elementType() const;
  };

  linalg::GenericOp op;
  Factor lhs, rhs;
  /// In the body: the sum after this step.
  Value sum;
  unsigned m = 0, n = 0, k = 0;

  static std::optional<Product> match(Operation *op);

  /// What a register lane sums in. 64-bit sums of byte weights are made of runs
  /// of 32-bit ones.
  Type laneType() const;

  /// Splits the loops outside n into those of the batch and those of the rows.
  /// Batch loops that the rhs ignores count as rows where memory allows.
  std::pair<SmallVector<LoopGroup>, LoopGroup> batchAndRows() const;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_PRODUCT_H

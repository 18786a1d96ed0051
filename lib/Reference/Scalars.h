// The arith, math and affine ops, on one element at a time.

#ifndef REFOPS_LIB_REFERENCE_SCALARS_H
#define REFOPS_LIB_REFERENCE_SCALARS_H

#include "Reference/Values.h"

#include <functional>

namespace refops::reference {

/// A place for one number, which moves in and out of tensors as bits.
struct Scalar {
  ElementType type = ElementType::I64;
  unsigned width = 64;
  /// Zero above `width`.
  uint64_t bits = 0;

  static Scalar of(ElementType type);

  int64_t integer() const { return llvm::SignExtend64(bits, width); }
  /// Wraps.
  void setInteger(uint64_t number) { bits = number & llvm::maxUIntN(width); }
  double real() const;
  /// Rounds to nearest, ties to even.
  void setReal(double number);

  void load(const Tensor &tensor, int64_t position);
  void store(Tensor &tensor, int64_t position) const;
};

/// Computes an op's results from what its operands' places then hold. A failure
/// has been reported.
using Step = std::function<mlir::LogicalResult()>;

/// Null for an op that is not one of these. The places must outlive the step.
Step stepOf(mlir::Operation *op, llvm::ArrayRef<Scalar *> operands,
            llvm::ArrayRef<Scalar *> results);

/// Symbols follow the dimensions in `values`. Empty where a divisor is not
/// positive.
std::optional<int64_t> valueOf(mlir::AffineExpr expression, Index values,
                               unsigned dimensions);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_SCALARS_H

// The `ref.mixed` attribute of a product whose rhs is a mere splat of zeros.
// Its real matrices are mixed from a convolution's taps while they are packed,
// and so are in memory only once.

#ifndef REFOPS_LIB_IR_MIXEDWEIGHTS_H
#define REFOPS_LIB_IR_MIXEDWEIGHTS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::ref {

constexpr llvm::StringLiteral kMixedAttr = "ref.mixed";

struct MixedWeights {
  /// Of f32, or of bytes.
  TypedAttr taps;
  bool isSigned = true;
  /// One zero point, or one for each column.
  SmallVector<int64_t> zeros{0};
  /// Where each tap lies for the first column and depth, and how far on for the
  /// next, in elements.
  SmallVector<int64_t> places{0};
  int64_t columnStep = 0, depthStep = 0;
  /// For each matrix, how much it has of each tap.
  SmallVector<float> shares;

  static std::optional<MixedWeights> of(Operation *op);
  void writeTo(Operation *op) const;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_MIXEDWEIGHTS_H

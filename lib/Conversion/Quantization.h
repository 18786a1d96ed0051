// Between quantized integers and the real values that they stand for.

#ifndef REFOPS_LIB_CONVERSION_QUANTIZATION_H
#define REFOPS_LIB_CONVERSION_QUANTIZATION_H

#include "Support/Generic.h"

namespace mlir::ref {

/// A uniform quantized type, per-tensor or per-axis.
struct Quantization {
  /// Rounded to f32. One for each position along `axis`, or just one.
  SmallVector<double> scales;
  SmallVector<int64_t> zeros;
  unsigned axis = 0;
  IntegerType storage;
  bool isSigned = true;
  /// Where results saturate.
  int64_t least = 0, most = 0;

  /// Of a type, or of its elements. Empty for any other type.
  static std::optional<Quantization> of(Type type);

  double scale(size_t position) const {
    return scales[scales.size() == 1 ? 0 : position];
  }
  /// The largest |q - zero| over all bit patterns of the storage.
  double largestMagnitude() const;
};

/// The tensor as signless integers if it is quantized, else itself.
Value storageOf(OpsBuilder &b, Value value);

/// clamp(round_ties_even(value * multiplier) + zero, least, most) as storage.
/// `multiplier` is indexed like `value`, which holds integers. No product of
/// the two is beyond `largest`.
Value requantize(OpsBuilder &b, Value value, Indexed multiplier, double largest,
                 const Quantization &result);

/// quant.qcast, to storage, and quant.dcast, to f32.
Value quantize(OpsBuilder &b, Value real, const Quantization &result);
Value dequantize(OpsBuilder &b, Value quantized);

/// Rewrites every qcast and dcast, in a walk that folds nothing.
LogicalResult lowerQuantCasts(Operation *root);

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_QUANTIZATION_H

// Quantized values, as docs/numerics.md defines them.

#ifndef REFOPS_LIB_REFERENCE_QUANTIZATION_H
#define REFOPS_LIB_REFERENCE_QUANTIZATION_H

#include "Reference/Values.h"

#include "mlir/Dialect/Quant/IR/Quant.h"

namespace refops::reference {

/// The parameters of one channel of a quantized type.
struct Quantizer {
  float scale = 1;
  double zero = 0;
  double min = 0;
  double max = 0;

  /// Empty unless the value's elements are uniformly quantized.
  static std::optional<Quantizer> of(mlir::Value value, int64_t channel = 0);

  /// Rounds a number of steps, adds the zero point and saturates.
  double fromSteps(float steps) const;
  double quantize(float real) const { return fromSteps(real / scale); }
  float dequantize(double stored) const {
    return static_cast<float>(stored - zero) * scale;
  }
};

/// Fails if `value` is per-axis, with another number of scales than `shape` has
/// channels.
mlir::LogicalResult checkScaleCount(mlir::Operation *op, mlir::Value value,
                                    Index shape);

/// The real values of a tensor in signed blocks; any other tensor itself.
SharedTensor withoutBlocks(mlir::Value value, const SharedTensor &tensor);

SharedTensor run(mlir::quant::QuantizeCastOp op, const Tensor &input);
SharedTensor run(mlir::quant::DequantizeCastOp op, const SharedTensor &input);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_QUANTIZATION_H

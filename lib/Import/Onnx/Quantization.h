// ONNX keeps scales and zero points in tensors of their own. Constant ones
// become quantized types. Others cannot, so they are applied by plain
// arithmetic.

#ifndef REFOPS_LIB_IMPORT_ONNX_QUANTIZATION_H
#define REFOPS_LIB_IMPORT_ONNX_QUANTIZATION_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

struct Parameters {
  Value scale;
  /// May be null.
  Value zero;
  /// Where vectors of them run, or their blocks.
  int64_t axis = 0;
  /// How many elements along the axis share one; 0 if there are no blocks.
  int64_t blockSize = 0;

  /// The quantized type for `plain`, or null if there is none.
  Type asType(RankedTensorType plain) const;

  /// The scale or the zero point, ready to broadcast to `x`.
  Value spread(GraphBuilder &b, Value parameter, Value x, Type element) const;
};

/// The f32 values of constant bytes or nibbles, with constant parameters in
/// blocks. Null for anything else.
Value dequantizeBlocks(GraphBuilder &b, Value x, const Parameters &with);

/// Gives f32.
Value dequantizeLinear(GraphBuilder &b, Value x, const Parameters &with);
Value quantizeLinear(GraphBuilder &b, Value x, const Parameters &with,
                     Type element);

/// To ui8, by the range of the values themselves.
std::pair<Value, Parameters> quantizeDynamically(GraphBuilder &b, Value x);

/// The i32 sums of products of 8-bit integers, each less its zero point: none,
/// one, or one for each row of `lhs` or column of `rhs`.
Value integerProduct(GraphBuilder &b, Value lhs, Value lhsZero, Value rhs,
                     Value rhsZero);

/// The same, times the scales.
Value scaledProduct(GraphBuilder &b, Value lhs, Value lhsScale, Value lhsZero,
                    Value rhs, Value rhsScale, Value rhsZero);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_QUANTIZATION_H

// Quantized types, and the casts to and from them.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_QUANTIZATION_H
#define REFOPS_LIB_IMPORT_BUILDERS_QUANTIZATION_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

bool isQuantized(Type element);
bool isUsableScale(double scale);

/// The element type of a tensor of `plain` integers with these parameters.
/// Several scales run along `axis`. There is one zero point, or one a scale.
Type quantizedType(RankedTensorType plain, ArrayRef<double> scales,
                   ArrayRef<int64_t> zeros, int64_t axis);

/// The signed or unsigned integer type behind a quantized one; any other type
/// itself.
Type plainType(Type element);

/// The tensor that `x` is dequantized from, or null.
Value quantizedSource(Value x);

/// The real values as f32. A tensor that is not quantized stays as it is.
Value dequantize(GraphBuilder &b, Value x);

/// Takes floats, or values of another quantized type.
Value quantize(GraphBuilder &b, Value x, Type quantized);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_QUANTIZATION_H

// Bringing values into the type that an argument or a result has.

#ifndef REFOPS_LIB_TENSOR_CONVERT_H
#define REFOPS_LIB_TENSOR_CONVERT_H

#include "RefOps/Tensor/Tensor.h"

#include <random>

namespace refops {

/// Converts where the meaning is plain: any number to a float, an integer to an
/// integer type that it fits, and an integer to a boolean.
llvm::Expected<Tensor> convert(Tensor tensor, ElementType type);

/// As quant.qcast and quant.dcast do. The shape must suit the quantization.
llvm::Expected<Tensor> quantize(const Tensor &real, ElementType storage,
                                const Quantization &quantization);
llvm::Expected<Tensor> dequantize(const Tensor &stored,
                                  const Quantization &quantization);

/// Floats in [-1, 1], quantized values across their range, and otherwise 0 or
/// 1, which is a valid index into all but the smallest table.
void fillRandomly(Tensor &tensor,
                  const std::optional<Quantization> &quantization,
                  std::mt19937_64 &random);

} // namespace refops

#endif // REFOPS_LIB_TENSOR_CONVERT_H

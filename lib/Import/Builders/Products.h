// Matrix products, and the layers after them that they absorb.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_PRODUCTS_H
#define REFOPS_LIB_IMPORT_BUILDERS_PRODUCTS_H

#include "Import/Builders/GraphBuilder.h"
#include "RefOps/Dialect/RefOps.h"

namespace mlir::ref::importer {

// Constant weights that were dequantized or widened are taken as they were.

Value fullyConnected(GraphBuilder &b, Value input, Value weights, Value bias,
                     const FullyConnectedOptions &options);

/// NumPy's `matmul`: either operand may be a vector.
Value matmul(GraphBuilder &b, Value lhs, Value rhs,
             const BatchMatmulOptions &options = {});

// Each gives a product that does the next layer's work too, or null if `x` is
// not a product that can.

Value absorbBias(GraphBuilder &b, Value x, Value addend);
Value absorbClamp(GraphBuilder &b, Value x, double least, double most);

/// The product must be of dequantized operands.
Value absorbQuantize(GraphBuilder &b, Value x, Type quantized);

/// Lets a quantize of `clamped` still absorb the convolution that gave `x`.
void followClamp(GraphBuilder &b, Value x, Value clamped, double least,
                 double most);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_PRODUCTS_H

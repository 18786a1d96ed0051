// Convolutions of each element type, plain or transposed.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H
#define REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H

#include "Import/Builders/WindowSums.h"

namespace mlir::ref::importer {

/// Of floats. Operands that were dequantized are multiplied as integers, and
/// the bias, which may be null, may then count in steps of their sums.
Value convolve(GraphBuilder &b, Value image, Value weights, Value bias,
               const Convolution &how);

/// The i32 sums of bytes, each less its zero point. Either may be null, and the
/// weights may have one for each output.
Value convolveIntegers(GraphBuilder &b, Value image, Value imageZero,
                       Value weights, Value weightZeros,
                       const Convolution &how);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_CONVOLUTION_H

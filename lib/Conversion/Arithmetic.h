// The arithmetic of a product, for each combination of element types.

#ifndef REFOPS_LIB_CONVERSION_ARITHMETIC_H
#define REFOPS_LIB_CONVERSION_ARITHMETIC_H

#include "Conversion/Quantization.h"
#include "Dialect/Sizes.h"
#include "RefOps/Dialect/RefOps.h"
#include "Support/Generic.h"

namespace mlir::ref {

/// Either product, with its layout reduced to maps over (batch..., m, n, k).
struct ProductForm {
  Indexed lhs, rhs;
  AffineMap resultMap;
  Shape resultShape;
  Size k;
  Value bias;
  Activation activation = Activation::None;
  Type resultElementType;
  Attribute schedule;
};

/// Returns the result in its storage type.
Value buildProduct(OpsBuilder &b, const ProductForm &form);

/// The exact sums of a quantized product, and what is left to do with them.
struct QuantizedSums {
  Quantization input, weights;
  /// How many terms each has.
  Size k;
  Value values = {};
  unsigned columnAxis = 0;
  Value bias = {};
  Activation activation = Activation::None;

  double largest() const;
  /// The narrowest that holds them.
  IntegerType type() const;
};

/// To i32, or to the storage of a quantized type.
Value finishSums(OpsBuilder &b, const QuantizedSums &sums,
                 Type resultElementType);

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_ARITHMETIC_H

// The arithmetic of a product, for each combination of element types.

#ifndef REFOPS_LIB_CONVERSION_ARITHMETIC_H
#define REFOPS_LIB_CONVERSION_ARITHMETIC_H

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

} // namespace mlir::ref

#endif // REFOPS_LIB_CONVERSION_ARITHMETIC_H

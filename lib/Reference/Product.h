// The arithmetic of one matrix product, for every element type.

#ifndef REFOPS_LIB_REFERENCE_PRODUCT_H
#define REFOPS_LIB_REFERENCE_PRODUCT_H

#include "RefOps/Dialect/RefOps.h"
#include "Reference/Noise.h"
#include "Reference/Values.h"

namespace refops::reference {

/// A matrix within a tensor. Per-axis scales run along its columns.
struct Matrix {
  /// Gives the element type.
  mlir::Value value;
  Tensor *tensor = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t rowStride = 0;
  int64_t columnStride = 0;
  int64_t offset = 0;
  bool adjugate = false;

  int64_t position(int64_t row, int64_t column) const {
    return offset + row * rowStride + column * columnStride;
  }

  void transpose() {
    std::swap(rows, columns);
    std::swap(rowStride, columnStride);
  }
};

struct Product {
  Matrix lhs;
  Matrix rhs;
  Matrix result;
  /// One row.
  std::optional<Matrix> bias;
  mlir::ref::Activation activation = mlir::ref::Activation::None;
};

/// Writes `product.result`. The sizes must agree.
mlir::LogicalResult multiply(const Product &product, Noise &noise);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_PRODUCT_H

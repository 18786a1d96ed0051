// Comparing a result with what it should be.

#ifndef REFOPS_LIB_TENSOR_COMPARE_H
#define REFOPS_LIB_TENSOR_COMPARE_H

#include "RefOps/Tensor/Tensor.h"

namespace refops {

/// Takes two tensors of one type. As with numpy.isclose, an element may be off
/// by `absolute + relative * |expected|`; NaN matches NaN, and an infinity only
/// itself. The error says how many elements differ, and shows the worst.
llvm::Error compare(const Tensor &actual, const Tensor &expected,
                    double absolute, double relative);

struct Distance {
  /// Of any element.
  double largest = 0;
  /// The length of the difference, over that of the expected tensor.
  double relative = 0;
  /// Over the rows along the last axis.
  double leastCosine = 1;
};

/// Elements that are the same infinity, or both NaN, are left out.
Distance distanceOf(const Tensor &actual, const Tensor &expected);

size_t countNaNs(const Tensor &tensor);

} // namespace refops

#endif // REFOPS_LIB_TENSOR_COMPARE_H

// Rearranges the bytes of constants, for the importers and for
// ref-evaluate-constants alike.

#ifndef REFOPS_LIB_SUPPORT_VIEWS_H
#define REFOPS_LIB_SUPPORT_VIEWS_H

#include "Support/Constants.h"

namespace mlir::ref {

/// Where the positions of some loops lie in a dense tensor.
struct Strided {
  int64_t offset = 0;
  SmallVector<int64_t> strides;
};

void copyElements(ArrayRef<int64_t> sizes, ConstantBytes from,
                  const Strided &source, char *to, const Strided &target);

/// APFloat is too slow for weights.
float floatOfHalf(uint16_t bits);

/// `fill` receives zeroed bytes, one for a boolean. With more than `mostInline`
/// elements it is a resource, which prints after the program.
TypedAttr makeConstant(RankedTensorType type, int64_t mostInline,
                       function_ref<void(MutableArrayRef<char>)> fill);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_VIEWS_H

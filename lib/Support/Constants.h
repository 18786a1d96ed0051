// Constant tensors as raw bytes. An attribute for each element is far too slow
// for weights.

#ifndef REFOPS_LIB_SUPPORT_CONSTANTS_H
#define REFOPS_LIB_SUPPORT_CONSTANTS_H

#include "Support/Generic.h"

#include <optional>

namespace mlir::ref {

/// The elements of a constant, dense and row-major. A splat holds just one.
struct ConstantBytes {
  ArrayRef<char> bytes;
  int64_t elementBytes = 0;
  bool isSplat = false;

  const char *element(int64_t index) const {
    return bytes.data() + (isSplat ? 0 : index * elementBytes);
  }
  int64_t integer(int64_t index, bool isSigned = true) const {
    // Here, so that loops over weights call nothing.
    if (elementBytes > 1)
      return wideInteger(index, isSigned);
    int64_t bits = static_cast<uint8_t>(*element(index));
    return isSigned ? llvm::SignExtend64<8>(bits) : bits;
  }

  /// Empty for booleans, which are stored as bits.
  static std::optional<ConstantBytes> of(Attribute attribute);
  /// Looks through casts and reshapes.
  static std::optional<ConstantBytes> of(Value tensor);

private:
  int64_t wideInteger(int64_t index, bool isSigned) const;
};

/// The value of a constant, behind any casts and reshapes; or null.
TypedAttr constantBehind(Value tensor);

/// The same bytes as another type of as many, such as i8 for i4.
TypedAttr retyped(TypedAttr data, RankedTensorType type);

/// A constant outside the context's uniquer, which would hash and copy it.
/// `fill` receives zeroed bytes.
TypedAttr makeResource(RankedTensorType type,
                       function_ref<void(MutableArrayRef<char>)> fill);

/// A vector of the values, or a scalar where they are all the same.
Value vectorOrScalar(OpsBuilder &b, Type elementType, ArrayRef<int64_t> values);
Value vectorOrScalar(OpsBuilder &b, Type elementType, ArrayRef<double> values);

/// The inverse of vectorOrScalar, for integers. Empty unless it is a constant.
SmallVector<int64_t> constantIntegers(Value vectorOrScalar);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_CONSTANTS_H

// The C++ type behind each element type.

#ifndef REFOPS_LIB_TENSOR_ELEMENTS_H
#define REFOPS_LIB_TENSOR_ELEMENTS_H

#include "RefOps/Tensor/TensorInfo.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/ErrorHandling.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace refops {

/// Unlike `bool`, may hold any byte.
struct Boolean {
  uint8_t byte = 0;

  Boolean() = default;
  explicit Boolean(double value) : byte(value != 0) {}
  explicit operator double() const { return byte != 0; }
};

/// An IEEE 754 float of 16 bits. APFloat is too slow for whole tensors.
template <int FractionBits>
struct Float16 {
  static constexpr int kOne = 1 << FractionBits;
  static constexpr int kInfinity = 0x8000 - kOne;
  static constexpr int kBias = (1 << (14 - FractionBits)) - 1;
  uint16_t bits = 0;

  Float16() = default;
  explicit Float16(double value) {
    int magnitude = std::isnan(value) ? kInfinity + kOne / 2 : kInfinity;
    if (std::fabs(value) < std::ldexp(2.0, kBias)) {
      int exponent = std::max(std::ilogb(value), 1 - kBias);
      double fraction = std::ldexp(std::fabs(value), FractionBits - exponent);
      // The leading one, and a carry from rounding, add to the exponent.
      magnitude = (exponent + kBias - 1) * kOne +
                  static_cast<int>(std::nearbyint(fraction));
    }
    bits = magnitude | (std::signbit(value) ? 0x8000 : 0);
  }

  explicit operator double() const {
    int magnitude = bits & 0x7fff, exponent = magnitude / kOne;
    double value = magnitude == kInfinity ? INFINITY : NAN;
    if (magnitude < kInfinity)
      value = std::ldexp(magnitude % kOne + (exponent ? kOne : 0),
                         std::max(exponent, 1) - kBias - FractionBits);
    return bits & 0x8000 ? -value : value;
  }
};

/// Calls `function` with a zero of the C++ type.
template <typename Function>
auto withElementType(ElementType type, Function &&function) {
  switch (type) {
  case ElementType::Bool:
    return function(Boolean());
  case ElementType::I8:
    return function(int8_t{});
  case ElementType::U8:
    return function(uint8_t{});
  case ElementType::I16:
    return function(int16_t{});
  case ElementType::U16:
    return function(uint16_t{});
  case ElementType::I32:
    return function(int32_t{});
  case ElementType::U32:
    return function(uint32_t{});
  case ElementType::I64:
    return function(int64_t{});
  case ElementType::U64:
    return function(uint64_t{});
  case ElementType::F16:
    return function(Float16<10>());
  case ElementType::BF16:
    return function(Float16<7>());
  case ElementType::F32:
    return function(float{});
  case ElementType::F64:
    return function(double{});
  }
  llvm_unreachable("not an element type");
}

inline auto allElementTypes() {
  return llvm::enum_seq_inclusive(ElementType::Bool, ElementType::F64,
                                  llvm::force_iteration_on_noniterable_enum);
}

/// As Tensor::set rounds.
template <typename T>
T nearest(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Range = std::numeric_limits<T>;
    if (value >= static_cast<double>(Range::max()))
      return Range::max();
    if (value <= static_cast<double>(Range::min()))
      return Range::min();
    return std::isnan(value) ? 0 : static_cast<T>(std::nearbyint(value));
  } else {
    return static_cast<T>(value);
  }
}

} // namespace refops

#endif // REFOPS_LIB_TENSOR_ELEMENTS_H

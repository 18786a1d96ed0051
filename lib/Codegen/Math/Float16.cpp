// Conversions of 16-bit floats, in i32 lanes where the CPU has no instruction.

#include "Codegen/Math/Functions.h"

namespace mlir::ref::formula {

/// The difference between the exponent fields of an f32 and an equal f16.
constexpr int kRebias = (127 - 15) << 23;

static Number zeroExtended(Number narrow) {
  OpsBuilder &b = narrow.builder();
  return narrow.with(
      convertElements(b, narrow.get(), b.getI32Type(), /*isSigned=*/false));
}

Number widenHalf(Number half) {
  Type f32 = half.builder().getF32Type();
  if (std::optional<double> value = half.known())
    return half.with(floatConstant(
        half.builder(), withElements(half.get().getType(), f32), *value));
  if (half.elementType().isF16() && half.cpu().convertsF16)
    return half.toF32();
  Number bits = zeroExtended(half.bits());
  if (half.elementType().isBF16())
    return (bits << 16).as(f32);

  Number magnitude = bits & 0x7fff, moved = magnitude << 13;
  Number normal = moved + kRebias, special = moved | 0x7f800000;
  Number subnormal = (magnitude.toF32() * 0x1p-24).bits();
  Number result = select(magnitude < 0x7c00, normal, special);
  result = select(magnitude < 0x400, subnormal, result);
  return (result | ((bits & 0x8000) << 16)).as(f32);
}

/// An f32 that rounds to a 16-bit float as `wide` itself would: what is cut off
/// sets the last bit, so that no value becomes a tie.
static Number roundToOdd(Number wide) {
  Number nearest = wide.toF32();
  Number size = abs(wide), nearestSize = abs(nearest).toF64();
  Number grew = nearestSize > size, shrank = nearestSize < size;
  Number towardZero = nearest.bits() - zeroExtended(grew);
  return (towardZero | zeroExtended(grew | shrank)).as(nearest.elementType());
}

/// Drops the lowest bits, with ties to even.
static Number shiftRounding(Number bits, int count) {
  Number isOdd = (bits >> count) & 1;
  return (bits + ((1 << (count - 1)) - 1) + isOdd) >> count;
}

static Number f16BitsOf(Number magnitude) {
  Number normal = atMost(shiftRounding(magnitude - kRebias, 13), 0x7c00);
  // Next to 0.5, an f32's last bit is worth an f16's smallest step.
  Number aligned = magnitude.as(magnitude.builder().getF32Type()) + 0.5;
  Number subnormal = aligned.bits() - (126 << 23);
  return select(magnitude < ((127 - 14) << 23), subnormal, normal);
}

Number narrowToHalf(Number real, Type half) {
  if (real.elementType().isF64())
    real = roundToOdd(real);
  if (half.isF16() ? real.cpu().convertsF16 : real.cpu().narrowsBF16)
    return real.to(half);
  Number bits = real.bits(), magnitude = bits & 0x7fffffff;
  Number result =
      half.isF16() ? f16BitsOf(magnitude) : shiftRounding(magnitude, 16);
  result =
      select(magnitude <= 0x7f800000, result, half.isF16() ? 0x7e00 : 0x7fc0);
  result = result | ((bits >> 16) & 0x8000);
  return result.to(real.builder().getI16Type()).as(half);
}

} // namespace mlir::ref::formula

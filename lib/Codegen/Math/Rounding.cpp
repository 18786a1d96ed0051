// Adding a large power of two leaves no room for a fraction, so the sum is
// rounded. The x87 has room in its registers all the same; there, only reading
// a float's bits rounds it to its type.

#include "Codegen/Math/Functions.h"

namespace mlir::ref::formula {

Nearest nearest(Number x, double factor, int bias) {
  double shifter = (x.elementType().isF32() ? 0x1.8p23 : 0x1.8p52) + bias;
  Number sum = mulAdd(x, factor, shifter), bits = sum.bits();
  if (x.cpu().fusesMultiplyAdd)
    return {sum - shifter, bits};
  Number whole = bits - x.constant(shifter).bits();
  return {whole.to(x.builder().getI32Type()).to(x.elementType()), bits};
}

Number roundEven(Number x) {
  if (x.cpu().roundsToEven)
    return x.apply<math::RoundEvenOp>();
  Type type = x.elementType();
  Number limit = x.constant(type.isF32() ? 0x1p23 : 0x1p52);
  Number magnitude = abs(x).bits(), hasFraction = magnitude < limit.bits();
  Number size = select(hasFraction, magnitude, 0).as(type);
  Number whole = ((size + limit).bits() - limit.bits()).to(type);
  // The x87 rounds this sum twice, and can make a tie of what was none.
  if (type.isF64()) {
    whole = select(size - whole > 0.5, whole + 1, whole);
    whole = select(whole - size > 0.5, whole - 1, whole);
  }
  return select(hasFraction, copySign(whole, x), x);
}

Number round(Number x) {
  if (x.cpu().roundsToEven)
    return x.apply<math::RoundOp>();
  Number size = abs(x), even = roundEven(size);
  return copySign(select(size - even == 0.5, even + 1, even), x);
}

Number floor(Number x) {
  if (x.cpu().roundsToEven)
    return x.apply<math::FloorOp>();
  Number even = roundEven(x);
  return select(even > x, even - 1, even);
}

Number ceil(Number x) {
  return x.cpu().roundsToEven ? x.apply<math::CeilOp>() : -floor(-x);
}

Number trunc(Number x) {
  return x.cpu().roundsToEven ? x.apply<math::TruncOp>()
                              : copySign(floor(abs(x)), x);
}

/// Rounds to the nearest, and then steps to a neighbour if the mode wants it.
Number narrow(Number x, Type type, arith::RoundingMode mode) {
  using arith::RoundingMode;
  Number even = x.to(type);
  if (mode == RoundingMode::to_nearest_even)
    return even;
  Number bits = even.bits(), inward = bits - 1, outward = bits + 1;
  auto sizeOf = [&](Number narrowBits) {
    return abs(narrowBits.as(type).to(x.elementType()));
  };
  Number size = abs(x), evenSize = sizeOf(bits);
  if (mode == RoundingMode::to_nearest_away) {
    Number below = size - evenSize, above = sizeOf(outward) - size;
    return select(below == above, outward, bits).as(type);
  }
  Number down = select(evenSize > size, inward, bits);
  if (mode == RoundingMode::toward_zero)
    return down.as(type);
  Number up = select(evenSize < size, outward, bits);
  return select(mode == RoundingMode::upward ? x > 0 : x < 0, up, down)
      .as(type);
}

/// Below 2^51 in size, an integer fits the fraction of an f64, so only the last
/// step rounds.
Number fromWideInteger(Number x) {
  constexpr double kShifter = 0x1.8p52;
  auto bitsOf = [](double real) {
    return static_cast<double>(llvm::bit_cast<int64_t>(real));
  };
  Number bits = x + bitsOf(kShifter);
  Number usual = (bits.as(x.builder().getF64Type()) - kShifter).toF32();
  return selectRarely((bits & -0x1p52) != bitsOf(0x1p52),
                      [&] { return SmallVector<Number>{x.toF32()}; }, usual)[0];
}

/// An f64 holds the product of an f32 and a quotient of 28 bits, so each step
/// of this long division is exact.
Number remainder(Number x, Number y) {
  constexpr int kStepBits = 28;
  // No quotient of two f32 has more than 277 bits.
  constexpr int kSteps = 10;
  Number rest = abs(x).toF64(), divisor = abs(y).toF64();
  auto reduce = [](Number from, Number by) {
    return mulAdd(-roundEven(from / by), by, from);
  };
  Number isLong = rest > divisor * std::ldexp(1, kStepBits);
  rest = selectRarely(
      isLong,
      [&] {
        Number shorter = rest;
        for (int step = kSteps - 1; step > 0; --step)
          shorter = reduce(shorter, divisor * std::ldexp(1, step * kStepBits));
        return SmallVector<Number>{shorter};
      },
      rest)[0];
  rest = reduce(rest, divisor);
  rest = select(rest < 0, rest + divisor, rest);
  // The steps make a NaN of an infinite divisor.
  return select(abs(x) < abs(y), x, copySign(rest.toF32(), x));
}

} // namespace mlir::ref::formula

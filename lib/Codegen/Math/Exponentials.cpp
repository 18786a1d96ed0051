// An exponential is 2^n times a polynomial of what n leaves over.

#include "Codegen/Math/Functions.h"

namespace mlir::ref::formula {

/// The bias of two f32 exponents.
constexpr int kTwoBiases = 2 * 127;

/// value * 2^n, where `bits` end in n + kTwoBiases and n is in [-151, 129]. No
/// one f32 reaches both ends, so 2^n is two factors. At -151 one of them is 0,
/// which spares a masked softmax the slow path of an underflow.
static Number scale(Number value, Number bits, Number isNegative) {
  Number last = select(isNegative, value.constant(0x1p-24), 4);
  Number first = ((bits << 23) - last.bits()).as(value.elementType());
  return value * first * last;
}

/// x - n ln 2. The first part of ln 2 is short, so its product is exact.
static Number restOf(Number x, Number n) {
  constexpr double kHigh = 0x1.62e4p-1;
  return mulAdd(n, kHigh - llvm::numbers::ln2, mulAdd(n, -kHigh, x));
}

/// e^rest * factor, where the factor is a power of two, and so exact.
static Number expOfRest(Number rest, double factor = 1) {
  SmallVector<double> coefficients{1.0,       0.9999997,   0.4999915,
                                   0.1666765, 0.041897833, 0.008289439};
  for (double &coefficient : coefficients)
    coefficient *= factor;
  return polynomial(rest, coefficients);
}

/// e^x * 2^shift, for an x that keeps n within the range of `scale`.
static Number shiftedExp(Number x, int shift) {
  Nearest n = nearest(x, llvm::numbers::log2e, kTwoBiases + shift);
  Number power = expOfRest(restOf(x, n.whole));
  return scale(power, n.bits, hasSignBit(x));
}

Number exp(Number x) { return shiftedExp(within(x, -104.7, 89), 0); }

Number onePlusExp(Number x) {
  x = within(x, -18, 89);
  // Half of 2^n, because 2^128 is no f32.
  Nearest n = nearest(x, llvm::numbers::log2e, /*bias=*/127 - 1);
  Number twice = expOfRest(restOf(x, n.whole), 2);
  return mulAdd(twice, (n.bits << 23).as(x.elementType()), 1);
}

Number exp2(Number x) {
  x = within(x, -151, 128);
  Nearest n = nearest(x, 1, kTwoBiases);
  Number power =
      polynomial(x - n.whole, {1.0, 0.6931472, 0.24022648, 0.055503592,
                               0.009618495, 0.0013391139, 0.00015331426});
  return scale(power, n.bits, hasSignBit(x));
}

Number exp2OfWide(Number x) {
  x = within(x, -200, 200);
  Nearest n = nearest(x, 1, /*bias=*/1023);
  Number power =
      polynomial(x - n.whole, {1.0, 0.6931471807045781, 0.24022651066575423,
                               0.055504103658866384, 0.009618038130402998,
                               0.0013333935123883821, 0.00015466756763254447,
                               1.5196142982544299e-05});
  return (power * (n.bits << 52).as(x.elementType())).toF32();
}

Number expm1(Number x) {
  Number limited = within(x, -18, 89);
  Nearest n = nearest(limited, llvm::numbers::log2e, /*bias=*/127 - 1);
  Number r = restOf(limited, n.whole), square = r * r;
  Number small = mulAdd(polynomial(r, {0.49999997, 0.16666546, 0.04166744,
                                       0.008366253, 0.0013870284}),
                        square, r);
  // Half of 2^n, because 2^128 is no f32. Halving would harm a subnormal.
  Number half = (n.bits << 23).as(x.elementType());
  Number result = mulAdd(half, small, half - 0.5) * 2;
  return select(abs(x) < 0x1p-25, x, result);
}

/// e^|x| / 2, which is finite for a little longer than e^|x|.
static Number halfExp(Number x) { return shiftedExp(atMost(abs(x), 89.6), -1); }

Number cosh(Number x) {
  Number half = halfExp(x);
  return half + 0.25 / half;
}

Number sinh(Number x) {
  Number half = halfExp(x), large = copySign(half - 0.25 / half, x);
  Number small =
      oddPolynomial(x, x * x, {0.16666716, 0.008330274, 0.00020372833});
  return select(abs(x) < 1, small, large);
}

static Number ratio(Number x, ArrayRef<double> above, ArrayRef<double> below) {
  Number numerator = polynomial(x, above);
  return numerator / polynomial(x, below);
}

/// x P(x^2) / Q(x^2), for an odd function that has reached 1 at `end`. Past
/// there the ratio stands still and x grows, so the result is exactly 1.
static Number saturating(Number x, double end, ArrayRef<double> above,
                         ArrayRef<double> below) {
  return within(x * ratio(atMost(x * x, end * end), above, below), -1, 1);
}

Number tanh(Number x) {
  return saturating(
      x, 9, {1.0, 0.13384055, 0.0034991025, 2.0663687e-05, 1.3424288e-08},
      {1.0, 0.46717376, 0.025890565, 0.00032912425, 7.806332e-07});
}

Number erf(Number x) {
  return saturating(
      x, 3.875,
      {1.1283791, 0.20683217, 0.05466151, 0.004395121, 0.00028601498,
       1.755252e-06},
      {1.0, 0.5166319, 0.12066153, 0.016245449, 0.0012905904, 3.5091518e-05});
}

Number erfc(Number x) {
  Number size = atMost(abs(x), 10.2);
  Number slow =
      ratio(size, {1.0, 1.2375782, 0.73063666, 0.22871947, 0.03267637},
            {1.0, 2.3659577, 2.400326, 1.3235466, 0.40542108, 0.05791666});
  // The exponential magnifies what the square's rounding loses.
  Number exponent = -(size * size), lost = exactMulAdd(size, size, exponent);
  Number corrected = mulAdd(-slow, lost, slow);
  Number tail = corrected * shiftedExp(exponent, 0);
  return select(x < 0, 2 - tail, tail);
}

} // namespace mlir::ref::formula

// A logarithm takes its argument apart as 2^exponent * (1 + fraction), with
// 1 + fraction between the square roots of 1/2 and 2.

#include "Transforms/Math/Functions.h"

namespace mlir::ref::formula {

using llvm::numbers::ln2;

namespace {
struct Parts {
  Number exponent, fraction;
};
} // namespace

/// Of a normal number, as an integer.
static Number exponentOf(Number x) {
  constexpr int kBitsOfRootHalf = 0x3f3504f3;
  return (x.bits() - kBitsOfRootHalf) >> 23;
}

/// Where the logarithm is infinite or NaN, the exponent becomes that.
static Number withSpecials(Number exponent, Number x) {
  Number special = select(x == 0, -HUGE_VAL, select(x < 0, NAN, x));
  Number isPositive = x > 0;
  return select(isPositive & (x < HUGE_VAL), exponent, special);
}

static Parts partsOf(Number x) {
  Number isSubnormal = x < 0x1p-126;
  Number normal = select(isSubnormal, x * 0x1p23, x);
  Number exponent = exponentOf(normal), bits = normal.bits();
  Number fraction = (bits - (exponent << 23)).as(x.elementType()) - 1;
  exponent = exponent.toF32();
  return {withSpecials(select(isSubnormal, exponent - 23, exponent), x),
          fraction};
}

/// (log(1 + fraction) - fraction) / fraction^2
static Number curvature(Number fraction) {
  return polynomial(fraction,
                    {-0.4999999, 0.3333395, -0.25001794, 0.19962054,
                     -0.16569693, 0.14917447, -0.14312838, 0.08742566});
}

static Number logOfOnePlus(Number fraction) {
  return mulAdd(curvature(fraction), fraction * fraction, fraction);
}

Number log(Number x) {
  Parts parts = partsOf(x);
  return mulAdd(parts.exponent, ln2, logOfOnePlus(parts.fraction));
}

Number log2(Number x) {
  auto [exponent, fraction] = partsOf(x);
  // The fraction is exact and most of the sum, so the rest is summed first.
  Number tail = curvature(fraction) * (fraction * fraction);
  return mulAdd(fraction + tail, llvm::numbers::log2e - 1, tail) + fraction +
         exponent;
}

Number wideLog2(Number x) {
  Parts parts = partsOf(x);
  Number fraction = parts.fraction.toF64(), s = fraction / (fraction + 2);
  Number series = polynomial(s * s, {2.885390081789937, 0.961796673398031,
                                     0.5770835795134014, 0.41167290058885586,
                                     0.3407283576748155});
  return mulAdd(s, series, parts.exponent.toF64());
}

/// In f64, so that a power of ten gives a whole number.
Number log10(Number x) {
  return (wideLog2(x) * (ln2 * llvm::numbers::log10e)).toF32();
}

Number log1p(Number x) {
  // The rounded sum gives only the exponent, and x itself the fraction.
  Number sum = x + 1, exponent = exponentOf(sum);
  // 2^-exponent, in two steps because it may be subnormal.
  Number scale = ((127 + 2 - exponent) << 23).as(x.elementType()) * 0.25;
  Number fraction = mulAdd(x, scale, scale - 1);
  Number whole = withSpecials(exponent.toF32(), sum);
  Number result = mulAdd(whole, ln2, logOfOnePlus(fraction));
  result = select(abs(whole) < HUGE_VAL, result, whole);
  return select(x == 0, x, result);
}

/// log1p(usual), but log(2 x) where x is so large that its square may overflow.
static Number log1pOrTwice(Number usual, Number x) {
  Number isLarge = x > 0x1p32;
  Number result = log1p(select(isLarge, x, usual));
  return select(isLarge, result + ln2, result);
}

Number asinh(Number x) {
  Number size = abs(x), square = x * x;
  return copySign(log1pOrTwice(size + square / (1 + sqrt(square + 1)), size),
                  x);
}

Number acosh(Number x) {
  Number excess = select(x < 1, NAN, x - 1);
  return log1pOrTwice(excess + sqrt(excess * (x + 1)), x);
}

Number atanh(Number x) {
  Number size = abs(x), twice = size + size;
  return copySign(log1p(twice / (1 - size)) * 0.5, x);
}

} // namespace mlir::ref::formula

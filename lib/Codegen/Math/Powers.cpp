// A power is 2^(y log2 x) in f64 lanes, which leaves an f32 all its bits, so
// that 3^2 is exactly 9. Constant exponents have shorter ways.

#include "Codegen/Math/Functions.h"

namespace mlir::ref::formula {

/// Up to here, the roundings of the multiplications add up to a few ulps.
constexpr double kMostPlainFactors = 4;
/// Up to here, multiplying an f32 in f64 is faster than the logarithm.
constexpr double kMostWideFactors = 1024;

static Number multiplyOut(Number x, uint64_t factors) {
  if (factors <= 1)
    return factors == 0 ? x.constant(1) : x;
  Number half = multiplyOut(x, factors / 2), square = half * half;
  return factors % 2 == 0 ? square : square * x;
}

static std::optional<Number> powToConstant(Number x, Number exponent) {
  std::optional<double> y = exponent.known();
  if (!y)
    return std::nullopt;
  auto inverted = [&](Number base) { return *y < 0 ? 1 / base : base; };
  double size = std::fabs(*y);
  // Unlike a root, this power is positive at -0 and at minus infinity.
  if (size == 0.5)
    return inverted(sqrt(select(x == -HUGE_VAL, HUGE_VAL, x + 0.0)));
  if (size != std::floor(size))
    return std::nullopt;
  // The error of an inverse counts once for each factor.
  if (size * (*y < 0 ? 2 : 1) <= kMostPlainFactors)
    return multiplyOut(inverted(x), static_cast<uint64_t>(size));
  if (size <= kMostWideFactors && x.elementType().isF32())
    return multiplyOut(inverted(x.toF64()), static_cast<uint64_t>(size))
        .toF32();
  return std::nullopt;
}

/// |x|^y, for a y in f64.
static Number powOfSize(Number x, Number y) {
  Number size = abs(x);
  if (x.elementType().isF64())
    return size.apply<math::PowFOp>(y);
  return exp2OfWide(wideLog2(size) * y);
}

Number pow(Number x, Number y) {
  if (std::optional<Number> product = powToConstant(x, y))
    return *product;
  if (x.elementType().isF64())
    return x.apply<math::PowFOp>(y);
  Number result = powOfSize(x, y.toF64());
  // Each of these has multiplied 0 by an infinity or a NaN.
  Number isOne = (x == -1) & (abs(y) == HUGE_VAL);
  isOne = isOne | (x == 1);
  result = select(isOne | (y == 0), 1, result);

  Number half = y * 0.5, isOdd = abs(half - roundEven(half)) == 0.5;
  result = select(isOdd, copySign(result, x), result);
  Number isComplex = roundEven(y) != y;
  isComplex = isComplex & (x < 0);
  return select(isComplex & (x > -HUGE_VAL), NAN, result);
}

Number powToInteger(Number x, Number n) {
  if (std::optional<Number> product = powToConstant(x, n))
    return *product;
  if (n.elementType().isIndex())
    n = n.to(n.builder().getI64Type());
  Number result = powOfSize(x, n.toF64());
  result = select(n == 0, 1, result);
  Number isOdd = (n & 1) != 0;
  return select(isOdd, copySign(result, x), result);
}

Number cbrt(Number x) {
  return copySign(exp2OfWide(wideLog2(abs(x)) * (1.0 / 3)), x);
}

Number integerPow(Number x, Number n) {
  if (std::optional<double> known = n.known();
      known && *known >= 0 && *known <= kMostWideFactors)
    return multiplyOut(x, static_cast<uint64_t>(*known));
  // The loop cannot shift a single bit, and its powers are 1 and the base.
  if (x.elementType().isInteger(1))
    return select(n, x, 1);
  // A negative power is 0 but for 1 and -1, and those see only its last bit.
  Number isFraction = (x > 1) | (x < -1);
  Number base = select(isFraction & (n < 0), 0, x), one = x.constant(1);

  OpsBuilder &b = x.builder();
  SmallVector<Value> start{one.get(), base.get(), n.get()};
  auto loop = scf::WhileOp::create(
      b, ValueRange(start).getTypes(), start,
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(b, anyLane(x.with(state[2]) != 0), state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        Number square = x.with(state[1]), left = x.with(state[2]);
        Number product = x.with(state[0]) * select((left & 1) != 0, square, 1);
        scf::YieldOp::create(b,
                             ValueRange{product.get(), (square * square).get(),
                                        left.apply<arith::ShRUIOp>(one).get()});
      });
  return x.with(loop.getResult(0));
}

} // namespace mlir::ref::formula

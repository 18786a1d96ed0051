#include "Transforms/Math/Functions.h"

namespace mlir::ref::formula {

using llvm::numbers::pi;

namespace {
/// An angle of `quarters` quarter turns, modulo four, plus about an eighth of a
/// turn at most.
struct Angle {
  Number quarters, rest;

  Number sinOfRest() const {
    return oddPolynomial(rest, rest * rest,
                         {-0.1666665, 0.008331826, -0.0001947106});
  }
  Number cosOfRest() const {
    return polynomial(rest * rest,
                      {1.0, -0.5, 0.041666634, -0.0013886801, 2.4377692e-05});
  }
  Number isOdd() const { return (quarters << 31) < 0; }
};
} // namespace

/// For any f32. Each piece of 2 / pi has 26 bits, so its product is exact in
/// f64, and so is dropping the whole turns from that.
static Angle reduceHuge(Number size) {
  Number wide = size.toF64(), quarters = wide.constant(0), rest = quarters;
  for (double piece :
       {0x1.45f3068p-1, 0x1.7272208p-27, 0x1.4a7f09p-54, 0x1.abe8fa8p-79,
        0x1.a6ee06p-107, 0x1.b62959p-132, 0x1.278872p-157, 0x1.07f944p-186}) {
    Number product = wide * piece;
    rest = rest + mulAdd(roundEven(product * 0.25), -4, product);
    Number whole = roundEven(rest);
    quarters = quarters + whole;
    rest = rest - whole;
  }
  return {nearest(quarters.toF32(), 1).bits, (rest * (pi / 2)).toF32()};
}

static Angle reduce(Number x) {
  Number size = abs(x), rest = size;
  Nearest n = nearest(size, 2 / pi);
  // These 72 bits of pi / 2 serve up to 2^20.
  for (double piece : {0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50})
    rest = exactMulAdd(n.whole, -piece, rest);
  SmallVector<Number> reduced =
      selectRarely(size > 0x1p20,
                   [&] {
                     Angle huge = reduceHuge(size);
                     return SmallVector<Number>{huge.quarters, huge.rest};
                   },
                   {n.bits, rest});
  return {reduced[0], reduced[1]};
}

/// Negates x where `bits` is negative.
static Number flip(Number x, Number bits) {
  Number sign = bits & INT32_MIN;
  return (x.bits() ^ sign).as(x.elementType());
}

static Number sinOf(const Angle &angle) {
  Number odd = angle.cosOfRest(), even = angle.sinOfRest();
  Number size = select(angle.isOdd(), odd, even);
  return flip(size, angle.quarters << 30);
}

Number sin(Number x) { return flip(sinOf(reduce(x)), x.bits()); }

Number cos(Number x) {
  Angle angle = reduce(x);
  return sinOf({angle.quarters + 1, angle.rest});
}

Number tan(Number x) {
  Angle angle = reduce(x);
  Number sine = angle.sinOfRest(), cosine = angle.cosOfRest();
  Number isOdd = angle.isOdd(), above = select(isOdd, -cosine, sine);
  return flip(above / select(isOdd, sine, cosine), x.bits());
}

/// asin |x| near 0, and else half of acos |x|.
static Number smallArc(Number x, Number isNearZero) {
  Number size = abs(x);
  Number square = select(isNearZero, x * x, mulAdd(size, -0.5, 0.5));
  return oddPolynomial(
      select(isNearZero, size, sqrt(square)), square,
      {0.16666752, 0.0749531, 0.045469023, 0.024185468, 0.042157095});
}

Number asin(Number x) {
  Number isNearZero = abs(x) < 0.5, arc = smallArc(x, isNearZero);
  return copySign(select(isNearZero, arc, mulAdd(arc, -2, pi / 2)), x);
}

Number acos(Number x) {
  Number isNearZero = abs(x) < 0.5, arc = smallArc(x, isNearZero);
  Number twice = arc + arc, far = select(x < 0, pi - twice, twice);
  return select(isNearZero, pi / 2 - copySign(arc, x), far);
}

/// The angle of a slope of at most 1, or with `isSteep` of its inverse.
static Number arcOfSlope(Number slope, Number isSteep) {
  Number arc =
      oddPolynomial(slope, slope * slope,
                    {-0.33333153, 0.19993769, -0.14211024, 0.10665893,
                     -0.075519934, 0.043209426, -0.01636652, 0.0029203598});
  // An f32 holds pi / 2 too roughly, but this part of it exactly.
  constexpr double kHead = 0x1.8p0;
  return select(isSteep, (kHead - arc) + (pi / 2 - kHead), arc);
}

Number atan(Number x) {
  Number size = abs(x), isSteep = size > 1;
  return copySign(arcOfSlope(select(isSteep, 1 / size, size), isSteep), x);
}

Number atan2(Number y, Number x) {
  Number rise = abs(y), run = abs(x), isSteep = rise > run;
  Number smaller = select(isSteep, run, rise);
  Number slope = smaller / select(isSteep, rise, run);
  // Two zeros lie along the axis, and two infinities along the diagonal.
  Number ofEquals = select(run == 0, run, 1);
  Number arc = arcOfSlope(select(rise == run, ofEquals, slope), isSteep);
  return copySign(select(hasSignBit(x), pi - arc, arc), y);
}

} // namespace mlir::ref::formula

// The math dialect's functions as vector code. They take f32 unless they say
// otherwise. scripts/fit-polynomials.py derives every coefficient.

#ifndef REFOPS_LIB_CODEGEN_MATH_FUNCTIONS_H
#define REFOPS_LIB_CODEGEN_MATH_FUNCTIONS_H

#include "Codegen/Math/Number.h"

namespace mlir::ref::formula {

// Halves.cpp

Number widenHalf(Number half);
/// From f32 or f64, with ties to even.
Number narrowToHalf(Number real, Type half);

// Rounding.cpp

/// These five take f64 too.
Number roundEven(Number x);
Number round(Number x);
Number floor(Number x);
Number ceil(Number x);
Number trunc(Number x);
/// Between any two float types.
Number narrow(Number x, Type type, arith::RoundingMode mode);
Number remainder(Number x, Number y);
/// From i64 to f32.
Number fromWideInteger(Number x);

struct Nearest {
  Number whole;
  /// Their low 22 bits are those of the integer `whole + bias`.
  Number bits;
};
/// The whole number nearest to x * factor, which is below 2^21 in size. A NaN
/// gives any number, but no poison.
Nearest nearest(Number x, double factor, int bias = 0);

// Exponentials.cpp

Number exp(Number x);
/// The same bits as the two steps give, without the care for an underflow.
Number onePlusExp(Number x);
Number exp2(Number x);
Number expm1(Number x);
Number sinh(Number x);
Number cosh(Number x);
Number tanh(Number x);
Number erf(Number x);
Number erfc(Number x);
/// From f64 to f32, with hardly more error than its one rounding.
Number exp2OfWide(Number x);

// Logarithms.cpp

Number log(Number x);
Number log2(Number x);
Number log10(Number x);
Number log1p(Number x);
Number asinh(Number x);
Number acosh(Number x);
Number atanh(Number x);
/// From f32 to f64, with 37 good bits.
Number wideLog2(Number x);

// Powers.cpp

/// These two take f64 too, and may leave a math.powf of it.
Number pow(Number x, Number y);
Number powToInteger(Number x, Number n);
/// Of any integer type.
Number integerPow(Number x, Number n);
Number cbrt(Number x);

// Trigonometry.cpp

Number sin(Number x);
Number cos(Number x);
Number tan(Number x);
Number asin(Number x);
Number acos(Number x);
Number atan(Number x);
Number atan2(Number y, Number x);

} // namespace mlir::ref::formula

#endif // REFOPS_LIB_CODEGEN_MATH_FUNCTIONS_H

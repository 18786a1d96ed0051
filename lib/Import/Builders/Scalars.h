// The formula of each elementwise function, on scalars. Nothing here refuses.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_SCALARS_H
#define REFOPS_LIB_IMPORT_BUILDERS_SCALARS_H

#include "Support/Generic.h"

namespace mlir::ref::importer {

enum class Unary {
  // On floats and integers.
  Abs,
  Neg,
  Sign,
  Square,
  // On floats.
  Acos,
  Acosh,
  Asin,
  Asinh,
  Atan,
  Atanh,
  Ceil,
  Cos,
  Cosh,
  Erf,
  Exp,
  ExpM1,
  Floor,
  Gelu,
  GeluTanh,
  HardSwish,
  Log,
  Log1p,
  Logistic,
  Mish,
  Reciprocal,
  Round,
  Rsqrt,
  Sin,
  Sinh,
  Softplus,
  Softsign,
  Sqrt,
  Tan,
  Tanh,
  // On floats, with parameters.
  Celu,            ///< x < 0 ? alpha * (exp(x / alpha) - 1) : x
  Elu,             ///< beta * (x < 0 ? alpha * (exp(x) - 1) : x)
  HardSigmoid,     ///< alpha * x + beta, within [0, 1]
  LeakyRelu,       ///< x < 0 ? alpha * x : x
  Shrink,          ///< |x| > alpha ? x - sign(x) * beta : 0
  Swish,           ///< x * logistic(alpha * x)
  ThresholdedRelu, ///< x > alpha ? x : 0
};

enum class Binary {
  // On floats and integers.
  Add,
  Sub,
  Mul,
  Div,
  FloorDiv,
  Mod, ///< With the divisor's sign.
  Rem, ///< With the dividend's sign.
  Min,
  Max,
  SquaredDifference,
  PRelu,
  Pow,
  // On floats.
  Atan2,
  CopySign,
  // On integers.
  BitAnd,
  BitOr,
  BitXor,
  ShiftLeft,
  ShiftRight,
  // On booleans.
  And,
  Or,
  Xor,
  // On any type, giving a boolean.
  Equal,
  NotEqual,
  Less,
  LessEqual,
  Greater,
  GreaterEqual,
};

inline bool takesIntegers(Unary kind) { return kind <= Unary::Square; }
inline bool isDivision(Binary kind) {
  return kind >= Binary::Div && kind <= Binary::Rem;
}
inline bool needsFloats(Binary kind) {
  return kind == Binary::Atan2 || kind == Binary::CopySign;
}
inline bool isBitwise(Binary kind) {
  return kind >= Binary::BitAnd && kind <= Binary::ShiftRight;
}
inline bool isLogical(Binary kind) {
  return kind >= Binary::And && kind <= Binary::Xor;
}
inline bool isComparison(Binary kind) { return kind >= Binary::Equal; }

/// f32 for a 16-bit float, which is computed in that; any other type itself.
Type computeType(Type element);

// The scalars are signless; `element` says whether they are unsigned.

Value apply(OpsBuilder &b, Unary kind, Type element, Value x, double alpha,
            double beta);
Value apply(OpsBuilder &b, Binary kind, Type element, Value x, Value y);

/// A float becomes an integer by truncating and saturating, and NaN becomes 0.
Value convertScalar(OpsBuilder &b, Value x, Type from, Type to);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_SCALARS_H

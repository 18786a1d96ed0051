#include "Import/Builders/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace mlir::ref::importer {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {

/// A scalar with operators, so that formulas read as they are written.
struct Number {
  OpsBuilder &b;
  Value value;
  bool isUnsigned = false;

  Number like(Value other) const { return {b, other, isUnsigned}; }
  bool isFloat() const { return value.getType().isFloat(); }

  Number like(double constant) const {
    Type type = value.getType();
    return like(isFloat()
                    ? floatConstant(b, type, constant)
                    : integerConstant(b, type, static_cast<int64_t>(constant)));
  }
  static Number like(Number other) { return other; }

  template <typename Op>
  Number call() const {
    return like(Op::create(b, value));
  }

  template <typename OnFloat, typename OnSigned, typename OnUnsigned = OnSigned>
  Number with(Number y) const {
    if (isFloat())
      return like(OnFloat::create(b, value, y.value));
    if (isUnsigned)
      return like(OnUnsigned::create(b, value, y.value));
    return like(OnSigned::create(b, value, y.value));
  }

  Value compare(Number y, CmpFPredicate onFloat, CmpIPredicate onSigned,
                CmpIPredicate onUnsigned) const {
    if (isFloat())
      return arith::CmpFOp::create(b, onFloat, value, y.value);
    return arith::CmpIOp::create(b, isUnsigned ? onUnsigned : onSigned, value,
                                 y.value);
  }

  // Each takes a Number or a double.
  template <typename T>
  Number operator+(T y) const {
    return with<arith::AddFOp, arith::AddIOp>(like(y));
  }
  template <typename T>
  Number operator-(T y) const {
    return with<arith::SubFOp, arith::SubIOp>(like(y));
  }
  template <typename T>
  Number operator*(T y) const {
    return with<arith::MulFOp, arith::MulIOp>(like(y));
  }
  template <typename T>
  Number operator/(T y) const {
    return with<arith::DivFOp, arith::DivSIOp, arith::DivUIOp>(like(y));
  }
  template <typename T>
  Value operator==(T y) const {
    return compare(like(y), CmpFPredicate::OEQ, CmpIPredicate::eq,
                   CmpIPredicate::eq);
  }
  template <typename T>
  Value operator!=(T y) const {
    return compare(like(y), CmpFPredicate::UNE, CmpIPredicate::ne,
                   CmpIPredicate::ne);
  }
  template <typename T>
  Value operator<(T y) const {
    return compare(like(y), CmpFPredicate::OLT, CmpIPredicate::slt,
                   CmpIPredicate::ult);
  }
  template <typename T>
  Value operator<=(T y) const {
    return compare(like(y), CmpFPredicate::OLE, CmpIPredicate::sle,
                   CmpIPredicate::ule);
  }

  Number operator-() const {
    return isFloat() ? call<arith::NegFOp>() : like(0.0) - *this;
  }

  /// This, except where the condition holds.
  template <typename T>
  Number unless(Value condition, T other) const {
    return like(
        arith::SelectOp::create(b, condition, like(other).value, value));
  }

  Number within(double least, double most) const {
    Value lower = like(least).value;
    return like(clamp(b, value, lower, like(most).value));
  }
};

} // namespace

Type computeType(Type element) {
  return element.isF16() || element.isBF16()
             ? Float32Type::get(element.getContext())
             : element;
}

static bool isUnsigned(Type element) {
  return element.isUnsignedInteger() || element.isInteger(1);
}

static Number evaluate(Unary kind, Number x, double alpha, double beta) {
  switch (kind) {
  case Unary::Abs:
    return x.isFloat() ? x.call<math::AbsFOp>() : x.unless(x < 0.0, -x);
  case Unary::Neg:
    return -x;
  case Unary::Sign:
    return x.unless(x < 0.0, -1.0).unless(x.like(0.0) < x, 1.0);
  case Unary::Square:
    return x * x;
  case Unary::Acos:
    return x.call<math::AcosOp>();
  case Unary::Acosh:
    return x.call<math::AcoshOp>();
  case Unary::Asin:
    return x.call<math::AsinOp>();
  case Unary::Asinh:
    return x.call<math::AsinhOp>();
  case Unary::Atan:
    return x.call<math::AtanOp>();
  case Unary::Atanh:
    return x.call<math::AtanhOp>();
  case Unary::Ceil:
    return x.call<math::CeilOp>();
  case Unary::Cos:
    return x.call<math::CosOp>();
  case Unary::Cosh:
    return x.call<math::CoshOp>();
  case Unary::Erf:
    return x.call<math::ErfOp>();
  case Unary::Exp:
    return x.call<math::ExpOp>();
  case Unary::ExpM1:
    return x.call<math::ExpM1Op>();
  case Unary::Floor:
    return x.call<math::FloorOp>();
  case Unary::Gelu:
    // 1 + erf would cancel for negative arguments.
    return x * 0.5 * (x * -llvm::numbers::inv_sqrt2).call<math::ErfcOp>();
  case Unary::GeluTanh: {
    Number inner =
        (x + x * x * x * 0.044715) * std::sqrt(2 * llvm::numbers::inv_pi);
    return x * 0.5 * (inner.call<math::TanhOp>() + 1.0);
  }
  case Unary::HardSwish:
    return x * evaluate(Unary::HardSigmoid, x, 1.0 / 6, 0.5);
  case Unary::Log:
    return x.call<math::LogOp>();
  case Unary::Log1p:
    return x.call<math::Log1pOp>();
  case Unary::Logistic:
    return x.like(1.0) / ((-x).call<math::ExpOp>() + 1.0);
  case Unary::Mish:
    return x * evaluate(Unary::Softplus, x, 0, 0).call<math::TanhOp>();
  case Unary::Reciprocal:
    return x.like(1.0) / x;
  case Unary::Round:
    return x.call<math::RoundEvenOp>();
  case Unary::Rsqrt:
    return x.like(1.0) / x.call<math::SqrtOp>();
  case Unary::Sin:
    return x.call<math::SinOp>();
  case Unary::Sinh:
    return x.call<math::SinhOp>();
  case Unary::Softplus:
    // log(1 + exp(x)) would overflow.
    return x.unless(x < 0.0, 0.0) +
           (-x.call<math::AbsFOp>()).call<math::ExpOp>().call<math::Log1pOp>();
  case Unary::Softsign:
    return x / (x.call<math::AbsFOp>() + 1.0);
  case Unary::Sqrt:
    return x.call<math::SqrtOp>();
  case Unary::Tan:
    return x.call<math::TanOp>();
  case Unary::Tanh:
    return x.call<math::TanhOp>();
  case Unary::Celu:
    return x.unless(x < 0.0, (x / alpha).call<math::ExpM1Op>() * alpha);
  case Unary::Elu:
    return x.unless(x < 0.0, x.call<math::ExpM1Op>() * alpha) * beta;
  case Unary::HardSigmoid:
    return (x * alpha + beta).within(0, 1);
  case Unary::LeakyRelu:
    return x.unless(x < 0.0, x * alpha);
  case Unary::Shrink:
    return x.like(0.0)
        .unless(x.like(alpha) < x, x - beta)
        .unless(x < -alpha, x + beta);
  case Unary::Swish:
    return x / ((x * -alpha).call<math::ExpOp>() + 1.0);
  case Unary::ThresholdedRelu:
    return x.like(0.0).unless(x.like(alpha) < x, x);
  }
  llvm_unreachable("every function has a case");
}

Value apply(OpsBuilder &b, Unary kind, Type element, Value x, double alpha,
            double beta) {
  Type storage = x.getType();
  Number wide{b, convertElements(b, x, computeType(storage)),
              isUnsigned(element)};
  return convertElements(b, evaluate(kind, wide, alpha, beta).value, storage);
}

/// The CPU traps on a divisor of 0, which is reported apart from this, and on
/// the least integer over -1.
static Number divide(Number x, Number y) {
  if (x.isFloat())
    return x / y;
  Number safe = y.unless(y == 0.0, 1.0);
  if (x.isUnsigned)
    return x / safe;
  Value negates = y == -1.0;
  return (x / safe.unless(negates, 1.0)).unless(negates, -x);
}

static Number remainder(Number x, Number y) {
  return x.isFloat() ? x.like(arith::RemFOp::create(x.b, x.value, y.value))
                     : x - divide(x, y) * y;
}

/// Whether truncating the quotient, which left `rest`, rounded it up.
static Value roundedUp(Number rest, Number y) {
  Value signsDiffer = arith::XOrIOp::create(y.b, rest < 0.0, y < 0.0);
  return arith::AndIOp::create(y.b, signsDiffer, rest != 0.0);
}

static Number floorDivide(Number x, Number y) {
  if (x.isFloat())
    return (x / y).call<math::FloorOp>();
  Number quotient = divide(x, y);
  return quotient.unless(roundedUp(x - quotient * y, y), quotient - 1.0);
}

/// Shifting by the width or more would give poison.
static Number shift(Number x, Number by, bool isLeft) {
  double width = x.value.getType().getIntOrFloatBitWidth();
  Value isFar = Number{x.b, by.like(width).value, true} <= by;
  by.value = by.unless(isFar, width - 1).value;
  if (isLeft)
    return x.like(arith::ShLIOp::create(x.b, x.value, by.value))
        .unless(isFar, 0.0);
  if (x.isUnsigned)
    return x.like(arith::ShRUIOp::create(x.b, x.value, by.value))
        .unless(isFar, 0.0);
  return x.like(arith::ShRSIOp::create(x.b, x.value, by.value));
}

/// Integers wrap, and a negative power truncates.
static Value power(Number x, Number y) {
  if (x.isFloat())
    return math::PowFOp::create(x.b, x.value, y.value);
  Value isUndefined = arith::AndIOp::create(x.b, x == 0.0, y < 0.0);
  return math::IPowIOp::create(x.b, x.value, y.unless(isUndefined, 1.0).value);
}

Value apply(OpsBuilder &b, Binary kind, Type element, Value first,
            Value second) {
  Number x{b, first, isUnsigned(element)}, y = x.like(second);
  switch (kind) {
  case Binary::Add:
    return (x + y).value;
  case Binary::Sub:
    return (x - y).value;
  case Binary::Mul:
    return (x * y).value;
  case Binary::Div:
    return divide(x, y).value;
  case Binary::FloorDiv:
    return floorDivide(x, y).value;
  case Binary::Mod: {
    Number rest = remainder(x, y);
    Value mod = rest.unless(roundedUp(rest, y), rest + y).value;
    // A zero has the divisor's sign too.
    return x.isFloat() ? math::CopySignOp::create(b, mod, second) : mod;
  }
  case Binary::Rem:
    return remainder(x, y).value;
  case Binary::Min:
    return x.with<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>(y).value;
  case Binary::Max:
    return x.with<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>(y).value;
  case Binary::SquaredDifference: {
    Type wide = computeType(first.getType());
    Number difference = x.like(convertElements(b, first, wide)) -
                        x.like(convertElements(b, second, wide));
    return convertElements(b, (difference * difference).value, first.getType());
  }
  case Binary::PRelu:
    return x.unless(x < 0.0, x * y).value;
  case Binary::Pow:
    return power(x, y);
  case Binary::Atan2:
    return math::Atan2Op::create(b, first, second);
  case Binary::CopySign:
    return math::CopySignOp::create(b, first, second);
  case Binary::ShiftLeft:
  case Binary::ShiftRight:
    return shift(x, y, kind == Binary::ShiftLeft).value;
  case Binary::And:
  case Binary::BitAnd:
    return arith::AndIOp::create(b, first, second);
  case Binary::Or:
  case Binary::BitOr:
    return arith::OrIOp::create(b, first, second);
  case Binary::Xor:
  case Binary::BitXor:
    return arith::XOrIOp::create(b, first, second);
  case Binary::Equal:
    return x == y;
  case Binary::NotEqual:
    return x != y;
  case Binary::Less:
    return x < y;
  case Binary::LessEqual:
    return x <= y;
  case Binary::Greater:
    return y < x;
  case Binary::GreaterEqual:
    return y <= x;
  }
  llvm_unreachable("every function has a case");
}

/// Converting a float that does not fit would give poison.
static Value saturate(Number x, IntegerType to) {
  OpsBuilder &b = x.b;
  unsigned bits = to.getWidth();
  auto convert = [&](Value real) -> Value {
    if (to.isUnsigned())
      return arith::FPToUIOp::create(b, b.getIntegerType(bits), real);
    return arith::FPToSIOp::create(b, b.getIntegerType(bits), real);
  };
  double beyond = std::ldexp(1.0, to.isUnsigned() ? bits : bits - 1);
  double least = to.isUnsigned() ? 0 : -beyond;
  Value fits = x < beyond;
  Value isLarge = x.like(beyond) <= x;
  Number safe = x.like(0.0).unless(fits, x.unless(x < least, least));
  int64_t most = to.isUnsigned() ? -1 : llvm::maxIntN(bits);
  Number whole = x.like(convert(safe.value));
  return whole.unless(isLarge, integerConstant(b, whole.value.getType(), most))
      .value;
}

Value convertScalar(OpsBuilder &b, Value x, Type from, Type to) {
  x = convertElements(b, x, computeType(x.getType()));
  if (to.isInteger(1))
    return Number{b, x} != 0.0;
  if (from.isFloat() && to.isInteger())
    return saturate({b, x}, cast<IntegerType>(to));
  return convertElements(
      b, x, to.isInteger() ? b.getIntegerType(to.getIntOrFloatBitWidth()) : to,
      !isUnsigned(from));
}

} // namespace mlir::ref::importer

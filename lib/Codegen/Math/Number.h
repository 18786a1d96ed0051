// Formulas written as C++ expressions, which emit arith ops as they evaluate.

#ifndef REFOPS_LIB_CODEGEN_MATH_NUMBER_H
#define REFOPS_LIB_CODEGEN_MATH_NUMBER_H

#include "Codegen/Passes.h"
#include "Support/Generic.h"

namespace mlir::ref::formula {

/// Where the ops go, and which instructions the CPU has.
struct Emitter {
  OpsBuilder b;
  ExpandMathPassOptions cpu;
};

/// A scalar or a vector of floats, signed integers or booleans.
class Number {
public:
  Number(Emitter &emitter, Value value) : emitter(&emitter), value(value) {}

  OpsBuilder &builder() const { return emitter->b; }
  const ExpandMathPassOptions &cpu() const { return emitter->cpu; }
  Value get() const { return value; }
  Type elementType() const;

  Number with(Value other) const { return {*emitter, other}; }
  /// Of the same type and shape.
  Number constant(double literal) const;
  /// The value of a constant whose lanes are all the same.
  std::optional<double> known() const;

  /// The same value in another type.
  Number to(Type element) const;
  Number toF32() const { return to(builder().getF32Type()); }
  Number toF64() const { return to(builder().getF64Type()); }
  /// The same bits as another type.
  Number as(Type element) const;
  Number bits() const;

  template <typename Op, typename... Others>
  Number apply(const Others &...others) const {
    return with(Op::create(builder(), value, others.get()...));
  }

private:
  Emitter *emitter;
  Value value;
};

/// A Number, or a literal that takes the type of the Number beside it.
class Term {
public:
  Term(Number number) : number(number) {}
  Term(double literal) : literal(literal) {}

  Number beside(const Term &other) const {
    return number ? *number : other.number->constant(literal);
  }

private:
  std::optional<Number> number;
  double literal = 0;
};

Number operator+(Term x, Term y);
Number operator-(Term x, Term y);
Number operator*(Term x, Term y);
Number operator/(Term x, Term y);
Number operator-(Number x);
Number operator&(Term x, Term y);
Number operator|(Term x, Term y);
Number operator^(Term x, Term y);
Number operator<<(Term x, Term y);
Number operator>>(Term x, Term y);

/// As in C++, only != is true of a NaN.
Number operator<(Term x, Term y);
Number operator>(Term x, Term y);
Number operator<=(Term x, Term y);
Number operator>=(Term x, Term y);
Number operator==(Term x, Term y);
Number operator!=(Term x, Term y);

Number select(Number condition, Term then, Term otherwise);
Number abs(Number x);
Number sqrt(Number x);
Number copySign(Number size, Number sign);
Number hasSignBit(Number x);

/// A NaN passes through these.
Number atMost(Number x, double most);
Number within(Number x, double least, double most);

/// x * y + z, in whichever way is faster.
Number mulAdd(Number x, Term y, Term z);
/// x * y + z in f32, without rounding the product.
Number exactMulAdd(Number x, Term y, Term z);
/// The lowest power comes first.
Number polynomial(Number x, ArrayRef<double> coefficients);
/// x + x^3 P(x^2)
Number oddPolynomial(Number x, Number square, ArrayRef<double> coefficients);

/// Whether any lane is true, as a scalar.
Value anyLane(Number condition);
/// A select whose first side is computed only if some lane needs it.
SmallVector<Number> selectRarely(Number condition,
                                 function_ref<SmallVector<Number>()> rare,
                                 ArrayRef<Number> usual);

} // namespace mlir::ref::formula

#endif // REFOPS_LIB_CODEGEN_MATH_NUMBER_H

#include "Codegen/Math/Number.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::ref::formula {

using Real = arith::CmpFPredicate;
using Whole = arith::CmpIPredicate;

Type Number::elementType() const { return getElementTypeOrSelf(value); }

Number Number::constant(double literal) const {
  Type type = value.getType();
  return with(
      elementType().isFloat()
          ? floatConstant(builder(), type, literal)
          : integerConstant(builder(), type, static_cast<int64_t>(literal)));
}

std::optional<double> Number::known() const {
  if (APFloat real(0.0); matchPattern(value, m_ConstantFloat(&real)))
    return real.convertToDouble();
  if (APInt whole; matchPattern(value, m_ConstantInt(&whole)))
    return whole.signedRoundToDouble();
  return std::nullopt;
}

Number Number::to(Type element) const {
  return with(convertElements(builder(), value, element));
}

Number Number::as(Type element) const {
  return with(builder().createOrFold<arith::BitcastOp>(
      withElements(value.getType(), element), value));
}

Number Number::bits() const {
  return as(builder().getIntegerType(elementType().getIntOrFloatBitWidth()));
}

template <typename FloatOp, typename IntegerOp = FloatOp>
static Number binary(Term x, Term y) {
  Number lhs = x.beside(y), rhs = y.beside(x);
  return lhs.elementType().isFloat() ? lhs.apply<FloatOp>(rhs)
                                     : lhs.apply<IntegerOp>(rhs);
}

static Number compare(Term x, Term y, Real real, Whole whole) {
  Number lhs = x.beside(y), rhs = y.beside(x);
  OpsBuilder &b = lhs.builder();
  if (lhs.elementType().isFloat())
    return lhs.with(arith::CmpFOp::create(b, real, lhs.get(), rhs.get()));
  return lhs.with(arith::CmpIOp::create(b, whole, lhs.get(), rhs.get()));
}

Number operator+(Term x, Term y) {
  return binary<arith::AddFOp, arith::AddIOp>(x, y);
}
Number operator-(Term x, Term y) {
  return binary<arith::SubFOp, arith::SubIOp>(x, y);
}
Number operator*(Term x, Term y) {
  return binary<arith::MulFOp, arith::MulIOp>(x, y);
}
Number operator/(Term x, Term y) { return binary<arith::DivFOp>(x, y); }
Number operator-(Number x) { return x.apply<arith::NegFOp>(); }
Number operator&(Term x, Term y) { return binary<arith::AndIOp>(x, y); }
Number operator|(Term x, Term y) { return binary<arith::OrIOp>(x, y); }
Number operator^(Term x, Term y) { return binary<arith::XOrIOp>(x, y); }
Number operator<<(Term x, Term y) { return binary<arith::ShLIOp>(x, y); }
Number operator>>(Term x, Term y) { return binary<arith::ShRSIOp>(x, y); }

Number operator<(Term x, Term y) {
  return compare(x, y, Real::OLT, Whole::slt);
}
Number operator>(Term x, Term y) {
  return compare(x, y, Real::OGT, Whole::sgt);
}
Number operator<=(Term x, Term y) {
  return compare(x, y, Real::OLE, Whole::sle);
}
Number operator>=(Term x, Term y) {
  return compare(x, y, Real::OGE, Whole::sge);
}
Number operator==(Term x, Term y) {
  return compare(x, y, Real::OEQ, Whole::eq);
}
Number operator!=(Term x, Term y) {
  return compare(x, y, Real::UNE, Whole::ne);
}

Number select(Number condition, Term then, Term otherwise) {
  Number first = then.beside(otherwise);
  return condition.apply<arith::SelectOp>(first, otherwise.beside(then));
}

Number abs(Number x) { return x.apply<math::AbsFOp>(); }
Number sqrt(Number x) { return x.apply<math::SqrtOp>(); }
Number hasSignBit(Number x) { return x.bits() < 0; }

Number copySign(Number size, Number sign) {
  return size.apply<math::CopySignOp>(sign);
}

Number atMost(Number x, double most) {
  return x.with(clamp(x.builder(), x.get(), {}, x.constant(most).get()));
}

Number within(Number x, double least, double most) {
  Value bound = x.constant(least).get();
  return x.with(clamp(x.builder(), x.get(), bound, x.constant(most).get()));
}

Number mulAdd(Number x, Term y, Term z) {
  if (!x.cpu().fusesMultiplyAdd)
    return x * y + z;
  Number factor = y.beside(x);
  return x.apply<math::FmaOp>(factor, z.beside(x));
}

Number exactMulAdd(Number x, Term y, Term z) {
  if (x.cpu().fusesMultiplyAdd)
    return mulAdd(x, y, z);
  Number factor = y.beside(x).toF64(), addend = z.beside(x).toF64();
  return mulAdd(x.toF64(), factor, addend).toF32();
}

Number polynomial(Number x, ArrayRef<double> coefficients) {
  // The core would wait for each step of one long chain.
  constexpr size_t kLongChain = 8;
  if (coefficients.size() >= kLongChain) {
    std::array<SmallVector<double>, 2> byParity;
    for (auto [power, coefficient] : llvm::enumerate(coefficients))
      byParity[power % 2].push_back(coefficient);
    Number square = x * x, even = polynomial(square, byParity[0]);
    return mulAdd(polynomial(square, byParity[1]), x, even);
  }
  Number sum = x.constant(coefficients.back());
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = mulAdd(sum, x, coefficient);
  return sum;
}

Number oddPolynomial(Number x, Number square, ArrayRef<double> coefficients) {
  Number cube = x * square;
  return mulAdd(polynomial(square, coefficients), cube, x);
}

Value anyLane(Number condition) {
  if (!isa<VectorType>(condition.get().getType()))
    return condition.get();
  return vector::ReductionOp::create(
      condition.builder(), vector::CombiningKind::OR, condition.get());
}

SmallVector<Number> selectRarely(Number condition,
                                 function_ref<SmallVector<Number>()> rare,
                                 ArrayRef<Number> usual) {
  OpsBuilder &b = condition.builder();
  auto branch = scf::IfOp::create(
      b, anyLane(condition),
      [&](OpBuilder &, Location) {
        // The other lanes keep their bits, which so depend on no neighbour.
        SmallVector<Value> merged;
        for (auto [special, plain] : llvm::zip_equal(rare(), usual))
          merged.push_back(select(condition, special, plain).get());
        scf::YieldOp::create(b, merged);
      },
      [&](OpBuilder &, Location) {
        scf::YieldOp::create(
            b, llvm::map_to_vector(usual, [](Number x) { return x.get(); }));
      });
  return llvm::map_to_vector(branch.getResults(), [&](Value result) {
    return condition.with(result);
  });
}

} // namespace mlir::ref::formula

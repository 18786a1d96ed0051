// Floats are computed in f64 and rounded once, to the type of their place.

#include "Reference/Scalars.h"

#include "Reference/Quantization.h"
#include "Tensor/Elements.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringSwitch.h"

#include <cstring>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

using Places = ArrayRef<Scalar *>;
using In = const Scalar &;

Scalar Scalar::of(ElementType type) {
  return {type, type == ElementType::Bool
                    ? 1
                    : static_cast<unsigned>(8 * byteWidth(type))};
}

double Scalar::real() const {
  return withElementType(type, [&](auto number) {
    std::memcpy(static_cast<void *>(&number), &bits, sizeof(number));
    return static_cast<double>(number);
  });
}

void Scalar::setReal(double number) {
  withElementType(type, [&](auto zero) {
    auto rounded = nearest<decltype(zero)>(number);
    bits = 0;
    std::memcpy(&bits, &rounded, sizeof(rounded));
  });
}

/// A copy of a known size is one move, and any other a call.
static void copyBytes(void *to, const void *from, size_t bytes) {
  if (bytes == 4)
    std::memcpy(to, from, 4);
  else if (bytes == 1)
    std::memcpy(to, from, 1);
  else
    std::memcpy(to, from, bytes);
}

void Scalar::load(const Tensor &tensor, int64_t position) {
  size_t bytes = llvm::divideCeil(width, 8);
  bits = 0;
  copyBytes(&bits, tensor.data<char>() + position * bytes, bytes);
}

void Scalar::store(Tensor &tensor, int64_t position) const {
  size_t bytes = llvm::divideCeil(width, 8);
  copyBytes(tensor.data<char>() + position * bytes, &bits, bytes);
}

template <typename Function>
static Step always(Function function) {
  return [function] {
    function();
    return success();
  };
}

static auto realFunction(StringRef name) {
  return StringSwitch<double (*)(double)>(name)
      .Case("arith.extf", [](double x) { return x; })
      .Case("math.acos", std::acos)
      .Case("math.acosh", std::acosh)
      .Case("math.asin", std::asin)
      .Case("math.asinh", std::asinh)
      .Case("math.atan", std::atan)
      .Case("math.atanh", std::atanh)
      .Case("math.cbrt", std::cbrt)
      .Case("math.ceil", std::ceil)
      .Case("math.cos", std::cos)
      .Case("math.cosh", std::cosh)
      .Case("math.erf", std::erf)
      .Case("math.erfc", std::erfc)
      .Case("math.exp", std::exp)
      .Case("math.exp2", std::exp2)
      .Case("math.expm1", std::expm1)
      .Case("math.floor", std::floor)
      .Case("math.log", std::log)
      .Case("math.log10", std::log10)
      .Case("math.log1p", std::log1p)
      .Case("math.log2", std::log2)
      .Case("math.round", std::round)
      .Case("math.roundeven", std::nearbyint)
      .Case("math.rsqrt", [](double x) { return 1 / std::sqrt(x); })
      .Case("math.sin", std::sin)
      .Case("math.sinh", std::sinh)
      .Case("math.sqrt", std::sqrt)
      .Case("math.tan", std::tan)
      .Case("math.tanh", std::tanh)
      .Case("math.trunc", std::trunc)
      .Default(nullptr);
}

/// Lets NaN through, and takes -0 as less than +0.
static double maximum(double x, double y) {
  if (std::isnan(x) || std::isnan(y))
    return x + y;
  return x > y || (x == y && std::signbit(y)) ? x : y;
}

static double minimum(double x, double y) { return -maximum(-x, -y); }

/// Of the operands in order. An op with two leaves the third.
static auto realOperation(StringRef name) {
  return StringSwitch<double (*)(In, In, In)>(name)
      .Case("arith.addf", [](In x, In y, In) { return x.real() + y.real(); })
      .Case("arith.subf", [](In x, In y, In) { return x.real() - y.real(); })
      .Case("arith.mulf", [](In x, In y, In) { return x.real() * y.real(); })
      .Case("arith.divf", [](In x, In y, In) { return x.real() / y.real(); })
      .Case("arith.remf",
            [](In x, In y, In) { return std::fmod(x.real(), y.real()); })
      .Case("arith.maximumf",
            [](In x, In y, In) { return maximum(x.real(), y.real()); })
      .Case("arith.minimumf",
            [](In x, In y, In) { return minimum(x.real(), y.real()); })
      .Case("arith.maxnumf",
            [](In x, In y, In) { return std::fmax(x.real(), y.real()); })
      .Case("arith.minnumf",
            [](In x, In y, In) { return std::fmin(x.real(), y.real()); })
      .Case("math.atan2",
            [](In x, In y, In) { return std::atan2(x.real(), y.real()); })
      .Case("math.powf",
            [](In x, In y, In) { return std::pow(x.real(), y.real()); })
      .Case("math.fpowi",
            [](In x, In n, In) {
              // A double may not hold whether the exponent is odd.
              return std::copysign(std::pow(std::fabs(x.real()), n.integer()),
                                   n.bits % 2 ? x.real() : 1);
            })
      .Case("math.fma",
            [](In x, In y, In z) {
              return std::fma(x.real(), y.real(), z.real());
            })
      .Case("math.clampf",
            [](In x, In least, In most) {
              return maximum(minimum(x.real(), most.real()), least.real());
            })
      .Default(nullptr);
}

static uint64_t signOf(In x) { return uint64_t{1} << (x.width - 1); }

static uint64_t integerPower(In base, In exponent, In) {
  if (exponent.integer() < 0 && base.integer() != 1 && base.integer() != -1)
    return 0;
  uint64_t power = 1, square = base.bits;
  for (uint64_t rest = exponent.bits; rest; rest /= 2, square *= square)
    power *= rest % 2 ? square : 1;
  return power;
}

/// Those whose result is a matter of bits, which then wrap to its width.
static auto bitOperation(StringRef name) {
  using Bits = uint64_t;
  return StringSwitch<Bits (*)(In, In, In)>(name)
      .Cases({"arith.bitcast", "arith.extui", "arith.index_castui",
              "arith.trunci", "quant.scast"},
             [](In x, In, In) { return x.bits; })
      .Cases({"arith.extsi", "arith.index_cast"},
             [](In x, In, In) -> Bits { return x.integer(); })
      .Case("arith.select",
            [](In c, In x, In y) { return (c.bits ? x : y).bits; })
      .Case("arith.addi", [](In x, In y, In) { return x.bits + y.bits; })
      .Case("arith.subi", [](In x, In y, In) { return x.bits - y.bits; })
      .Case("arith.muli", [](In x, In y, In) { return x.bits * y.bits; })
      .Case("arith.andi", [](In x, In y, In) { return x.bits & y.bits; })
      .Case("arith.ori", [](In x, In y, In) { return x.bits | y.bits; })
      .Case("arith.xori", [](In x, In y, In) { return x.bits ^ y.bits; })
      .Case("arith.shli", [](In x, In n, In) { return x.bits << n.bits % 64; })
      .Case("arith.shrui", [](In x, In n, In) { return x.bits >> n.bits % 64; })
      .Case("arith.shrsi",
            [](In x, In n, In) -> Bits { return x.integer() >> n.bits % 64; })
      .Case("arith.maxui",
            [](In x, In y, In) { return std::max(x.bits, y.bits); })
      .Case("arith.minui",
            [](In x, In y, In) { return std::min(x.bits, y.bits); })
      .Case("arith.maxsi",
            [](In x, In y, In) -> Bits {
              return std::max(x.integer(), y.integer());
            })
      .Case("arith.minsi",
            [](In x, In y, In) -> Bits {
              return std::min(x.integer(), y.integer());
            })
      .Case("arith.negf", [](In x, In, In) { return x.bits ^ signOf(x); })
      .Case("math.absf", [](In x, In, In) { return x.bits & ~signOf(x); })
      .Case("math.copysign",
            [](In x, In y, In) {
              return (x.bits & ~signOf(x)) | (y.bits & signOf(y));
            })
      .Case("math.absi",
            [](In x, In, In) { return x.integer() < 0 ? -x.bits : x.bits; })
      .Case("math.ctlz",
            [](In x, In, In) -> Bits {
              return APInt(x.width, x.bits).countl_zero();
            })
      .Case("math.cttz",
            [](In x, In, In) -> Bits {
              return APInt(x.width, x.bits).countr_zero();
            })
      .Case("math.ctpop",
            [](In x, In, In) -> Bits { return llvm::popcount(x.bits); })
      .Case("math.ipowi", integerPower)
      .Case("math.isnan",
            [](In x, In, In) -> Bits { return std::isnan(x.real()); })
      .Case("math.isinf",
            [](In x, In, In) -> Bits { return std::isinf(x.real()); })
      .Case("math.isfinite",
            [](In x, In, In) -> Bits { return std::isfinite(x.real()); })
      .Default(nullptr);
}

static Step division(Operation *op, const Scalar *x, const Scalar *y,
                     Scalar *result) {
  using Wide = __int128;
  auto *divide =
      StringSwitch<Wide (*)(Wide, Wide)>(op->getName().getStringRef())
          .Cases({"arith.divsi", "arith.divui"},
                 [](Wide a, Wide b) { return a / b; })
          .Cases({"arith.remsi", "arith.remui"},
                 [](Wide a, Wide b) { return a % b; })
          .Cases({"arith.ceildivsi", "arith.ceildivui"},
                 [](Wide a, Wide b) {
                   return a / b + (a % b != 0 && (a < 0) == (b < 0));
                 })
          .Case("arith.floordivsi",
                [](Wide a, Wide b) {
                  return a / b - (a % b != 0 && (a < 0) != (b < 0));
                })
          .Default(nullptr);
  if (!divide)
    return nullptr;
  bool isSigned = op->getName().getStringRef().ends_with("si");
  return [=]() -> LogicalResult {
    if (y->bits == 0)
      return op->emitOpError("divides by zero");
    if (isSigned && x->bits == signOf(*x) && y->integer() == -1)
      return op->emitOpError("overflows in dividing ")
             << x->integer() << " by -1";
    result->setInteger(isSigned ? divide(x->integer(), y->integer())
                                : divide(x->bits, y->bits));
    return success();
  };
}

static const llvm::fltSemantics &semanticsOf(Value value) {
  return cast<FloatType>(getElementTypeOrSelf(value)).getFloatSemantics();
}

static llvm::RoundingMode roundingOf(arith::TruncFOp op) {
  switch (op.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even)) {
  case arith::RoundingMode::downward:
    return llvm::RoundingMode::TowardNegative;
  case arith::RoundingMode::upward:
    return llvm::RoundingMode::TowardPositive;
  case arith::RoundingMode::toward_zero:
    return llvm::RoundingMode::TowardZero;
  case arith::RoundingMode::to_nearest_away:
    return llvm::RoundingMode::NearestTiesToAway;
  case arith::RoundingMode::to_nearest_even:
    break;
  }
  return llvm::RoundingMode::NearestTiesToEven;
}

static Step conversion(Operation *op, const Scalar *x, Scalar *result) {
  bool isSigned = isa<arith::SIToFPOp, arith::FPToSIOp>(op);
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op))
    return always([=, rounding = roundingOf(narrowing)] {
      APFloat number(x->real());
      bool isInexact = false;
      number.convert(semanticsOf(op->getResult(0)), rounding, &isInexact);
      result->bits = number.bitcastToAPInt().getZExtValue();
    });
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return always([=] {
      APFloat number(semanticsOf(op->getResult(0)));
      number.convertFromAPInt(APInt(x->width, x->bits), isSigned,
                              APFloat::rmNearestTiesToEven);
      result->bits = number.bitcastToAPInt().getZExtValue();
    });
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    return always([=] {
      APSInt number(result->width, !isSigned);
      bool isExact = false;
      APFloat(x->real()).convertToInteger(number, APFloat::rmTowardZero,
                                          &isExact);
      result->bits = number.getZExtValue();
    });
  if (isa<quant::QuantizeCastOp>(op))
    if (std::optional<Quantizer> to = Quantizer::of(op->getResult(0)))
      return always([=] {
        result->setReal(to->quantize(static_cast<float>(x->real())));
      });
  if (isa<quant::DequantizeCastOp>(op))
    if (std::optional<Quantizer> from = Quantizer::of(op->getOperand(0)))
      return always([=] { result->setReal(from->dequantize(x->real())); });
  return nullptr;
}

static Step comparison(Operation *op, const Scalar *x, const Scalar *y,
                       Scalar *result) {
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return always([=, predicate = compare.getPredicate()] {
      result->bits = arith::applyCmpPredicate(
          predicate, APInt(x->width, x->bits), APInt(y->width, y->bits));
    });
  if (auto compare = dyn_cast<arith::CmpFOp>(op))
    return always([=, predicate = compare.getPredicate()] {
      result->bits = arith::applyCmpPredicate(predicate, APFloat(x->real()),
                                              APFloat(y->real()));
    });
  if (op->getName().getStringRef() == "math.isnormal")
    return always([=] {
      result->bits =
          APFloat(semanticsOf(op->getOperand(0)), APInt(x->width, x->bits))
              .isNormal();
    });
  return nullptr;
}

static Step withTwoResults(Operation *op, const Scalar *x, const Scalar *y,
                           Scalar *first, Scalar *second) {
  using Wide = unsigned __int128;
  StringRef name = op->getName().getStringRef();
  if (name == "math.sincos")
    return always([=] {
      first->setReal(std::sin(x->real()));
      second->setReal(std::cos(x->real()));
    });
  auto *whole = StringSwitch<Wide (*)(In, In)>(name)
                    .Case("arith.addui_extended",
                          [](In a, In b) { return Wide{a.bits} + b.bits; })
                    .Case("arith.mului_extended",
                          [](In a, In b) { return Wide{a.bits} * b.bits; })
                    .Case("arith.mulsi_extended",
                          [](In a, In b) -> Wide {
                            return __int128{a.integer()} * b.integer();
                          })
                    .Default(nullptr);
  if (!whole)
    return nullptr;
  return always([=] {
    first->setInteger(whole(*x, *y));
    second->setInteger(whole(*x, *y) >> x->width);
  });
}

std::optional<int64_t> reference::valueOf(AffineExpr expression, Index values,
                                          unsigned dimensions) {
  if (auto dimension = dyn_cast<AffineDimExpr>(expression))
    return values[dimension.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expression))
    return values[dimensions + symbol.getPosition()];
  if (auto constant = dyn_cast<AffineConstantExpr>(expression))
    return constant.getValue();
  auto binary = cast<AffineBinaryOpExpr>(expression);
  std::optional<int64_t> x = valueOf(binary.getLHS(), values, dimensions);
  std::optional<int64_t> y = valueOf(binary.getRHS(), values, dimensions);
  if (!x || !y)
    return std::nullopt;
  AffineExprKind kind = binary.getKind();
  if (kind == AffineExprKind::Add)
    return static_cast<uint64_t>(*x) + *y;
  if (kind == AffineExprKind::Mul)
    return static_cast<uint64_t>(*x) * *y;
  if (*y <= 0)
    return std::nullopt;
  if (kind == AffineExprKind::Mod)
    return llvm::mod(*x, *y);
  return kind == AffineExprKind::FloorDiv ? llvm::divideFloorSigned(*x, *y)
                                          : llvm::divideCeilSigned(*x, *y);
}

static Step affineStep(Operation *op, Places places, Scalar *result) {
  return [=, map = op->getAttrOfType<AffineMapAttr>("map").getValue(),
          operands = places.vec()]() -> LogicalResult {
    Shape values, results;
    for (const Scalar *operand : operands)
      values.push_back(operand->integer());
    for (AffineExpr expression : map.getResults()) {
      std::optional<int64_t> value =
          valueOf(expression, values, map.getNumDims());
      if (!value)
        return op->emitOpError("has a divisor that is not positive");
      results.push_back(*value);
    }
    result->setInteger(isa<affine::AffineMinOp>(op)
                           ? *llvm::min_element(results)
                           : *llvm::max_element(results));
    return success();
  };
}

Step reference::stepOf(Operation *op, Places operands, Places results) {
  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op))
    return affineStep(op, operands, results[0]);
  if (operands.empty() || results.empty())
    return nullptr;
  const Scalar *x = operands[0], *y = operands[operands.size() > 1 ? 1 : 0],
               *z = operands.back();
  Scalar *result = results[0];
  StringRef name = op->getName().getStringRef();
  if (results.size() == 2)
    return withTwoResults(op, x, y, result, results[1]);
  if (auto *function = realFunction(name))
    return always([=] { result->setReal(function(x->real())); });
  if (auto *operation = realOperation(name))
    return always([=] { result->setReal(operation(*x, *y, *z)); });
  if (auto *operation = bitOperation(name))
    return always([=] { result->setInteger(operation(*x, *y, *z)); });
  if (Step step = division(op, x, y, result))
    return step;
  if (Step step = comparison(op, x, y, result))
    return step;
  return conversion(op, x, result);
}

#include "Import/Builders/Elementwise.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

static bool isNumber(Type element) {
  return element.isIntOrFloat() && !element.isInteger(1);
}

static void requireType(bool isTaken, Type element) {
  if (!isTaken)
    refuse("the op does not take {0}", describe(element));
}

Value unary(GraphBuilder &b, Unary kind, Value x, double alpha, double beta) {
  Type element = elementOf(x);
  requireType(takesIntegers(kind) ? isNumber(element) : element.isFloat(),
              element);
  if (element.isF16())
    return convert(b, unary(b, kind, widened(b, x), alpha, beta), element);
  return mapBroadcast(b, x, element, [&](ValueRange in) {
    return apply(b, kind, element, in[0], alpha, beta);
  });
}

static Value mapBinary(GraphBuilder &b, Binary kind, Value x, Value y) {
  Type element = elementOf(x);
  return mapBroadcast(
      b, {x, y}, isComparison(kind) ? b.getI1Type() : element,
      [&](ValueRange in) { return apply(b, kind, element, in[0], in[1]); });
}

static Value power(GraphBuilder &b, Value base, Value exponent) {
  Type element = elementOf(base), i64 = b.getI64Type();
  requireType(isNumber(element), element);
  requireType(isNumber(elementOf(exponent)), elementOf(exponent));
  if (isKnown(exponent) && rankOf(exponent) <= rankOf(base) &&
      singleReal(convert(b, exponent, b.getF64Type())) == 2.0)
    return unary(b, Unary::Square, base);

  // As in ONNX Runtime, an integer is raised to a fraction in f64.
  bool isWhole = elementOf(exponent).isInteger();
  Type wide = element.isFloat() ? computeType(element)
              : isWhole         ? i64
                                : b.getF64Type();
  base = convert(b, base, wide);
  Value result = mapBinary(b, Binary::Pow, base, convert(b, exponent, wide));
  if (element.isFloat() && isWhole) {
    // A large exponent becomes even as a float.
    Value isOdd = convert(b,
                          mapBinary(b, Binary::BitAnd, exponent,
                                    scalar(b, elementOf(exponent), 1)),
                          b.getI1Type());
    result =
        select(b, isOdd, mapBinary(b, Binary::CopySign, result, base), result);
  }
  return convert(b, result, element);
}

static Value logical(GraphBuilder &b, Binary kind, Value x, Value y) {
  requireType(elementOf(x).isInteger(1), elementOf(x));
  if (isKnown(x) && isKnown(y))
    return mapBinary(b, kind, x, y);
  Shape shape = b.broadcast(b.shapeOf(x), b.shapeOf(y));
  LogicalKind logicalKind = kind == Binary::And  ? LogicalKind::And
                            : kind == Binary::Or ? LogicalKind::Or
                                                 : LogicalKind::Xor;
  return b.shaped(LogicalBinaryOp::create(b, tensorType(shape, elementOf(x)),
                                          logicalKind, x, y),
                  shape);
}

static void checkDivisor(GraphBuilder &b, Value divisor) {
  Value isZero =
      mapBinary(b, Binary::Equal, divisor, scalar(b, elementOf(divisor), 0));
  b.check(Predicate::eq,
          extreme(b, Binary::Max, convert(b, isZero, b.getI32Type()), 0),
          b.size(0), "an integer is divided by zero");
}

Value binary(GraphBuilder &b, Binary kind, Value x, Value y) {
  if (kind == Binary::Pow)
    return power(b, x, y);
  requireSameElements({x, y});
  if (isLogical(kind))
    return logical(b, kind, x, y);
  Type element = elementOf(x);
  requireType(isComparison(kind) ? element.isIntOrFloat() : isNumber(element),
              element);
  requireType(element.isFloat() ? !isBitwise(kind) : !needsFloats(kind),
              element);
  // A comparison sees rounded values, as one side may have been stored so.
  if (element.isF16() && !isComparison(kind)) {
    x = widened(b, x);
    return convert(b, binary(b, kind, x, widened(b, y)), element);
  }
  if (kind == Binary::Add)
    for (auto [product, addend] : {std::pair(x, y), std::pair(y, x)})
      if (Value layer = absorbBias(b, product, addend))
        return layer;
  if (isDivision(kind) && element.isInteger())
    checkDivisor(b, y);
  return mapBinary(b, kind, x, y);
}

Value logicalNot(GraphBuilder &b, Value x) {
  return binary(b, Binary::Xor, x, scalar(b, b.getI1Type(), 1));
}

Value select(GraphBuilder &b, Value condition, Value ifTrue, Value ifFalse) {
  require(elementOf(condition).isInteger(1),
          "its condition must be boolean, not {0}",
          describe(elementOf(condition)));
  requireSameElements({ifTrue, ifFalse});
  requireType(elementOf(ifTrue).isIntOrFloat(), elementOf(ifTrue));
  if (b.unrounded.contains(ifTrue) || b.unrounded.contains(ifFalse)) {
    Value wide = widened(b, ifTrue);
    return convert(b, select(b, condition, wide, widened(b, ifFalse)),
                   elementOf(ifTrue));
  }
  return mapBroadcast(b, {condition, ifTrue, ifFalse}, elementOf(ifTrue),
                      [&](ValueRange in) {
                        return arith::SelectOp::create(b, in[0], in[1], in[2]);
                      });
}

Value roundTo(GraphBuilder &b, Value x, Type element) {
  Type from = elementOf(x);
  if (from == element)
    return x;
  if (Value wide = b.unrounded.lookup(x); wide && element.isF32())
    return wide;
  for (Type type : {from, element})
    requireType(type.isIntOrFloat(), type);
  // Kept recognizable: a product may take these weights as they are.
  if (dataOf(x) && !isKnown(x) && computeType(from) == element)
    return arith::ExtFOp::create(b, typeOf(x).clone(element), x);
  return mapBroadcast(b, x, element, [&](ValueRange in) {
    return convertScalar(b, in[0], from, element);
  });
}

Value convert(GraphBuilder &b, Value x, Type element) {
  Value result = roundTo(b, x, element);
  if (element.isF16() && elementOf(x).isF32())
    b.unrounded[result] = x;
  return result;
}

Value widened(GraphBuilder &b, Value x) {
  return x ? convert(b, x, computeType(elementOf(x))) : x;
}

Value combine(GraphBuilder &b, Binary kind, ArrayRef<Value> operands) {
  requireSameElements(operands);
  bool isLong = operands.size() > 2;
  Value result = isLong ? widened(b, operands[0]) : operands[0];
  for (Value next : operands.drop_front())
    result = binary(b, kind, result, isLong ? widened(b, next) : next);
  return convert(b, result, elementOf(operands[0]));
}

Value plus(GraphBuilder &b, Value x, Value addend) {
  return addend ? binary(b, Binary::Add, x, addend) : x;
}

Value scaled(GraphBuilder &b, Value x, double factor) {
  if (factor == 1)
    return x;
  return binary(b, Binary::Mul, x, scalar(b, elementOf(x), factor));
}

Value clip(GraphBuilder &b, Value x, Value least, Value most) {
  Type element = elementOf(x);
  requireType(isNumber(element), element);
  Values operands{x};
  if (element.isF16()) {
    x = widened(b, x);
    least = widened(b, least);
    return convert(b, clip(b, x, least, widened(b, most)), element);
  }
  SmallVector<Binary> beyond;
  for (auto [bound, kind] :
       {std::pair(least, Binary::Less), std::pair(most, Binary::Greater)}) {
    if (bound) {
      operands.push_back(reshape(b, bound, {}));
      beyond.push_back(kind);
    }
  }
  requireSameElements(operands);

  std::optional<double> low = least ? singleReal(least) : -HUGE_VAL;
  std::optional<double> high = most ? singleReal(most) : HUGE_VAL;
  if (Value layer = low && high ? absorbClamp(b, x, *low, *high) : nullptr)
    return layer;
  Value clamped = mapBroadcast(b, operands, element, [&](ValueRange in) {
    Value value = in[0];
    for (auto [kind, bound] : llvm::zip(beyond, in.drop_front()))
      value = arith::SelectOp::create(b, apply(b, kind, element, value, bound),
                                      bound, value);
    return value;
  });
  if (low && high)
    followClamp(b, x, clamped, *low, *high);
  return clamped;
}

Value clip(GraphBuilder &b, Value x, double least, double most) {
  Value low = least == -HUGE_VAL ? nullptr : scalar(b, elementOf(x), least);
  Value high = most == HUGE_VAL ? nullptr : scalar(b, elementOf(x), most);
  return clip(b, x, low, high);
}

} // namespace mlir::ref::importer

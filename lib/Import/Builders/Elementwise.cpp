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
  Type element = elementOf(base);
  requireType(isNumber(element), element);
  if (singleReal(exponent) == 2.0 && rankOf(exponent) <= rankOf(base))
    return unary(b, Unary::Square, base);
  // As in ONNX Runtime, integers are raised in f64.
  Type real = element.isFloat() ? computeType(element) : b.getF64Type();
  base = convert(b, base, real);
  return convert(b, mapBinary(b, Binary::Pow, base, convert(b, exponent, real)),
                 element);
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
  if (kind == Binary::Add)
    for (auto [product, addend] : {std::pair(x, y), std::pair(y, x)})
      if (Value layer = absorbBias(b, product, addend))
        return layer;
  if (kind == Binary::Div && element.isInteger())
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
  return mapBroadcast(b, {condition, ifTrue, ifFalse}, elementOf(ifTrue),
                      [&](ValueRange in) {
                        return arith::SelectOp::create(b, in[0], in[1], in[2]);
                      });
}

Value convert(GraphBuilder &b, Value x, Type element) {
  Type from = elementOf(x);
  if (from == element)
    return x;
  for (Type type : {from, element})
    requireType(type.isIntOrFloat(), type);
  // Kept recognizable: a product may take these weights as they are.
  if (dataOf(x) && !isKnown(x) && computeType(from) == element)
    return arith::ExtFOp::create(b, typeOf(x).clone(element), x);
  return mapBroadcast(b, x, element, [&](ValueRange in) {
    return convertScalar(b, in[0], from, element);
  });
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
  return mapBroadcast(b, operands, element, [&](ValueRange in) {
    Value value = in[0];
    for (auto [kind, bound] : llvm::zip(beyond, in.drop_front()))
      value = arith::SelectOp::create(b, apply(b, kind, element, value, bound),
                                      bound, value);
    return value;
  });
}

Value clip(GraphBuilder &b, Value x, double least, double most) {
  Value low = least == -HUGE_VAL ? nullptr : scalar(b, elementOf(x), least);
  Value high = most == HUGE_VAL ? nullptr : scalar(b, elementOf(x), most);
  return clip(b, x, low, high);
}

} // namespace mlir::ref::importer

#include "Import/Builders/Reductions.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Shapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

Integers allAxes(Value x) { return llvm::to_vector(llvm::seq(rankOf(x))); }

Value identityOf(GraphBuilder &b, Binary kind, Type element) {
  Type type = storageType(element);
  bool isMax = kind == Binary::Max;
  if (!isMax && kind != Binary::Min) {
    int value = kind == Binary::Mul || kind == Binary::And;
    return type.isFloat() ? floatConstant(b, type, value)
                          : integerConstant(b, type, value);
  }
  if (type.isFloat())
    return floatConstant(b, type, isMax ? -HUGE_VAL : HUGE_VAL);
  unsigned bits = type.getIntOrFloatBitWidth();
  if (element.isUnsignedInteger() || bits == 1)
    return integerConstant(b, type, isMax ? 0 : -1);
  return integerConstant(b, type,
                         isMax ? llvm::minIntN(bits) : llvm::maxIntN(bits));
}

namespace {

/// The loops of a reduction over a tensor.
struct Reduction {
  Reduction(GraphBuilder &b, Value x, ArrayRef<int64_t> axes)
      : b(b), reduced(axesOf(axes, rankOf(x))),
        resultMap(whole(x).map.dropResults(reduced)), keptShape(b.shapeOf(x)) {
    for (auto [axis, size] : llvm::enumerate(keptShape)) {
      if (reduced[axis])
        size = b.size(1);
      else
        shape.push_back(size);
    }
  }

  /// `step` takes the inputs' elements, then the result so far.
  Value run(Value initial, ArrayRef<Indexed> inputs, BodyFn step) {
    return b.shaped(
        buildGeneric(b, inputs, {filled(b, shape, initial), resultMap}, step),
        shape);
  }

  Value finish(Value result, bool keepDims) {
    return keepDims ? reshape(b, result, keptShape) : result;
  }

  GraphBuilder &b;
  llvm::SmallBitVector reduced;
  AffineMap resultMap;
  Shape shape, keptShape;
};

} // namespace

/// Sums and products of 16-bit floats are rounded once, at the end.
static Value combineAll(Reduction &loops, Binary kind, Value x, Value initial) {
  GraphBuilder &b = loops.b;
  Type element = elementOf(x), storage = storageType(element);
  auto step = [&](ValueRange in) {
    return apply(b, kind, element, in[1],
                 convertElements(b, in[0], initial.getType()));
  };
  if (isKnown(x) && loops.reduced.all()) {
    Values terms = elementsOf(b, x);
    return fromElements(b, {}, element, foldScalars(b, [&] {
                          Value total = initial;
                          for (Value next : terms)
                            total = step({next, total});
                          return convertElements(b, total, storage);
                        }));
  }
  Value result = loops.run(initial, whole(b.storageOf(x)), step);
  if (initial.getType() != storage)
    result =
        mapElements(b, loops.shape, storage, whole(result), [&](ValueRange in) {
          return convertElements(b, in[0], storage);
        });
  return b.retype(b.shaped(result, loops.shape), element);
}

Value reduce(GraphBuilder &b, Binary kind, Value x, ArrayRef<int64_t> axes,
             bool keepDims) {
  Type element = elementOf(x);
  bool isOrdering = kind == Binary::Min || kind == Binary::Max;
  require(element.isIntOrFloat() &&
              (isOrdering || isLogical(kind) == element.isInteger(1)),
          "the op does not take {0}", describe(element));
  if (axes.empty())
    return x;
  if (element.isF16())
    return convert(b, reduce(b, kind, widened(b, x), axes, keepDims), element);
  Reduction loops(b, x, axes);
  Value initial = identityOf(b, kind, computeType(element));
  return loops.finish(combineAll(loops, kind, x, initial), keepDims);
}

Size extreme(GraphBuilder &b, Binary kind, Value integers, int64_t bound) {
  Reduction loops(b, integers, allAxes(integers));
  Value result =
      combineAll(loops, kind, integers,
                 integerConstant(b, storageType(elementOf(integers)), bound));
  if (elementOf(result).isSignlessInteger() && isKnown(result))
    return sizesOf(b, result, "indices")[0];
  return convertElements(b, onlyElementOf(b, result), b.getIndexType());
}

Value argBest(GraphBuilder &b, Binary kind, Value x, int64_t axis,
              bool keepDims, bool takesLast) {
  axis = axisOf(axis, rankOf(x));
  b.check(Predicate::sgt, b.shapeOf(x)[axis], b.size(0),
          "an empty axis has no best element");
  x = b.unrounded.lookup_or(x, x);
  // Two passes, because neither then depends on the order of its steps.
  Value best = reduce(b, kind, x, axis, /*keepDims=*/false);
  Reduction loops(b, x, axis);
  Type i64 = b.getI64Type(), element = elementOf(x);
  Binary prefer = takesLast ? Binary::Max : Binary::Min;
  Value none = identityOf(b, prefer, i64);
  Value result = loops.run(
      none, {whole(b.storageOf(x)), {b.storageOf(best), loops.resultMap}},
      [&](ValueRange in) {
        Value isBest = apply(b, Binary::Equal, element, in[0], in[1]);
        if (element.isFloat())
          isBest = arith::OrIOp::create(
              b, isBest, apply(b, Binary::NotEqual, element, in[0], in[0]));
        Value index = convertElements(b, linalg::IndexOp::create(b, axis), i64);
        return apply(b, prefer, i64, in[2],
                     arith::SelectOp::create(b, isBest, index, none));
      });
  return loops.finish(result, keepDims);
}

} // namespace mlir::ref::importer

#include "Import/Builders/Attention.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Support/Softmax.h"

namespace mlir::ref::importer {

Value splitHeads(GraphBuilder &b, Value x, int64_t heads) {
  requireRank(x, 3, "input");
  require(heads > 0, "it cannot have {0} heads", heads);
  Shape shape = b.shapeOf(x);
  shape.push_back(b.quotient(shape[2], b.size(heads)));
  shape[2] = b.size(heads);
  return moveAxis(b, reshape(b, x, shape), 2, 1);
}

Value mergeHeads(GraphBuilder &b, Value x) {
  Shape shape = b.shapeOf(x);
  return reshape(b, moveAxis(b, x, 1, 2),
                 {shape[0], shape[2], b.product({shape[1], shape[3]})});
}

Value windowMask(GraphBuilder &b, Size queries, Size keys, Value first,
                 int64_t left, int64_t right) {
  constexpr int64_t kFar = int64_t{1} << 48;
  Value ahead = diagonalsOf(b, queries, keys);
  auto within = [&](Binary kind, int64_t distance) {
    return binary(b, kind, ahead,
                  plus(b, first, scalarOfSize(b, b.size(distance))));
  };
  Value mask =
      within(Binary::LessEqual, right < 0 ? kFar : std::min(right, kFar));
  return left < 0 ? mask
                  : binary(b, Binary::And, mask,
                           within(Binary::GreaterEqual, -std::min(left, kFar)));
}

Value lengthMask(GraphBuilder &b, Value lengths, Size keys) {
  requireRank(lengths, 1, "lengths");
  lengths = padRank(b, convert(b, lengths, b.getI64Type()), 4);
  return binary(b, Binary::Less, counting(b, keys), lengths);
}

void AttentionOptions::addBias(GraphBuilder &b, Value more) {
  if (more)
    bias = plus(b, more, bias);
}

void AttentionOptions::hideUnless(GraphBuilder &b, Value mask) {
  if (mask)
    isSeen = isSeen ? binary(b, Binary::And, isSeen, mask) : mask;
}

Attended attend(GraphBuilder &b, Value queries, Value keys, Value values,
                const AttentionOptions &options) {
  for (Value operand : {queries, keys, values})
    requireRank(operand, 4, "queries, keys and values");
  Type element = elementOf(queries);
  require(element.isF32() || element.isF64(), "the op does not take {0}",
          describe(element));
  Shape shape = b.shapeOf(queries);
  Size heads = b.same(b.shapeOf(keys)[1], b.shapeOf(values)[1],
                      "keys have {0} heads, but values {1}");

  // Heads that share keys are more rows of one product, which reads them once.
  Size sharers = b.quotient(shape[1], heads);
  auto multiply = [&](Value lhs, Value rhs, bool transposed) {
    BatchMatmulOptions how;
    how.transposeRhs = transposed;
    lhs = reshape(b, lhs,
                  {shape[0], heads, sharers, shape[2], b.shapeOf(lhs)[3]});
    Value product = matmul(b, lhs, unsqueeze(b, rhs, {2}), how);
    return reshape(b, product,
                   {shape[0], shape[1], shape[2], b.shapeOf(product)[4]});
  };

  Attended all;
  if (options.scale)
    queries = scaled(b, queries, *options.scale);
  else
    queries = binary(
        b, Binary::Mul, queries,
        unary(b, Unary::Rsqrt, convert(b, scalarOfSize(b, shape[3]), element)));
  all.scores = multiply(queries, keys, true);
  all.capped = all.scores;
  if (options.cap > 0)
    all.capped =
        scaled(b, unary(b, Unary::Tanh, scaled(b, all.scores, 1 / options.cap)),
               options.cap);
  all.biased = plus(b, all.capped, options.bias);
  if (options.isSeen)
    all.biased =
        select(b, options.isSeen, all.biased, scalar(b, element, -HUGE_VAL));
  Shape scores = b.shapeOf(all.biased);
  all.weights = all.biased;
  if (options.sinks)
    all.weights = concat(
        b,
        {all.weights, expand(b, padRank(b, options.sinks, 3),
                             {scores[0], scores[1], scores[2], b.size(1)})},
        3);
  all.weights =
      b.shaped(buildSoftmax(b, all.weights, 3, element, HiddenRows::Zeros),
               b.shapeOf(all.weights));
  if (options.sinks)
    all.weights = sliceAlong(b, all.weights, 3, {b.size(0), scores[3]});
  all.result = multiply(all.weights, values, false);
  return all;
}

Value rotate(GraphBuilder &b, Value x, Value cosines, Value sines,
             Pairing pairing) {
  bool interleaved = pairing != Pairing::Halves;
  require(rankOf(x) > 0 && rankOf(cosines) > 0, "it cannot turn a scalar");
  Shape shape = b.shapeOf(x);
  Size pairs = b.shapeOf(cosines).back(), turned = b.add(pairs, pairs);
  b.check(Predicate::sle, turned, shape.back(),
          "it cannot turn {0} elements of a head of {1}");
  int64_t step = interleaved ? 2 : 1;
  Value first = sliceAlong(b, x, -1, {b.size(0), pairs, step});
  Value second =
      sliceAlong(b, x, -1, {interleaved ? b.size(1) : pairs, pairs, step});
  int64_t axis = pairing == Pairing::Neighbours ? -1 : -2;
  Values parts{first, second, cosines, sines};
  for (Value &part : parts)
    part = unsqueeze(b, widened(b, part), axis);
  parts.push_back(counting(b, b.size(2), -axis));
  requireSameElements(ArrayRef(parts).take_front(4));
  Type real = elementOf(parts[0]);
  require(real.isFloat(), "the op does not take {0}", describe(real));
  Value both = mapBroadcast(b, parts, real, [&](ValueRange in) {
    auto turn = [&](Binary kind, Value along, Value across) {
      along = apply(b, Binary::Mul, real, along, in[2]);
      return apply(b, kind, real, along,
                   apply(b, Binary::Mul, real, across, in[3]));
    };
    Value isFirst = apply(b, Binary::Equal, in[4].getType(), in[4],
                          integerConstant(b, in[4].getType(), 0));
    Value ifFirst = turn(Binary::Sub, in[0], in[1]);
    return arith::SelectOp::create(b, isFirst, ifFirst,
                                   turn(Binary::Add, in[1], in[0]));
  });
  Size rest = b.subtract(std::exchange(shape.back(), turned), turned);
  Value result = reshape(b, convert(b, both, elementOf(x)), shape);
  if (isZeroInteger(rest))
    return result;
  return concat(b, {result, sliceAlong(b, x, -1, {turned, rest})}, -1);
}

} // namespace mlir::ref::importer

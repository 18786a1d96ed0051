#include "Import/Builders/TopK.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Builders/Tournament.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

/// Each pick reads a row twice, in vectors. Past this many, a tournament takes
/// less.
constexpr int64_t kMostPicks = 4;
/// A long row is first narrowed to its best runs of this many elements.
constexpr int64_t kRun = 32;

/// Whether the first of two elements comes before the second in the result.
static Value precedes(OpsBuilder &b, Value key, Value place, Value otherKey,
                      Value otherPlace) {
  auto compare = [&](Binary kind, Value x, Value y) {
    return apply(b, kind, x.getType(), x, y);
  };
  Value isEqual = compare(Binary::Equal, key, otherKey);
  Value winsTie = arith::AndIOp::create(
      b, isEqual, compare(Binary::Less, place, otherPlace));
  return arith::OrIOp::create(b, compare(Binary::Greater, key, otherKey),
                              winsTie);
}

/// Takes the best of what follows the last pick, `k` times.
static Value pick(GraphBuilder &b, Value keys, Size k) {
  Type type = elementOf(keys), i32 = b.getI32Type();
  Value places = convert(b, counting(b, b.shapeOf(keys)[1]), i32);
  unsigned bits = type.getIntOrFloatBitWidth();
  Size rows = b.shapeOf(keys)[0];
  auto start = [&](Size columns, Type element, int64_t value) {
    Shape shape{rows, columns};
    return b.shaped(filled(b, shape, integerConstant(b, element, value)),
                    shape);
  };
  Values first{start(b.size(1), type, llvm::maxIntN(bits)),
               start(b.size(1), i32, -1), start(k, i32, 0)};
  return repeat(b, k, first, [&](Size step, Values last) -> Values {
    Value left = mapBroadcast(
        b, {last[0], last[1], keys, places}, type, [&](ValueRange in) {
          Value follows = precedes(b, in[0], in[1], in[2], in[3]);
          return arith::SelectOp::create(
              b, follows, in[2], integerConstant(b, type, llvm::minIntN(bits)));
        });
    Value best = reduce(b, Binary::Max, left, 1, /*keepDims=*/true);
    Value found = mapBroadcast(
        b, {last[0], last[1], keys, places, best}, i32, [&](ValueRange in) {
          Value follows = precedes(b, in[0], in[1], in[2], in[3]);
          Value isBest = arith::AndIOp::create(
              b, follows, apply(b, Binary::Equal, type, in[2], in[4]));
          return arith::SelectOp::create(b, isBest, in[3],
                                         integerConstant(b, i32, INT32_MAX));
        });
    Value place = reduce(b, Binary::Min, found, 1, /*keepDims=*/true);
    return {best, place, insertSlice(b, last[2], place, {b.size(0), step})};
  })[2];
}

/// Takes the first `k` of each row out of a tournament.
static Value rank(GraphBuilder &b, Value keys, Size k) {
  Shape shape = b.shapeOf(keys);
  Size length = std::exchange(shape[1], k);
  Values state = Tournament::nodesFor(b, length, elementOf(keys));
  state.push_back(
      b.shaped(tensor::EmptyOp::create(b, shape, b.getI64Type()), shape));
  return repeat(
             b, shape[0], state,
             [&](Size row, Values all) {
               Tournament queue{b, Values(ArrayRef(all).drop_back()), length};
               queue.start([&](Value place) {
                 return tensor::ExtractOp::create(
                     b, keys, ValueRange{b.valueOf(row), place});
               });
               llvm::copy(queue.nodes, all.begin());
               return repeat(b, k, all, [&](Size step, Values now) {
                 queue.nodes = Values(ArrayRef(now).drop_back());
                 Value place = queue.winner();
                 queue.replace(place);
                 llvm::copy(queue.nodes, now.begin());
                 now.back() = tensor::InsertOp::create(
                     b, convertElements(b, place, b.getI64Type()), now.back(),
                     ValueRange{b.valueOf(row), b.valueOf(step)});
                 return now;
               });
             })
      .back();
}

/// The places of each row's `k` greatest keys.
static Value orderOf(GraphBuilder &b, Value keys, Size k) {
  return getConstantIntValue(k).value_or(INT64_MAX) <= kMostPicks
             ? convert(b, pick(b, keys, k), b.getI64Type())
             : b.shaped(rank(b, keys, k), {b.shapeOf(keys)[0], k});
}

/// The same. The `k` runs with the greatest keys hold all that is wanted.
static Value orderOfLongRows(GraphBuilder &b, Value keys, Size k) {
  Shape shape = b.shapeOf(keys);
  Size run = b.size(kRun), count = b.compute<arith::CeilDivUIOp>(shape[1], run),
       few = b.compute<arith::MinSIOp>(k, count);
  Type type = elementOf(keys);
  keys = padAlong(b, keys, 1, b.size(0),
                  b.subtract(b.product({count, run}), shape[1]),
                  fromElements(b, {}, type, identityOf(b, Binary::Max, type)));
  keys = reshape(b, keys, {shape[0], count, run});
  Value runs =
      orderOf(b, reduce(b, Binary::Max, keys, 2, /*keepDims=*/false), few);
  // In their own order, which decides between equal keys.
  runs = take(b, runs, orderOf(b, unary(b, Unary::Neg, runs), few), 1, 1);
  Value order = orderOf(b, flatten(b, take(b, keys, runs, 1, 1), 1), k);
  Value width = scalarOfSize(b, run);
  runs = take(b, runs, binary(b, Binary::Div, order, width), 1, 1);
  return plus(b, binary(b, Binary::Mul, runs, width),
              binary(b, Binary::Rem, order, width));
}

Values topK(GraphBuilder &b, Value x, Size k, int64_t axis, bool largest) {
  require(elementOf(x).isIntOrFloat() && !elementOf(x).isInteger(1),
          "the op does not take {0}", describe(elementOf(x)));
  x = moveAxis(b, x, axis, -1);
  Shape shape = b.shapeOf(x);
  Size length = std::exchange(shape.back(), k);
  b.checkNotNegative(k);
  b.check(Predicate::sle, k, length, "it cannot take {0} of {1} elements");
  b.check(Predicate::sle, length, b.size(INT32_MAX),
          "an axis of size {0} is above the limit of {1}");

  Type element = elementOf(x), type = keyType(element);
  Value rows = flatten(b, x, -1);
  Value keys = mapBroadcast(b, rows, type, [&](ValueRange in) -> Value {
    Value key = keyOf(b, in[0], element);
    return largest
               ? key
               : arith::XOrIOp::create(b, key, integerConstant(b, type, -1));
  });
  // A `?` is taken to be a few thousand.
  bool isLong = getConstantIntValue(k).value_or(INT64_MAX) <=
                getConstantIntValue(length).value_or(8192) / (4 * kRun);
  Value order = isLong ? orderOfLongRows(b, keys, k) : orderOf(b, keys, k);
  Values results{take(b, rows, order, 1, 1), order};
  for (Value &result : results)
    result = moveAxis(b, reshape(b, result, shape), -1, axis);
  return results;
}

} // namespace mlir::ref::importer

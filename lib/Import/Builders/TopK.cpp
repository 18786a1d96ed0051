#include "Import/Builders/TopK.h"

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Repeat.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::ref::importer {

/// Each pick reads a row twice. Past this many, sorting the row takes less.
constexpr int64_t kMostPicks = 512;

/// Signed integers in the order of the elements, the best being the greatest.
static Value keysOf(GraphBuilder &b, Value x, bool largest) {
  Type element = elementOf(x);
  unsigned bits = std::max(32U, element.getIntOrFloatBitWidth());
  Type type = b.getIntegerType(bits);
  return mapBroadcast(b, x, type, [&](ValueRange in) {
    auto flipped = [&](Value key, int64_t mask) -> Value {
      return arith::XOrIOp::create(b, key, integerConstant(b, type, mask));
    };
    Value key;
    if (element.isFloat()) {
      Type real = computeType(element);
      // Adding 0 makes the two zeros one.
      Value number = convertElements(b, in[0], real);
      number = arith::AddFOp::create(b, number, floatConstant(b, real, 0));
      key = arith::BitcastOp::create(b, type, number);
      Value isNegative =
          apply(b, Binary::Less, type, key, integerConstant(b, type, 0));
      key = arith::SelectOp::create(b, isNegative,
                                    flipped(key, llvm::maxIntN(bits)), key);
      key = arith::SelectOp::create(
          b, apply(b, Binary::NotEqual, real, number, number),
          integerConstant(b, type, llvm::maxIntN(bits)), key);
    } else {
      key = convertElements(b, in[0], type, !element.isUnsignedInteger());
      if (element.isUnsignedInteger())
        key = flipped(key, llvm::minIntN(bits));
    }
    return largest ? key : flipped(key, -1);
  });
}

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
static Value pick(GraphBuilder &b, Value keys, Value places, Size k) {
  Type type = elementOf(keys), i32 = b.getI32Type();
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

/// Each place meets the one whose number differs by `mask`, and the lower one
/// keeps the better element.
static Value exchange(GraphBuilder &b, Value keys, Value order, Size mask) {
  Shape shape = b.shapeOf(order);
  Value bits = b.valueOf(mask), length = b.valueOf(shape[1]);
  Value next =
      mapElements(b, shape, b.getI32Type(), whole(order), [&](ValueRange in) {
        Value row = linalg::IndexOp::create(b, 0),
              own = linalg::IndexOp::create(b, 1);
        auto isBelow = [&](Value x, Value y) {
          return arith::CmpIOp::create(b, Predicate::ult, x, y);
        };
        auto keyAt = [&](Value place) {
          Value column = convertElements(b, place, b.getIndexType());
          return tensor::ExtractOp::create(b, keys, ValueRange{row, column});
        };
        Value partner = arith::XOrIOp::create(b, own, bits);
        partner =
            arith::SelectOp::create(b, isBelow(partner, length), partner, own);
        Value other =
            tensor::ExtractOp::create(b, order, ValueRange{row, partner});
        Value key = keyAt(in[0]);
        Value isBetter = precedes(b, key, in[0], keyAt(other), other);
        Value swaps = arith::XOrIOp::create(b, isBetter, isBelow(own, partner));
        return arith::SelectOp::create(b, swaps, other, in[0]);
      });
  return b.shaped(next, shape);
}

/// A bitonic network, in the form that needs no padding to a power of two.
static Value sort(GraphBuilder &b, Value keys, Value places) {
  Shape shape = b.shapeOf(keys);
  Size one = b.size(1), stages = b.ceilLog2(shape[1]);
  return repeat(
      b, stages, expand(b, places, shape), [&](Size stage, Values order) {
        Size half = b.compute<arith::ShLIOp>(one, stage);
        Value mirrored =
            exchange(b, keys, order[0], b.subtract(b.add(half, half), one));
        return repeat(
            b, stage, mirrored, [&](Size step, Values inner) -> Values {
              return {
                  exchange(b, keys, inner[0],
                           b.compute<arith::ShRUIOp>(half, b.add(step, one)))};
            });
      })[0];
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

  Value rows = flatten(b, x, -1), keys = keysOf(b, rows, largest);
  Value places = convert(b, counting(b, length), b.getI32Type());
  Value order = getConstantIntValue(k).value_or(INT64_MAX) <= kMostPicks
                    ? pick(b, keys, places, k)
                    : sliceAlong(b, sort(b, keys, places), 1, {b.size(0), k});
  Values results{gather(b, rows, order, {/*axis=*/1, /*batchDims=*/1}),
                 convert(b, order, b.getI64Type())};
  for (Value &result : results)
    result = moveAxis(b, reshape(b, result, shape), -1, axis);
  return results;
}

} // namespace mlir::ref::importer

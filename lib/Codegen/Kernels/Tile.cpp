// A register tile. Its vector lanes hold either adjacent columns, or adjacent
// steps along K, which suits a transposed rhs that is read too few times to be
// worth packing.

#include "Codegen/Kernels/PanelReader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

static Value addLanes(OpsBuilder &b, Value x, Value y) {
  if (getElementTypeOrSelf(x).isFloat())
    return arith::AddFOp::create(b, x, y);
  return arith::AddIOp::create(b, x, y);
}

/// Sums each vector into one lane of the result, by halving and pairing.
static Value sumEach(OpsBuilder &b, Values vectors) {
  int64_t lanes = widthOf(vectors[0]);
  vectors.resize(lanes);
  for (int64_t half = lanes / 2; half > 0; half /= 2) {
    for (int64_t i = 0; i < half && vectors[i]; ++i) {
      Value first = vectors[i];
      Value second = vectors[i + half] ? vectors[i + half] : first;
      auto pick = [&](int64_t shift) {
        return vector::ShuffleOp::create(
            b, first, second,
            llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
              return (lane & half ? lanes + lane - half : lane) + shift;
            }));
      };
      Value low = pick(0);
      vectors[i] = addLanes(b, low, pick(half));
    }
  }
  return vectors[0];
}

/// Copies of a short vector, side by side.
static Value repeat(OpsBuilder &b, Value vector, int64_t copies) {
  auto type = cast<VectorType>(vector.getType());
  int64_t width = type.getNumElements(),
          bits = width * type.getElementTypeBitWidth();
  if (bits > 64)
    return vector::ShuffleOp::create(
        b, vector, vector,
        llvm::map_to_vector(llvm::seq(width * copies),
                            [&](int64_t lane) { return lane % width; }));
  // As one word, it is a load that broadcasts.
  Value word = vector::ExtractOp::create(
      b, reinterpret(b, vector, b.getIntegerType(bits)), 0);
  return reinterpret(b, splat(b, word, copies), type.getElementType());
}

/// Adds the lanes in pairs, which leaves half as many vectors.
static Values sumPairs(OpsBuilder &b, ArrayRef<Value> vectors) {
  Values halved;
  for (size_t i = 0; i < vectors.size(); i += 2) {
    auto pick = [&](int64_t parity) {
      return vector::ShuffleOp::create(
          b, vectors[i], vectors[std::min(i + 1, vectors.size() - 1)],
          llvm::map_to_vector(llvm::seq(widthOf(vectors[i])),
                              [&](int64_t lane) { return 2 * lane + parity; }));
    };
    Value even = pick(0);
    halved.push_back(addLanes(b, even, pick(1)));
  }
  return halved;
}

namespace {

class Tile {
public:
  Tile(const ProductKernel &kernel, const Position &batch, const Rows &rows,
       const Panel &panel, ArrayRef<Upcoming> upcoming)
      : kernel(kernel), product(kernel.product), batch(batch), rows(rows),
        panel(panel), upcoming(upcoming), b(kernel.b),
        lhs(*kernel.operand(product.lhs.operand)), rhs(kernel, batch, panel),
        dot(*kernel.schedule.dot), lanes(*kernel.schedule.lanes),
        alongK(*kernel.schedule.lanesAlongK), steps(rhs.steps),
        vectors(rhs.vectors), laneType(product.laneType()) {
    for (const Index &row : rows.indices)
      lhsStarts.push_back(lhs.at(positionOf(row, 0)));
  }

  void emit() {
    Values sums = sumAllOfK();
    for (auto [row, index] : llvm::enumerate(rows.indices)) {
      Values rowSums(ArrayRef(sums).slice(row * vectors, vectors));
      for (int64_t left = kernel.schedule.lanesPerColumn.value_or(1); left > 1;
           left /= 2)
        rowSums = sumPairs(b, rowSums);
      if (alongK)
        finish(index, sumEach(b, rowSums));
      else
        finish(index, rhs.inColumnOrder(rowSums));
    }
  }

private:
  Position positionOf(const Index &row, int64_t column) const {
    Position position = batch;
    position[rows.loop] = row;
    position[product.n] = panel.firstColumn + column;
    return position;
  }

  size_t sumCount() const { return rows.indices.size() * vectors; }

  Values zeroSums(Type type, int64_t copies = 1) {
    return Values(sumCount() * copies, zeros(b, type, lanes));
  }

  Value loadLhs(const Index &at, const Extent &depth) {
    Type type = infoOf(dot).operandType(laneType);
    if (steps == 1)
      return splat(
          b, convertElements(b, lhs.buffer.decode(lhs.buffer.load(at)), type),
          lanes);
    Value bits =
        lhs.buffer.loadPadded(at, lhs.strides[product.k], depth, steps);
    if (!alongK)
      bits = repeat(b, bits, kernel.schedule.columnsPerVector());
    return convertElements(b, lhs.buffer.decode(bits), type);
  }

  /// One instruction's worth of K, for every sum of the tile.
  void step(const Index &group, const Extent &depth,
            MutableArrayRef<Value> sums) {
    Index rhsAt = rhs.at(group);
    Index lhsOffset = group * steps * lhs.strides[product.k];
    Values left(rows.indices.size()), right(vectors);
    auto update = [&](size_t row, int64_t vector) {
      if (!right[vector])
        right[vector] = rhs.load(rhsAt, vector, depth);
      if (!left[row])
        left[row] = loadLhs(lhsStarts[row] + lhsOffset, depth);
      Value &sum = sums[row * vectors + vector];
      sum = multiplyAdd(b, dot, sum, left[row], right[vector]);
      // Or LLVM would regroup integer sums, or move a float sum into the
      // register of an operand that dies here. Both make it spill.
      if (infoOf(dot).addsSeparately)
        keepAlive(b, sum);
      // NEON multiplies by one lane, and would have to broadcast for this.
      if (dot == Dot::Fma && vector + 1 == vectors &&
          lanes * bytesOf(laneType) > 16)
        keepAlive(b, left[row]);
      if (dot == Dot::Fma && row + 1 == left.size() &&
          (row > 0 || product.rhs.elementType() != laneType))
        keepAlive(b, right[vector]);
    };
    // The shorter side stays in registers while the other streams past it.
    for (size_t i : llvm::seq(sumCount())) {
      if (left.size() >= right.size())
        update(i / vectors, static_cast<int64_t>(i % vectors));
      else
        update(i % left.size(), static_cast<int64_t>(i / left.size()));
    }
  }

  MutableArrayRef<Value> splitOf(MutableArrayRef<Value> sums, int64_t turn) {
    return sums.slice(turn % *kernel.schedule.splits * sumCount(), sumCount());
  }

  Values add(ArrayRef<Value> totals, ArrayRef<Value> more) {
    return llvm::map_to_vector(llvm::zip_equal(totals, more), [&](auto pair) {
      auto [total, addend] = pair;
      return addLanes(b, total,
                      convertElements(b, addend, getElementTypeOrSelf(total)));
    });
  }

  /// The share of the upcoming memory that falls to `count` groups.
  void prefetchUpcoming(const Index &group, int64_t count) {
    for (const Upcoming &next : upcoming) {
      int64_t groups = *ceilDiv(kernel.sizeOf(product.k), steps).known();
      int64_t each = llvm::divideCeilSigned(next.elements, groups);
      for (int64_t done = 0; done < each * count;
           done += next.buffer->lineElements())
        next.buffer->prefetch(next.at + group * each + done);
    }
  }

  Values sumGroups(const Interval &groups) {
    int64_t splits = *kernel.schedule.splits, unroll = *kernel.schedule.unroll;
    int64_t streams = kernel.schedule.streams.value_or(1);
    auto straight = [&](const Index &first, int64_t count, Values sums) {
      for (int64_t i : llvm::seq(count))
        step(first + i, {steps}, splitOf(sums, i));
      return sums;
    };
    Index rest = (groups.end - groups.begin) % unroll;
    Index unrolledEnd = groups.end - rest;
    Index streamLength = (unrolledEnd - groups.begin) / streams;
    Values sums = forEach(
        b, {groups.begin, groups.begin + streamLength}, unroll / streams,
        zeroSums(laneType, splits), [&](const Index &first, Values carried) {
          prefetchUpcoming(first * streams, unroll);
          for (int64_t i : llvm::seq(unroll)) {
            Index group = first + streamLength * (i % streams) + i / streams;
            rhs.prefetch(group, i / streams);
            step(group, {steps}, splitOf(carried, i));
          }
          return carried;
        });
    if (std::optional<int64_t> count = rest.known())
      sums = straight(unrolledEnd, *count, sums);
    else
      sums = forEach(b, {unrolledEnd, groups.end}, 1, sums,
                     [&](const Index &group, Values carried) {
                       return straight(group, 1, std::move(carried));
                     });
    Values total(ArrayRef(sums).take_front(sumCount()));
    for (int64_t split : llvm::seq<int64_t>(1, splits))
      total = add(total, splitOf(sums, split));
    return total;
  }

  /// The last group, where K leaves it short.
  Values sumShortGroup(const Index &k, Values sums) {
    Index rest = k % steps;
    if (rest.is(0))
      return sums;
    Extent depth = rest.known() ? Extent{*rest.known()} : Extent{steps, rest};
    return forEach(b, {k / steps, ceilDiv(k, steps)}, 1, std::move(sums),
                   [&](const Index &group, Values carried) {
                     step(group, depth, carried);
                     return carried;
                   });
  }

  Values sumAllOfK() {
    Index k = kernel.sizeOf(product.k), groups = k / steps;
    Type sumType = product.sum.getType();
    if (sumType == laneType)
      return sumShortGroup(k, sumGroups({0, groups}));

    // 32-bit lanes are emptied into 64-bit sums before they can overflow.
    unsigned productBits = product.lhs.elementType().getIntOrFloatBitWidth() +
                           product.rhs.elementType().getIntOrFloatBitWidth();
    int64_t chunk = (int64_t{1} << (32 - productBits)) / infoOf(dot).steps;
    Values totals = forEach(
        b, {0, groups}, chunk, zeroSums(sumType),
        [&](const Index &first, const Values &carried) {
          return add(carried, sumGroups({first, min(first + chunk, groups)}));
        });
    return add(totals, sumShortGroup(k, zeroSums(laneType)));
  }

  /// Runs the epilogue on one row and stores it.
  void finish(const Index &row, ArrayRef<Value> sums) {
    // Two vectors at a time let narrowing use the instructions that pack pairs.
    int64_t together = std::max<int64_t>(1, 16 / lanes);
    for (size_t first = 0; first < sums.size(); first += together) {
      int64_t column = static_cast<int64_t>(first) * lanes;
      Extent extent = panel.columns.slice(column, together * lanes);
      Value some = concatenate(b, sums.drop_front(first).take_front(together));
      finishSums(kernel, positionOf(row, column), extent,
                 lanesOf(b, some, 0, extent.width));
    }
  }

  const ProductKernel &kernel;
  const Product &product;
  const Position &batch;
  const Rows &rows;
  const Panel &panel;
  ArrayRef<Upcoming> upcoming;
  OpsBuilder &b;
  const Operand &lhs;
  PanelReader rhs;
  Dot dot;
  int64_t lanes;
  bool alongK;
  /// How much of K one step takes, and how many vectors a row of sums has.
  int64_t steps, vectors;
  Type laneType;
  SmallVector<Index> lhsStarts;
};

} // namespace

void ref::emitTile(const ProductKernel &kernel, const Position &batch,
                   const Rows &rows, const Panel &panel,
                   ArrayRef<Upcoming> upcoming) {
  Tile(kernel, batch, rows, panel, upcoming).emit();
}

/// Where two NaNs meet, the one that survives depends on LLVM's choice of
/// registers, which differs with the number of threads.
static Value withOneNaN(OpsBuilder &b, Value real) {
  Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, real, real);
  return arith::SelectOp::create(b, isNaN,
                                 floatConstant(b, real.getType(), NAN), real);
}

void ref::finishSums(const ProductKernel &kernel, const Position &first,
                     const Extent &extent, Value sums) {
  const Product &product = kernel.product;
  ProductOp op = product.op;
  Lanes body(kernel, first, product.n, extent);
  body.define(product.sum, sums);
  for (unsigned result : llvm::seq<unsigned>(op.getNumDpsInits())) {
    Value real = op.getBody()->getTerminator()->getOperand(result);
    if (auto narrowing = real.getDefiningOp<arith::TruncFOp>())
      real = narrowing.getIn();
    if (isa<Float32Type, Float64Type>(real.getType()) &&
        real.getParentBlock() == op.getBody())
      body.define(real, withOneNaN(kernel.b, body.vector(real)));
    body.store(result, body.yielded(result));
  }
}

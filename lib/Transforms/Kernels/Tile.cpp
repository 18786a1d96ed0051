// A register tile. Its vector lanes hold either adjacent columns, or adjacent
// steps along K, which suits a transposed rhs that is read too few times to be
// worth packing.

#include "Transforms/Kernels/PanelReader.h"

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

namespace {

class Tile {
public:
  Tile(const Kernel &kernel, const Product &product, const Position &batch,
       const Rows &rows, const Panel &panel)
      : kernel(kernel), product(product), batch(batch), rows(rows),
        panel(panel), b(kernel.b), lhs(*kernel.operand(product.lhs.operand)),
        rhs(kernel, product, batch, panel), dot(*kernel.schedule.dot),
        lanes(*kernel.schedule.lanes), alongK(*kernel.schedule.lanesAlongK),
        steps(rhs.steps), vectors(rhs.vectors), laneType(product.laneType()) {
    for (const Index &row : rows.indices)
      lhsStarts.push_back(lhs.at(positionOf(row, 0)));
  }

  void emit() {
    Values sums = sumAllOfK();
    for (auto [row, index] : llvm::enumerate(rows.indices)) {
      ArrayRef<Value> rowSums = ArrayRef(sums).slice(row * vectors, vectors);
      if (alongK)
        finish(index, sumEach(b, Values(rowSums)));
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
    Type type = operandTypeOf(dot, laneType);
    if (steps == 1)
      return splat(
          b, convertElements(b, lhs.buffer.decode(lhs.buffer.load(at)), type),
          lanes);
    Value bits =
        lhs.buffer.loadPadded(at, lhs.strides[product.k], depth, steps);
    if (!alongK) {
      Value word =
          vector::ExtractOp::create(b, reinterpret(b, bits, b.getI32Type()), 0);
      bits = reinterpret(b, splat(b, word, lanes), lhs.buffer.bitsType());
    }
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
      if (dot == Dot::Pmaddwd || dot == Dot::Mla)
        keepAlive(b, sum);
      if (dot == Dot::Fma && vector + 1 == vectors)
        keepAlive(b, left[row]);
      if (dot == Dot::Fma && row + 1 == left.size() &&
          (row > 0 || !product.rhs.elementType().isF32()))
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
    int64_t chunk = (int64_t{1} << (32 - productBits)) / stepsOf(dot);
    Values totals = forEach(
        b, {0, groups}, chunk, zeroSums(sumType),
        [&](const Index &first, const Values &carried) {
          return add(carried, sumGroups({first, min(first + chunk, groups)}));
        });
    return add(totals, sumShortGroup(k, zeroSums(laneType)));
  }

  /// Runs the epilogue on one row and stores it.
  void finish(const Index &row, ArrayRef<Value> sums) {
    linalg::GenericOp op = product.op;
    // Two vectors at a time let narrowing use the instructions that pack pairs.
    int64_t together = std::max<int64_t>(1, 16 / lanes);
    for (size_t first = 0; first < sums.size(); first += together) {
      int64_t column = static_cast<int64_t>(first) * lanes;
      Extent extent = panel.columns.slice(column, together * lanes);
      Lanes body(kernel, positionOf(row, column), product.n, extent);
      body.define(
          product.sum,
          lanesOf(b,
                  concatenate(b, sums.drop_front(first).take_front(together)),
                  0, extent.width));
      for (unsigned result : llvm::seq<unsigned>(op.getNumDpsInits()))
        body.store(result, body.yielded(result));
    }
  }

  const Kernel &kernel;
  const Product &product;
  const Position &batch;
  const Rows &rows;
  const Panel &panel;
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

void ref::emitTile(const Kernel &kernel, const Product &product,
                   const Position &batch, const Rows &rows,
                   const Panel &panel) {
  Tile(kernel, product, batch, rows, panel).emit();
}

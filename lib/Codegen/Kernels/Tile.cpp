// A register tile. Its vector lanes hold either adjacent columns, or adjacent
// steps along K, which suits a transposed rhs that is read too few times to be
// worth packing.

#include "Codegen/Kernels/BlockSums.h"
#include "Codegen/Kernels/Epilogue.h"
#include "Codegen/Kernels/RowReader.h"

#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ref;

namespace {

class Tile {
public:
  Tile(const ProductKernel &kernel, const Position &batch, const Rows &rows,
       const Panel &panel, ArrayRef<Upcoming> upcoming)
      : kernel(kernel), product(kernel.product), rows(rows), panel(panel),
        upcoming(upcoming), b(kernel.b), rhs(kernel, batch, panel),
        lhs(kernel, rows, rhs.steps), dot(*kernel.schedule.dot),
        lanes(*kernel.schedule.lanes), steps(rhs.steps), vectors(rhs.vectors),
        laneType(product.laneType()), k(kernel.sizeOf(product.k)),
        unroll(*kernel.schedule.unroll) {
    // Less code, and the same order of sums.
    if (rows.areRare && kernel.schedule.streams <= 1 && !product.isDepthwise())
      unroll = std::lcm(*kernel.schedule.splits,
                        kernel.schedule.stepsPerLoad.value_or(1));
  }

  void emit(const Depth &depth) {
    if (depth.blocks.is(1))
      return finishTile(kernel, rows, panel, rhs,
                        ifRead([&] { return sumAllOfK(); }));
    Index perTap = depth.blocks / kernel.taps();
    SmallVector<Index> place =
        delinearize(depth.block, {kernel.taps(), perTap});
    enterTap(place[0]);
    Index length = groupsPerBlock(kernel), first = place[1] * length;
    Interval groups{first, min(first + length, k / steps)};
    Values sums = ifRead([&] {
      return panel.packed || kernel.schedule.streams <= 1
                 ? sumGroups(groups)
                 : sumPartOfStreams(place[1], groups);
    });
    if (steps > 1)
      sums = ifEqual(
          b, place[1] + 1, perTap, [&] { return sumLeftovers(sums); },
          [&] { return sums; });
    auto placeOf = [&](int64_t sum) { return depth.at + sum * lanes; };
    sums = ifEqual(
        b, depth.block, 0, [&] { return sums; },
        [&] {
          return add(
              sums,
              llvm::map_to_vector(llvm::seq(sumCount()), [&](int64_t sum) {
                return depth.waiting->load(placeOf(sum), 1, {lanes});
              }));
        });
    ifEqual(
        b, depth.block + 1, depth.blocks,
        [&] {
          finishTile(kernel, rows, panel, rhs, sums);
          return Values();
        },
        [&] {
          for (int64_t sum : llvm::seq(sumCount()))
            depth.waiting->store(sums[sum], placeOf(sum), 1, {lanes});
          return Values();
        });
  }

private:
  Values ifRead(function_ref<Values()> sum) {
    Values sums;
    return ifEqual(
        b, rows.areRead, 1, [&] { return sums = sum(); },
        [&] {
          return llvm::map_to_vector(sums, [&](Value like) {
            return zeros(b, getElementTypeOrSelf(like), widthOf(like));
          });
        });
  }

  void enterTap(const Index &tap) {
    lhs.enterTap(tap);
    rhs.enterTap(tap);
  }

  Values forEachTap(Values sums, function_ref<Values(Values)> addTap) {
    return forEach(b, {0, kernel.taps()}, 1, std::move(sums),
                   [&](const Index &tap, Values carried) {
                     enterTap(tap);
                     groupsBefore = tap * groupsPerBlock(kernel);
                     return addTap(std::move(carried));
                   });
  }

  Value loadLhs(int64_t row, int64_t vector, const Index &from,
                const Extent &depth) const {
    if (!product.isDepthwise())
      return lhs.load(row, from, depth);
    return lhs.loadColumns(row, from, panel.firstColumn + vector * lanes,
                           panel.columns.slice(vector * lanes, lanes));
  }

  int64_t sumCount() const { return lhs.operands * vectors; }

  Values zeroSums(Type type, int64_t copies = 1) {
    return Values(sumCount() * copies, zeros(b, type, lanes));
  }

  /// One instruction's worth of K, for every sum of the tile.
  void step(function_ref<Value(int64_t, int64_t)> lhsAt, const Index &rhsAt,
            const Extent &depth, MutableArrayRef<Value> sums) {
    multiplyAll(kernel, lhs.operands, sums, lhsAt,
                [&](int64_t vector, MutableArrayRef<Value> operands) {
                  rhs.load(rhsAt, depth, vector, operands);
                });
  }

  void step(const Index &from, const Index &rhsAt, const Extent &depth,
            MutableArrayRef<Value> sums) {
    step([&](int64_t row,
             int64_t vector) { return loadLhs(row, vector, from, depth); },
         rhsAt, depth, sums);
  }

  void step(const Index &group, const Extent &depth,
            MutableArrayRef<Value> sums) {
    step(group * steps, rhs.at(group), depth, sums);
  }

  /// That group and the next, which are added in 16 bits. It goes row by row,
  /// so that few such sums take registers.
  void stepPair(const Index &group, MutableArrayRef<Value> sums) {
    std::array<Values, 2> loaded{Values(vectors), Values(vectors)};
    Value none = zeros(b, b.getI16Type(), 2 * lanes),
          ones = integerConstant(b, none.getType(), 1);
    for (int64_t row : llvm::seq(lhs.operands)) {
      Values halves(vectors, none);
      for (int64_t i : {0, 1})
        multiplyAll(
            kernel, 1, halves,
            [&](int64_t, int64_t) {
              return lhs.load(row, (group + i) * steps, {steps});
            },
            [&](int64_t vector, MutableArrayRef<Value> operands) {
              if (row == 0)
                rhs.load(rhs.at(group + i), {steps}, vector, loaded[i]);
              operands[vector] = loaded[i][vector];
            });
      for (auto [sum, half] : llvm::zip(sums.slice(row * vectors), halves)) {
        sum = multiplyAdd(b, Dot::Pmaddwd, sum, half, ones);
        keepAlive(b, sum);
      }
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
      int64_t groups =
          *(groupsPerBlock(kernel) * (kernel.waits() ? 1 : kernel.taps()))
               .known();
      int64_t each = llvm::divideCeilSigned(next.elements, groups);
      for (int64_t done = 0; done < each * count;
           done += next.buffer->lineElements())
        next.buffer->prefetch(next.at + group * each + done);
    }
  }

  /// One turn of the K loop.
  void turn(const Index &first, const Index &streamLength,
            MutableArrayRef<Value> sums) {
    int64_t streams = kernel.schedule.streams.value_or(1);
    int64_t perLoad = kernel.schedule.stepsPerLoad.value_or(1);
    // A pair must start at an even group.
    bool pairs = kernel.schedule.pairedGroups == true &&
                 unroll % (2 * streams) == 0 &&
                 (!kernel.waits() || (groupsPerBlock(kernel) % 2).is(0));
    Values held(lhs.operands);
    for (int64_t i : llvm::seq(unroll)) {
      Index stream = first + streamLength * (i % streams);
      Index from = (stream + i / streams) * steps;
      rhs.prefetch(stream, i / streams);
      auto lhsAt = [&](int64_t row, int64_t vector) {
        if (perLoad == 1)
          return loadLhs(row, vector, from, {steps});
        if (i % perLoad == 0)
          held[row] = lhs.loadSeveral(row, from);
        return lhs.pick(held[row], i % perLoad);
      };
      if (!pairs)
        step(lhsAt, rhs.at(stream + i / streams), {steps}, splitOf(sums, i));
      else if (i / streams % 2 == 0)
        stepPair(stream + i / streams, splitOf(sums, i));
    }
  }

  /// Adds to sums that are there once for each split. `firsts` are the groups
  /// of the first stream.
  Values addTurns(const Interval &firsts, const Index &streamLength,
                  Values sums) {
    int64_t streams = kernel.schedule.streams.value_or(1);
    return forEach(b, firsts, unroll / streams, std::move(sums),
                   [&](const Index &first, Values carried) {
                     prefetchUpcoming(groupsBefore +
                                          (first - firsts.begin) * streams,
                                      unroll);
                     turn(first, streamLength, carried);
                     return carried;
                   });
  }

  Values addSingly(const Interval &groups, Values sums) {
    return forEach(b, groups, 1, std::move(sums),
                   [&](const Index &group, Values carried) {
                     step(group, {steps}, splitOf(carried, 0));
                     return carried;
                   });
  }

  Values addGroups(const Interval &groups, Values sums) {
    Index rest = (groups.end - groups.begin) % unroll;
    Index unrolledEnd = groups.end - rest;
    Index streamLength =
        (unrolledEnd - groups.begin) / kernel.schedule.streams.value_or(1);
    sums = addTurns({groups.begin, groups.begin + streamLength}, streamLength,
                    std::move(sums));
    if (!rest.known())
      return addSingly({unrolledEnd, groups.end}, std::move(sums));
    for (int64_t i : llvm::seq(*rest.known()))
      step(unrolledEnd + i, {steps}, splitOf(sums, i));
    return sums;
  }

  /// Streams that run through all of K, of which each block takes a piece. The
  /// groups that fill no turn stay with the block that they lie in.
  Values sumPartOfStreams(const Index &block, const Interval &groups) {
    int64_t perTurn = unroll / *kernel.schedule.streams;
    Index turns = k / steps / unroll, length = turns * perTurn;
    Index piece = ceilDiv(groupsPerBlock(kernel), unroll) * perTurn;
    Values sums = addTurns({block * piece, min((block + 1) * piece, length)},
                           length, zeroSplits());
    return joinSplits(addSingly({max(groups.begin, turns * unroll), groups.end},
                                std::move(sums)));
  }

  Values zeroSplits() { return zeroSums(laneType, *kernel.schedule.splits); }

  Values joinSplits(const Values &sums) {
    Values total(ArrayRef(sums).take_front(sumCount()));
    for (int64_t split : llvm::seq<int64_t>(1, *kernel.schedule.splits))
      total = add(total, splitOf(sums, split));
    return total;
  }

  Values sumGroups(const Interval &groups) {
    return joinSplits(addGroups(groups, zeroSplits()));
  }

  void addSpares(int64_t vector, MutableArrayRef<Value> sums) {
    auto sumAt = [&](int64_t row) -> Value & {
      return sums[row * vectors + vector];
    };
    Values column = rhs.forEachSpare(
        vector,
        llvm::map_to_vector(llvm::seq(lhs.operands),
                            [&](int64_t row) { return sumAt(row); }),
        [&](const Index &at, const Index &from, Values carried) {
          Values loaded(vectors);
          rhs.load(at, {steps}, vector, loaded);
          multiplyAll(
              kernel, lhs.operands, carried,
              [&](int64_t row, int64_t) {
                return lhs.load(row, from, {steps});
              },
              [&](int64_t, MutableArrayRef<Value> only) {
                only[0] = loaded[vector];
              });
          return carried;
        });
    for (int64_t row : llvm::seq(lhs.operands))
      sumAt(row) = column[row];
  }

  /// The spare groups, and the last one if K leaves it short.
  Values sumLeftovers(Values sums) {
    for (int64_t vector : llvm::seq(vectors))
      addSpares(vector, sums);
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

  /// A tile that keeps totals on the stack would else wait behind its stores.
  void prefetchEpilogue() {
    for (OpOperand &use : product.op->getOpOperands()) {
      const Operand *operand = kernel.operand(&use);
      if (!operand || !operand->strides[product.n].is(1) ||
          operand->strides[rows.loop].is(0))
        continue;
      for (Position position : rows.positions) {
        position[product.n] = panel.firstColumn;
        for (int64_t done = 0; done < panel.columns.width;
             done += operand->buffer.lineElements())
          operand->buffer.prefetch(operand->at(position) + done);
      }
    }
  }

  Values sumAllOfK() {
    if (product.blockSize() != 0 && kernel.scratch)
      prefetchEpilogue();
    if (product.blockSize() != 0)
      return sumBlocks(kernel, rows, panel);
    Index groups = k / steps;
    Type sumType = product.sum.getType();
    if (sumType == laneType)
      return joinSplits(forEachTap(zeroSplits(), [&](Values sums) {
        sums = addGroups({0, groups}, std::move(sums));
        llvm::copy(sumLeftovers(Values(ArrayRef<Value>(splitOf(sums, 0)))),
                   sums.begin());
        return sums;
      }));

    // 32-bit lanes are emptied into 64-bit sums before they can overflow.
    unsigned productBits = product.lhs.elementType().getIntOrFloatBitWidth() +
                           product.rhs.elementType().getIntOrFloatBitWidth();
    int64_t chunk = (int64_t{1} << (32 - productBits)) /
                    (infoOf(dot).steps * infoOf(dot).rows);
    return forEachTap(zeroSums(sumType), [&](Values totals) {
      totals = forEach(
          b, {0, groups}, chunk, std::move(totals),
          [&](const Index &first, const Values &carried) {
            return add(carried, sumGroups({first, min(first + chunk, groups)}));
          });
      return add(totals, sumLeftovers(zeroSums(laneType)));
    });
  }

  const ProductKernel &kernel;
  const Product &product;
  const Rows &rows;
  const Panel &panel;
  ArrayRef<Upcoming> upcoming;
  OpsBuilder &b;
  PanelReader rhs;
  RowReader lhs;
  Dot dot;
  int64_t lanes;
  /// How much of K one step takes, and how many vectors a row of sums has.
  int64_t steps, vectors;
  Type laneType;
  Index k;
  int64_t unroll;
  /// How many groups the earlier taps have.
  Index groupsBefore;
};

} // namespace

void ref::emitTile(const ProductKernel &kernel, const Position &batch,
                   const Rows &rows, const Panel &panel, const Depth &depth,
                   ArrayRef<Upcoming> upcoming) {
  Tile(kernel, batch, rows, panel, upcoming).emit(depth);
}

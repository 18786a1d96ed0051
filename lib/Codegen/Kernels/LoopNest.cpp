// Vector loops for any linalg op that is not a product: elementwise ops,
// copies, gathers and reductions.

#include "Codegen/Kernels/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::ref;

/// Masked accesses of bytes cost a branch for each lane on most CPUs.
constexpr int64_t kMaxMaskedLanes = 8;
/// Each lane of a transposed result is a store of its own.
constexpr int64_t kMaxTransposedLanes = 16;
/// A float sum drifts with the number of terms that it adds in a row, and at
/// 2^24 stops growing. So runs of this many are summed apart.
constexpr int64_t kLongestRun = 256;

namespace {

class LoopNest {
public:
  explicit LoopNest(const Kernel &kernel)
      : kernel(kernel), b(kernel.b), op(kernel.op),
        schedule(LoopSchedule::of(op)), lanes(*schedule.lanes),
        position(op.getNumLoops()), speltOut(speltOutLoops(op)) {
    SmallVector<LoopGroup> groups = groupLoops(op, op.getNumLoops());
    std::optional<size_t> chosen = chooseVectorGroup(op, groups);
    for (auto [index, group] : llvm::enumerate(groups)) {
      if (llvm::is_contained(speltOut, group.back()))
        continue;
      Loop loop{group.back(), kernel.sizeOf(group)};
      bool isParallel = op.getIteratorTypesArray()[loop.index] ==
                        utils::IteratorType::parallel;
      if (index == chosen)
        (isParallel ? vectorParallel : vectorReduction) = loop;
      else
        (isParallel ? parallel : reductions).push_back(loop);
    }
    followInputs();
    shareLargestLoop();
  }

  void emit() {
    forEach(b, unshared.of(1), 1, [&](const Index &) { emitLoops(0); });
    // Other threads see such stores in no order until a fence.
    if (bypassedOutput())
      LLVM::FenceOp::create(b, LLVM::AtomicOrdering::seq_cst);
  }

private:
  struct Loop {
    unsigned index = 0;
    Index size;
    Share share = {};
  };

  /// Where an op transposes, the lanes run along its inputs, and the results
  /// are turned in registers.
  void followInputs() {
    auto runsAlong = [&](OpOperand &use, const Loop &loop) {
      const Operand *operand = kernel.operand(&use);
      return operand && operand->strides[loop.index].is(1);
    };
    if (!vectorParallel || op.getNumReductionLoops() > 0 ||
        op.hasIndexSemantics() || op.getNumDpsInits() != 1 ||
        lanes > kMaxTransposedLanes ||
        !runsAlong(*op.getDpsInitOperand(0), *vectorParallel) ||
        bypassedOutput())
      return;
    for (Loop &loop : llvm::reverse(parallel)) {
      auto moving = llvm::filter_to_vector(
          op.getDpsInputOperands(), [&](OpOperand *input) {
            return op.getMatchingIndexingMap(input).isFunctionOfDim(loop.index);
          });
      auto isAlong = [&](OpOperand *input) { return runsAlong(*input, loop); };
      auto isAcross = [&](OpOperand *input) {
        return op.getMatchingIndexingMap(input).isFunctionOfDim(
            vectorParallel->index);
      };
      if (loop.size.known().value_or(lanes) < lanes ||
          !llvm::all_of(moving, isAlong) ||
          (llvm::none_of(moving, isAcross) &&
           vectorParallel->size.known().value_or(INT64_MAX) > kTransposedRows))
        continue;
      across = std::exchange(vectorParallel, loop);
      parallel.erase(&loop);
      return;
    }
  }

  void emitTransposed(unsigned loop, const Extent &extent) {
    const Operand &output = *kernel.operand(op.getDpsInitOperand(0));
    auto emitRows = [&](const Interval &range, int64_t count) {
      forEach(b, range, count, [&](const Index &first) {
        Values rows;
        for (int64_t row : llvm::seq(count)) {
          position[across->index] = first + row;
          rows.push_back(output.buffer.encode(
              Lanes(kernel, position, loop, extent).yielded(0)));
        }
        position[across->index] = first;
        output.buffer.storeTransposed(std::move(rows), output.at(position),
                                      output.strides[loop], extent);
      });
    };
    Index rest = across->size % kTransposedRows, whole = across->size - rest;
    if (!whole.is(0))
      emitRows({0, whole}, kTransposedRows);
    if (!rest.is(0))
      emitRows({whole, across->size}, rest.known().value_or(1));
  }

  void emitLoops(size_t depth) {
    if (depth < parallel.size()) {
      const Loop &loop = parallel[depth];
      return forEach(b, loop.share.of(loop.size), 1, [&](const Index &index) {
        position[loop.index] = index;
        emitLoops(depth + 1);
      });
    }
    if (!vectorParallel)
      return emitResults({}, {});
    if (const Operand *output = bypassedOutput())
      return emitPastCache(*vectorParallel, *output);
    forEachSegment(*vectorParallel, [&](const Interval &range, auto extentAt) {
      forEach(b, range, extentAt(std::nullopt).width, [&](const Index &index) {
        position[vectorParallel->index] = index;
        if (across)
          return emitTransposed(vectorParallel->index, extentAt(index));
        emitResults(vectorParallel->index, extentAt(index));
      });
    });
  }

  /// The one result, if its stores are to bypass the cache and can.
  const Operand *bypassedOutput() {
    if (schedule.bypassCache != true || !vectorParallel || !speltOut.empty() ||
        op.getNumReductionLoops() > 0 || op.getNumDpsInits() != 1)
      return nullptr;
    const Operand *output = kernel.operand(op.getDpsInitOperand(0));
    return output && output->strides[vectorParallel->index].is(1) &&
                   !output->buffer.bitsType().isIndex()
               ? output
               : nullptr;
  }

  /// Whole vectors from the first cache line on, and single lanes at each end.
  void emitPastCache(const Loop &loop, const Operand &output) {
    Interval range = loop.share.of(loop.size);
    position[loop.index] = range.begin;
    Index begin =
        min(range.begin + output.buffer.elementsToLine(output.at(position)),
            range.end);
    Index end = range.end - (range.end - begin) % lanes;
    forEach(b, {begin, end}, lanes, [&](const Index &index) {
      position[loop.index] = index;
      Value result = Lanes(kernel, position, loop.index, {lanes}).yielded(0);
      output.buffer.storePastCache(output.buffer.encode(result),
                                   output.at(position));
    });
    for (const Interval &edge :
         {Interval{range.begin, begin}, Interval{end, range.end}})
      forEach(b, edge, 1, [&](const Index &index) {
        position[loop.index] = index;
        emitResults(loop.index, {1});
      });
  }

  /// Threads never share a reduction, so the bits do not depend on them.
  void shareLargestLoop() {
    Share *best = &unshared;
    int64_t most = 1;
    auto consider = [&](Loop &loop, int64_t step) {
      // Past a few steps for each thread, an outer loop is as good as any.
      int64_t enough = 8 * schedule.threads.value_or(1);
      int64_t steps =
          std::min(ceilDiv(loop.size, step).known().value_or(enough), enough);
      if (steps > most)
        std::tie(best, most) = std::pair(&loop.share, steps);
    };
    for (Loop &loop : parallel)
      consider(loop, 1);
    if (vectorParallel)
      consider(*vectorParallel, lanes);
    *best = kernel.share;
  }

  /// The extent at an index, or with none the widest.
  using ExtentFn = function_ref<Extent(std::optional<Index>)>;

  /// Visits the whole vectors of a loop, and then its edge: one narrower vector
  /// if the size is static, else masked ones.
  void forEachSegment(const Loop &loop,
                      function_ref<void(const Interval &, ExtentFn)> visit) {
    Interval vectors = loop.share.of(ceilDiv(loop.size, lanes));
    Index begin = vectors.begin * lanes, wholeEnd = loop.size / lanes * lanes;
    Index end = loop.share.parts.is(1) ? loop.size
                                       : min(vectors.end * lanes, loop.size);
    if (!wholeEnd.is(0))
      visit({begin, min(end, wholeEnd)},
            [&](std::optional<Index>) { return Extent{lanes}; });

    Interval edge{max(begin, wholeEnd), end};
    std::optional<int64_t> rest = (loop.size % lanes).known();
    if (rest == 0)
      return;
    visit(edge, [&](std::optional<Index> index) {
      Extent extent{rest.value_or(std::min(lanes, kMaxMaskedLanes))};
      if (index && !rest)
        extent.count = min(end - *index, extent.width);
      return extent;
    });
  }

  void emitResults(std::optional<unsigned> loop, const Extent &extent) {
    Lanes results(kernel, position, loop, extent);
    SmallVector<Index> counts = llvm::map_to_vector(
        speltOut, [&](unsigned each) { return kernel.sizeOf(each); });
    for (int64_t step : llvm::seq(staticSizeOf(op, speltOut))) {
      for (auto [each, index] : llvm::zip(speltOut, delinearize(step, counts)))
        results.moveTo(each, index);
      Values values;
      if (reductions.empty() && !vectorReduction) {
        for (unsigned result : llvm::seq<unsigned>(op.getNumDpsInits()))
          values.push_back(results.yielded(result));
      } else {
        for (Value initial : op.getRegionOutputArgs())
          values.push_back(results.vector(initial));
        values = reduce(0, values, loop, extent);
      }
      for (auto [result, value] : llvm::enumerate(values))
        results.store(result, value);
    }
  }

  /// A loop that carries the bits of its state, for the reason that Buffer
  /// gives. LLVM would carry a width that is no power of two lane by lane.
  Values carry(const Interval &range, int64_t step, const Values &state,
               function_ref<Values(const Index &, Values)> body) {
    auto toBits = [&](const Values &values) {
      return llvm::map_to_vector(values, [&](Value value) {
        value =
            reinterpret(b, value, withoutHalves(getElementTypeOrSelf(value)));
        return lanesOf(
            b, value, 0,
            static_cast<int64_t>(llvm::PowerOf2Ceil(widthOf(value))));
      });
    };
    auto fromBits = [&](Values values) {
      for (auto [value, original] : llvm::zip_equal(values, state))
        value = reinterpret(b, lanesOf(b, value, 0, widthOf(original)),
                            getElementTypeOrSelf(original));
      return values;
    };
    return fromBits(forEach(
        b, range, step, toBits(state), [&](const Index &index, Values bits) {
          return toBits(body(index, fromBits(std::move(bits))));
        }));
  }

  bool isFloatSum(size_t result) {
    return isa_and_present<arith::AddFOp>(
        combinerOf(op, op.getDpsInitsMutable()[result]));
  }

  /// Whether so many steps, or a number that is not known, could drift.
  bool isLong(const Index &steps) {
    return steps.known().value_or(INT64_MAX) > kLongestRun &&
           llvm::any_of(llvm::seq<size_t>(op.getNumDpsInits()),
                        [&](size_t result) { return isFloatSum(result); });
  }

  /// Runs `steps` with each float sum starting afresh, and then adds those.
  Values apart(const Values &totals, function_ref<Values(Values)> steps) {
    Values parts = totals;
    for (auto [result, part] : llvm::enumerate(parts))
      if (isFloatSum(result))
        part = splat(b, floatConstant(b, getElementTypeOrSelf(part), -0.0),
                     widthOf(part));
    parts = steps(parts);
    for (auto [result, part] : llvm::enumerate(parts))
      if (isFloatSum(result))
        part = arith::AddFOp::create(b, totals[result], part);
    return parts;
  }

  Values carryInRuns(const Interval &range, int64_t step, const Values &state,
                     function_ref<Values(const Index &, Values)> body) {
    if (!isLong((range.end - range.begin) / step))
      return carry(range, step, state, body);
    int64_t run = step * kLongestRun;
    return carry(range, run, state,
                 [&](const Index &first, const Values &totals) {
                   return apart(totals, [&](const Values &parts) {
                     return carry({first, min(first + run, range.end)}, step,
                                  parts, body);
                   });
                 });
  }

  Values reduce(size_t depth, Values state, std::optional<unsigned> loop,
                const Extent &extent) {
    if (depth == reductions.size())
      return vectorReduction ? Values{reduceAlongLanes(state[0])}
                             : step(state, loop, extent);
    Index steps = 1;
    for (const Loop &inner : llvm::drop_begin(reductions, depth))
      steps = min(steps * inner.size.known().value_or(kLongestRun + 1),
                  kLongestRun + 1);
    return carryInRuns({0, reductions[depth].size}, 1, state,
                       [&](const Index &index, const Values &carried) {
                         position[reductions[depth].index] = index;
                         auto inner = [&](Values start) {
                           return reduce(depth + 1, std::move(start), loop,
                                         extent);
                         };
                         return depth + 1 < reductions.size() && isLong(steps)
                                    ? apart(carried, inner)
                                    : inner(carried);
                       });
  }

  Values step(const Values &state, std::optional<unsigned> loop,
              const Extent &extent) {
    Lanes body(kernel, position, loop, extent);
    for (auto [argument, value] : llvm::zip(op.getRegionOutputArgs(), state))
      body.define(argument, value);
    return llvm::map_to_vector(
        llvm::seq<unsigned>(state.size()),
        [&](unsigned result) { return body.yielded(result); });
  }

  /// The comparison by which a term replaces the largest or the least so far,
  /// if that is never NaN. It is one instruction, where maxnumf is three.
  std::optional<arith::CmpFPredicate> replacingOrder(Operation *combiner) {
    Value initial = kernel.initialValue(op.getDpsInitOperand(0));
    FloatAttr number;
    if (!isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner) || !initial ||
        !matchPattern(initial, m_Constant(&number)) ||
        number.getValue().isNaN())
      return std::nullopt;
    return isa<arith::MaxNumFOp>(combiner) ? arith::CmpFPredicate::OGT
                                           : arith::CmpFPredicate::OLT;
  }

  Value reduceAlongLanes(Value total) {
    Operation *combiner = reorderableCombiner(op);
    std::optional<arith::CmpFPredicate> order = replacingOrder(combiner);
    Value neutral =
        order
            ? kernel.initialValue(op.getDpsInitOperand(0))
            : arith::ConstantOp::create(b, *arith::getNeutralElement(combiner));
    Value term = combiner->getOperand(
        combiner->getOperand(0) == op.getRegionOutputArgs()[0] ? 1 : 0);
    auto combine = [&](Value sofar, Value next) -> Value {
      if (!order)
        return cloneOn(b, combiner, {sofar, next})->getResult(0);
      return arith::SelectOp::create(
          b, arith::CmpFOp::create(b, *order, next, sofar), next, sofar);
    };
    forEachSegment(*vectorReduction, [&](const Interval &range, auto extentAt) {
      int64_t width = extentAt(std::nullopt).width;
      Value partial = carryInRuns(
          range, width, {splat(b, neutral, width)},
          [&](const Index &index, const Values &before) -> Values {
            position[vectorReduction->index] = index;
            Extent extent = extentAt(index);
            Lanes body(kernel, position, vectorReduction->index, extent);
            Value after = combine(before[0], body.vector(term));
            if (!extent.count)
              return {after};
            return {arith::SelectOp::create(b, laneMask(b, extent), after,
                                            before[0])};
          })[0];
      for (auto half = static_cast<int64_t>(llvm::PowerOf2Ceil(width) / 2);
           half > 0; half /= 2) {
        Value low = lanesOf(b, partial, 0, half);
        partial = combine(low, lanesOf(b, partial, half, half, neutral));
      }
      total = combine(total, partial);
    });
    return total;
  }

  const Kernel &kernel;
  OpsBuilder &b;
  linalg::LinalgOp op;
  LoopSchedule schedule;
  int64_t lanes;
  Position position;
  SmallVector<unsigned> speltOut;
  SmallVector<Loop> parallel, reductions;
  std::optional<Loop> vectorParallel, vectorReduction;
  /// The loop that the result runs along, if the lanes do not.
  std::optional<Loop> across;
  /// Where no loop can be shared, one part does it all.
  Share unshared;
};

} // namespace

void ref::emitLoopNest(const Kernel &kernel) { LoopNest(kernel).emit(); }

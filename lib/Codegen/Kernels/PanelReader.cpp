#include "Codegen/Kernels/PanelReader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::ref {

/// The lanes of 32 bits within which every SIMD unit shuffles cheaply.
constexpr int64_t kCheapLanes = 4;

/// How many vectors are made from one load of each step of a group.
static int64_t zippedVectors(const ProductSchedule &schedule) {
  return *schedule.pack || *schedule.lanesAlongK ? 1
                                                 : infoOf(*schedule.dot).steps;
}

static int64_t vectorsOf(const ProductSchedule &schedule, int64_t columns) {
  if (*schedule.lanesAlongK)
    return columns;
  int64_t together = zippedVectors(schedule);
  return together * llvm::divideCeilSigned(
                        columns, together * schedule.columnsPerVector());
}

PanelReader::PanelReader(const ProductKernel &kernel, const Position &batch,
                         const Panel &panel)
    : steps(stepsPerGroup(kernel.schedule)),
      vectors(vectorsOf(kernel.schedule, panel.columns.width)), kernel(kernel),
      product(kernel.product), batch(batch), panel(panel), b(kernel.b),
      layout(layoutOf(kernel)), rhs(*kernel.operand(product.rhs.operand)),
      buffer(panel.packed ? *panel.packed : rhs.buffer),
      lanes(*kernel.schedule.lanes), alongK(*kernel.schedule.lanesAlongK),
      firstTap(panel.packed ? panel.offset : rhs.at(positionOf(0))),
      start(firstTap) {
  if (product.rhs.zero)
    for (int64_t vector : llvm::seq(vectors))
      zeroPoints.push_back(loadZeroPoints(vector));

  bool isPlain = !panel.packed && steps == 1 && !panel.columns.count &&
                 rhs.strides[product.n].is(1);
  if (kernel.schedule.dot == Dot::Fma && product.rhs.elementType().isBF16() &&
      !product.isDepthwise() && (panel.packed || isPlain))
    pairedVectors =
        (panel.packed ? vectors : panel.columns.width / lanes) / 2 * 2;
  // A short vector would take several loads.
  if (isPlain && !product.rhs.zero &&
      kernel.sizeOf(product.n).known().value_or(0) >= lanes)
    overlap = vectors * lanes - panel.columns.width;
}

Position PanelReader::positionOf(int64_t column) const {
  Position position = batch;
  position[product.n] = panel.firstColumn + column;
  return position;
}

Index PanelReader::at(const Index &group) const {
  return start + (panel.packed ? layout.offsetOf(group)
                               : group * (rhs.strides[product.k] * steps));
}

void PanelReader::enterTap(const Index &tap) {
  start = firstTap + (panel.packed ? tap * layout.tapSize()
                                   : kernel.offsetOfTap(rhs, tap));
}

Value PanelReader::loadZeroPoints(int64_t vector) const {
  ProductOp op = product.op;
  Lanes body(kernel, positionOf(alongK ? 0 : vector * lanes), product.n,
             alongK ? panel.columns
                    : panel.columns.slice(vector * lanes, lanes));
  Value zero = body.vector(op.getMatchingBlockArgument(product.rhs.zero));
  return alongK ? splat(b, vector::ExtractOp::create(b, zero, vector), lanes)
                : lanesOf(b, zero, 0, lanes);
}

Value PanelReader::loadBits(const Index &at, int64_t vector,
                            const Extent &depth) const {
  const Index &columnStride = rhs.strides[product.n];
  if (int64_t width = kernel.schedule.columnsPerVector() * steps; panel.packed)
    return buffer.load(at + vector * width, 1, {width});
  if (overlap > 0 && vector + 1 == vectors)
    return buffer.load(at + (vector * lanes - overlap), 1, {lanes});
  if (!alongK)
    return buffer.loadPadded(at + columnStride * (vector * lanes), columnStride,
                             panel.columns.slice(vector * lanes, lanes), lanes);
  // Columns past the edge repeat the last one.
  Index column = vector;
  if (panel.columns.count)
    column = min(column, *panel.columns.count - 1);
  return buffer.loadPadded(at + columnStride * panel.spacing * column,
                           rhs.strides[product.k], depth, steps);
}

/// Two bf16 share a word, and each is one instruction away from an f32.
Value PanelReader::loadHalfOfPair(const Index &at, int64_t vector) const {
  Value words =
      reinterpret(b, buffer.load(at + vector / 2 * 2 * lanes, 1, {2 * lanes}),
                  b.getI32Type());
  bool isOdd = vector % 2 != 0;
  Value operand = integerConstant(b, words.getType(), isOdd ? -0x10000 : 16);
  return reinterpret(b,
                     isOdd ? Value(arith::AndIOp::create(b, words, operand))
                           : arith::ShLIOp::create(b, words, operand),
                     b.getF32Type());
}

Value PanelReader::widen(Value bits, int64_t vector) const {
  Value weights = convertElements(
      b, rhs.buffer.decode(bits),
      infoOf(*kernel.schedule.dot).operandType(product.laneType()),
      product.rhs.isSigned);
  if (zeroPoints.empty())
    return weights;
  return arith::SubFOp::create(b, weights, zeroPoints[vector]);
}

/// Steps past the end of K repeat the last one, which meets zeros in the lhs.
Values PanelReader::loadZipped(const Index &at, int64_t first,
                               const Extent &depth) const {
  const Index &columnStride = rhs.strides[product.n];
  Index last = depth.count.value_or(depth.width) - 1;
  Values rows = llvm::map_to_vector(llvm::seq(steps), [&](int64_t step) {
    Index row = at + min(step, last) * rhs.strides[product.k];
    return widen(
        buffer.loadPadded(row + columnStride * (first * lanes), columnStride,
                          panel.columns.slice(first * lanes, steps * lanes),
                          steps * lanes),
        first);
  });
  return zipRows(b, rows, kCheapLanes * steps);
}

void PanelReader::load(const Index &at, const Extent &depth, int64_t vector,
                       MutableArrayRef<Value> operands) const {
  if (int64_t first = vector / steps * steps;
      zippedVectors(kernel.schedule) > 1)
    llvm::copy(loadZipped(at, first, depth), &operands[first]);
  else if (vector < pairedVectors)
    operands[vector] = loadHalfOfPair(at, vector);
  else
    operands[vector] = widen(loadBits(at, vector, depth), vector);
}

Values PanelReader::forEachSpare(
    int64_t vector, Values state,
    function_ref<Values(const Index &, const Index &, Values)> visit) const {
  if (layout.spares == 0)
    return state;
  auto listed = [&](const Index &entry) {
    constexpr int64_t kBytes = sizeof(int32_t);
    Value bytes = buffer.load(
        start + layout.listOffset(vector) + entry * kBytes, 1, {kBytes});
    Value word =
        vector::ExtractOp::create(b, reinterpret(b, bytes, b.getI32Type()), 0);
    return Index(b, convertElements(b, word, b.getIndexType()));
  };
  return forEach(b, {0, listed(0)}, 1, std::move(state),
                 [&](const Index &spare, Values carried) {
                   Index from = listed(spare + 1);
                   return visit(at(layout.firstSpare() + spare), from,
                                std::move(carried));
                 });
}

void PanelReader::prefetch(const Index &first, int64_t turn) const {
  int64_t distance = kernel.schedule.prefetch.value_or(0);
  if (distance == 0)
    return;
  int64_t length =
      steps * (panel.packed ? *kernel.schedule.columns : panel.columns.width);
  // Along K the columns are read side by side, but lie one after another.
  Index from = alongK ? start + (first + turn) * length : at(first + turn);
  int64_t line = buffer.lineElements(), done = turn * length;
  for (int64_t next = llvm::alignTo(done, line); next < done + length;
       next += line)
    buffer.prefetch(from + (next - done + distance * line / kCacheLineBytes));
}

Values PanelReader::inColumnOrder(ArrayRef<Value> sums) const {
  Values ordered(sums);
  for (int64_t even = 0; even < pairedVectors; even += 2) {
    Value both = vector::InterleaveOp::create(b, sums[even], sums[even + 1]);
    ordered[even] = lanesOf(b, both, 0, lanes);
    ordered[even + 1] = lanesOf(b, both, lanes, lanes);
  }
  if (overlap > 0)
    ordered.back() = lanesOf(b, sums.back(), overlap, lanes);
  if (zippedVectors(kernel.schedule) == 1)
    return ordered;
  ordered.resize(llvm::divideCeilSigned(panel.columns.width, lanes));
  for (auto [vector, each] : llvm::enumerate(ordered)) {
    auto index = static_cast<int64_t>(vector);
    Value run = concatenate(b, sums.slice(index / steps * steps, steps));
    each = vector::ShuffleOp::create(
        b, run, run, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
          int64_t quad = (index % steps * lanes + lane) / kCheapLanes;
          return quad % steps * lanes + quad / steps * kCheapLanes +
                 lane % kCheapLanes;
        }));
  }
  return ordered;
}

} // namespace mlir::ref

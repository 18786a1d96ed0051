// Packs a run-time rhs into panels, as ref-pack-constants does for weights.

#include "Codegen/Kernels/Tile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::ref;

/// Every SIMD unit shuffles cheaply within 16 bytes: four words, or two longs.
static int64_t cheapLanesOf(Type element) {
  return bytesOf(element) == 8 ? 2 : 4;
}

/// Lane i of each row, then lane i + 1 of each, and so on.
static Value interleave(OpsBuilder &b, Values rows) {
  for (size_t half = rows.size() / 2; half > 0; half /= 2)
    for (size_t i : llvm::seq(half))
      rows[i] = vector::InterleaveOp::create(b, rows[i], rows[i + half]);
  return rows[0];
}

namespace {

class Packer {
public:
  Packer(const ProductKernel &kernel, const Position &batch, const Index &tap)
      : b(kernel.b), rhs(*kernel.operand(kernel.product.rhs.operand)), tap(tap),
        start(rhs.at(batch) + kernel.offsetOfTap(rhs, tap)),
        columnStride(rhs.strides[kernel.product.n]),
        depthStride(rhs.strides[kernel.product.k]),
        k(kernel.sizeOf(kernel.product.k)),
        lanes(kernel.schedule.columnsPerVector()), layout(layoutOf(kernel)),
        steps(layout.steps), square(llvm::divideCeilSigned(
                                 cheapLanesOf(kernel.product.rhs.elementType()),
                                 kernel.schedule.lanesPerColumn.value_or(1))) {}

  /// Each order of the loops reads the operand along its memory.
  void pack(function_ref<void(PanelVisitor)> forEachPanel) {
    Index done = 0, whole = k / steps;
    if (depthStride.is(1) && !columnStride.is(1) && lanes % square == 0) {
      done = whole / square * square;
      forEachPanel([&](const Panel &panel) { packTransposed(panel, done); });
    }
    forEach(b, {done, whole}, 1, [&](const Index &group) {
      forEachPanel([&](const Panel &panel) { packGroup(panel, group, false); });
    });
    if (steps > 1)
      forEach(b, {whole, layout.groups}, 1, [&](const Index &group) {
        forEachPanel(
            [&](const Panel &panel) { packGroup(panel, group, true); });
      });
  }

private:
  void store(const Panel &panel, const Index &group, int64_t column,
             Value bits) {
    panel.packed->store(bits,
                        panel.offset + tap * layout.tapSize() +
                            layout.offsetOf(group, column),
                        1, {lanes * steps});
  }

  void packGroup(const Panel &panel, const Index &group, bool isShort) {
    for (int64_t column = 0; column < panel.columns.width; column += lanes) {
      Index first = start + (panel.firstColumn + column) * columnStride;
      Extent extent = panel.columns.slice(column, lanes);
      Values rows;
      for (int64_t step : llvm::seq(steps)) {
        Index depth = group * steps + step;
        // A loop of one step, or of none past the end of K.
        Interval present{depth, isShort ? min(depth + 1, k) : depth + 1};
        rows.push_back(forEach(
            b, present, 1, {zeros(b, rhs.buffer.bitsType(), lanes)},
            [&](const Index &, const Values &) -> Values {
              return {rhs.buffer.loadPadded(first + depth * depthStride,
                                            columnStride, extent, lanes)};
            })[0]);
      }
      store(panel, group, column, interleave(b, rows));
    }
  }

  /// A square of groups at a time. Loads gather the columns into runs of
  /// lanes, which leaves only cheap shuffles within those runs.
  void packTransposed(const Panel &panel, const Index &groups) {
    Type bits = rhs.buffer.bitsType();
    Type word = steps == 1 || square == 1
                    ? bits
                    : b.getIntegerType(bits.getIntOrFloatBitWidth() * steps);
    Index last = panel.columns.count.value_or(panel.columns.width) - 1;
    for (int64_t column = 0; column < panel.columns.width; column += lanes) {
      // Columns past the edge repeat the last one.
      auto starts = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        return start +
               (panel.firstColumn + min(column + lane, last)) * columnStride;
      });
      forEach(b, {0, groups}, square, [&](const Index &group) {
        Index depth = group * steps;
        Values rows;
        for (int64_t row : llvm::seq(square)) {
          Values quads;
          for (int64_t lane = row; lane < lanes; lane += square)
            quads.push_back(reinterpret(
                b, rhs.buffer.load(starts[lane] + depth, 1, {square * steps}),
                word));
          rows.push_back(concatenate(b, quads));
        }
        for (auto [next, words] : llvm::enumerate(zipRows(b, rows, square)))
          store(panel, group + static_cast<int64_t>(next), column,
                reinterpret(b, words, bits));
      });
    }
  }

  OpsBuilder &b;
  const Operand &rhs;
  Index tap, start, columnStride, depthStride, k;
  int64_t lanes;
  PanelLayout<Index> layout;
  int64_t steps, square;
};

} // namespace

void ref::packPanels(const ProductKernel &kernel, const Position &batch,
                     function_ref<void(PanelVisitor)> forEachPanel) {
  forEach(kernel.b, {0, kernel.taps()}, 1, [&](const Index &tap) {
    Packer(kernel, batch, tap).pack(forEachPanel);
  });
}

// The pieces of a product kernel: how to pack, how to multiply and add, and the
// register tile that does both ends.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_TILE_H
#define REFOPS_LIB_CODEGEN_KERNELS_TILE_H

#include "Codegen/Kernels/Kernel.h"
#include "IR/PanelLayout.h"

namespace mlir::ref {

/// Some columns of the rhs.
struct Panel {
  Index firstColumn;
  Extent columns;
  /// Null if the tile reads the operand itself. Otherwise the panel starts at
  /// `offset` there.
  const Buffer *packed = nullptr;
  Index offset;
  /// From one column to the next. It is 1 unless lanes run along K.
  Index spacing = 1;
};

inline PanelLayout<Index> layoutOf(const ProductKernel &kernel) {
  return {kernel.schedule, kernel.sizeOf(kernel.product.n),
          kernel.sizeOf(kernel.product.k), kernel.taps()};
}

/// How much of K one instruction takes: a group.
inline int64_t stepsPerGroup(const ProductSchedule &schedule) {
  return schedule.stepsPerVector() *
         (*schedule.lanesAlongK ? *schedule.lanes : 1);
}

/// In a block of K, which may be all that one tap has.
inline Index groupsPerBlock(const ProductKernel &kernel) {
  return ceilDiv(kernel.waits() ? *kernel.schedule.blockDepth
                                : kernel.sizeOf(kernel.product.k),
                 stepsPerGroup(kernel.schedule));
}

/// Some rows of the lhs. Within a line of them, they count in `loop`.
struct Rows {
  unsigned loop = 0;
  SmallVector<Position, 0> positions;
  /// The same, for a row that is not known yet.
  function_ref<Position(const Index &)> positionOf;
  /// Whether tiles of this height do little of the work.
  bool areRare = false;
  /// 0 if none of their sums is wanted, and else 1.
  Index areRead = 1;
};

/// Memory that a later tile will read, for this one to prefetch as it goes.
struct Upcoming {
  const Buffer *buffer = nullptr;
  Index at;
  int64_t elements = 0;
};

/// One of the blocks of K, of which each tap has as many. Between them a tile's
/// sums wait in memory.
struct Depth {
  Index block = 0, blocks = 1;
  const Buffer *waiting = nullptr;
  Index at;
};

/// Sums a block of K in registers. After the last, runs the epilogue and
/// stores.
void emitTile(const ProductKernel &kernel, const Position &batch,
              const Rows &rows, const Panel &panel, const Depth &depth,
              ArrayRef<Upcoming> upcoming);

/// The same for a static N so narrow that one vector holds several rows.
void emitStackedTile(const ProductKernel &kernel, const Position &batch,
                     const Rows &rows);

using PanelVisitor = function_ref<void(const Panel &)>;

/// Copies each panel from the operand to its place in `packed`.
void packPanels(const ProductKernel &kernel, const Position &batch,
                function_ref<void(PanelVisitor)> forEachPanel);

/// Emits no instruction, but makes LLVM hold the value in a register until
/// here.
void keepAlive(OpsBuilder &b, Value vector);

/// Of floats or of integers.
Value addLanes(OpsBuilder &b, Value x, Value y);

/// sums + lhs . rhs, where each lane of `sums` takes the steps of the dot.
/// One that saturates can also add to lanes of 16 bits.
Value multiplyAdd(OpsBuilder &b, Dot dot, Value sums, Value lhs, Value rhs);

/// One group of K, for every sum of a tile: `rows` runs of them. `loadRhs` sets
/// that one of the operands, and any that come with it. With `swaps`, those are
/// the dot's first.
void multiplyAll(const ProductKernel &kernel, int64_t rows,
                 MutableArrayRef<Value> sums,
                 function_ref<Value(int64_t row, int64_t vector)> loadLhs,
                 function_ref<void(int64_t, MutableArrayRef<Value>)> loadRhs,
                 bool swaps = false);

/// The one of 16 `levels` that each byte picks, on a CPU that has that dot.
Value lookUp(OpsBuilder &b, Dot dot, Value bytes, ArrayRef<int8_t> levels);

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_TILE_H

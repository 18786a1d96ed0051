// Reads a panel of the rhs as the operands of a tile's instructions.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_PANELREADER_H
#define REFOPS_LIB_CODEGEN_KERNELS_PANELREADER_H

#include "Codegen/Kernels/Tile.h"

namespace mlir::ref {

class PanelReader {
public:
  PanelReader(const ProductKernel &kernel, const Position &batch,
              const Panel &panel);

  /// How much of K one group takes, and how many vectors it has.
  const int64_t steps, vectors;

  /// Where a group lies.
  Index at(const Index &group) const;

  /// From here on, groups count within this tap.
  void enterTap(const Index &tap);

  /// Sets that one of the group's `operands`, and any that come with it.
  void load(const Index &at, const Extent &depth, int64_t vector,
            MutableArrayRef<Value> operands) const;
  /// `turn` counts the groups of one stream in a turn of the K loop.
  void prefetch(const Index &first, int64_t turn) const;

  /// Visits where each spare group of that vector lies, and where in K it
  /// starts.
  Values forEachSpare(
      int64_t vector, Values state,
      function_ref<Values(const Index &, const Index &, Values)> visit) const;

  /// A vector's lanes hold whichever columns are cheapest to load. This puts a
  /// row of their sums in order.
  Values inColumnOrder(ArrayRef<Value> sums) const;

private:
  Position positionOf(int64_t column) const;
  Value loadZeroPoints(int64_t vector) const;
  Value loadBits(const Index &at, int64_t vector, const Extent &depth) const;
  Value loadHalfOfPair(const Index &at, int64_t vector) const;
  Values loadZipped(const Index &at, int64_t first, const Extent &depth) const;
  Value widen(Value bits, int64_t vector) const;

  const ProductKernel &kernel;
  const Product &product;
  const Position &batch;
  const Panel &panel;
  OpsBuilder &b;
  PanelLayout<Index> layout;
  const Operand &rhs;
  const Buffer &buffer;
  int64_t lanes;
  bool alongK;
  Index firstTap, start;
  Values zeroPoints;
  /// How many of the first vectors hold the even or the odd columns of a pair.
  int64_t pairedVectors = 0;
  /// How many lanes of the last vector repeat the columns before them.
  int64_t overlap = 0;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_PANELREADER_H

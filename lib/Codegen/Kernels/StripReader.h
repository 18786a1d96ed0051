// Reads a panel of weights in blocks as the operands of a tile's instructions.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_STRIPREADER_H
#define REFOPS_LIB_CODEGEN_KERNELS_STRIPREADER_H

#include "Codegen/Kernels/Tile.h"
#include "IR/Strips.h"

namespace mlir::ref {

/// Each load is for one vector of the panel, and has a lane for each sum. Steps
/// count within the turn at hand.
class StripReader {
public:
  StripReader(const ProductKernel &kernel, const Panel &panel);

  const Strips strips;
  const BlockFormat &format;
  /// How much of K a group takes, and how much of a block is straight code.
  const int64_t steps, turnSize;
  /// Of the panel; and how many dots a weight takes.
  const int64_t vectors, parts;

  Values forEachBlock(Values state,
                      function_ref<Values(const Index &, Values)> visit);
  Values forEachTurn(Values state, function_ref<Values(Values)> visit);
  /// Where in K that step lies.
  Index depthOf(int64_t step) const;
  /// Which of the block's sub-blocks it lies in.
  Index subOf(int64_t step) const;
  int64_t subCount() const { return format.size() / format.finestSize(); }

  /// A scale, a minimum or a zero point, as f32.
  Value loadReal(int64_t vector, const BitField &field) const;
  /// A byte, that many times for each sum.
  Value loadSub(int64_t vector, const Index &sub, int64_t copies = 1) const;
  /// What is added to each weight of that sub-block.
  Value loadMinimum(int64_t vector, const Index &sub) const;

  /// For an integer dot: the group that starts there, and by how much its
  /// weights exceed their levels.
  Value loadBytes(int64_t vector, int64_t step, int64_t part) const;
  int64_t offset() const;
  /// For a float dot, and whether those have their scales already.
  Value loadFloats(int64_t vector, int64_t step) const;
  bool areScaledAhead() const;

  void prefetch() const;
  /// Writes all the groups to the scratch, from which later readers take them.
  void widen();

private:
  Value spread(Value vector, int64_t copies) const;
  Value load(int64_t vector, const BitField &field, const Index &byte) const;
  Value loadCodes(int64_t vector, int64_t step, Type type) const;
  Value decodeBytes(int64_t vector, int64_t step, int64_t part) const;
  Index placeInScratch(int64_t vector, int64_t step, int64_t part) const;

  const ProductKernel &kernel;
  const Panel &panel;
  OpsBuilder &b;
  const Buffer &buffer;
  Dot dot;
  /// For each vector: where its strip starts, and the block at hand.
  SmallVector<Index> starts, blockStarts;
  Index block, turn;
};

/// What a part of a level is shifted by, for each part below it.
constexpr int64_t kBitsOfPart = 4;

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_STRIPREADER_H

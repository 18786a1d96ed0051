// Reads some rows of the lhs as the operands of a tile's instructions.

#ifndef REFOPS_LIB_CODEGEN_KERNELS_ROWREADER_H
#define REFOPS_LIB_CODEGEN_KERNELS_ROWREADER_H

#include "Codegen/Kernels/Tile.h"

namespace mlir::ref {

class RowReader {
public:
  /// One group takes `steps` of K.
  RowReader(const ProductKernel &kernel, const Rows &rows, int64_t steps);

  /// How many a group has: one for each row, or each pair that a dot takes.
  const int64_t operands;

  /// From here on, K counts within this tap.
  void enterTap(const Index &tap) { tapOffset = kernel.offsetOfTap(lhs, tap); }

  /// Of a depthwise product: that step's element for each of some columns.
  Value loadColumns(int64_t row, const Index &from, const Index &firstColumn,
                    const Extent &columns) const;
  /// The group that starts at `from` in K.
  Value load(int64_t operand, const Index &from, const Extent &depth) const;

  /// The bits of `steps_per_load` groups, and the operand for one of them. NEON
  /// multiplies by a lane, so there the second is no instruction.
  Value loadSeveral(int64_t operand, const Index &from) const;
  Value pick(Value several, int64_t group) const;

private:
  Index at(int64_t row, const Index &from) const;
  Value widen(Value bits) const;

  const ProductKernel &kernel;
  const ProductSchedule &schedule;
  OpsBuilder &b;
  const Operand &lhs;
  Index stride, tapOffset;
  Type type;
  int64_t steps;
  SmallVector<Index> starts;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELS_ROWREADER_H

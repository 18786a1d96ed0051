// The order in which a packed rhs is written, and read: [N / columns, K /
// steps, columns, steps]. Edges are padded with zeros.
//
// A convolution's panel has all that follows once for each tap.
//
// For a dot that saturates, the second weight of each pair that could is moved
// to a spare group, where it has a zero beside it. A panel's spare groups
// follow its own. Then comes a list of i32: how many are in use, and where in K
// each starts.
//
// Weights in blocks are bytes, [N / columns, K / size, ...]. A block has its
// columns' scales, then their zero points if there are any, and then its
// groups. Nibbles fill 32-bit lanes: a byte has a step of two groups, the first
// in its low half, or where a group is one step, a lane has eight.

#ifndef REFOPS_LIB_IR_PANELLAYOUT_H
#define REFOPS_LIB_IR_PANELLAYOUT_H

#include "IR/Product.h"
#include "Support/Index.h"
#include "Target/Schedule.h"

namespace mlir::ref {

/// Whether two unsigned bytes times these can have a sum beyond 16 bits.
inline bool canSaturate(int64_t first, int64_t second) {
  return std::abs(first + second) > INT16_MAX / UINT8_MAX;
}

/// What is added to weights in blocks as they are packed. An integer dot takes
/// them unsigned, so that the lhs can be signed, and a nibble then needs no
/// sign.
inline int64_t weightOffset(const Product &product, Dot dot) {
  if (dot == Dot::Fma)
    return 0;
  if (product.sum.getNibbles())
    return 8;
  return infoOf(dot).numbers == DotInfo::UnsignedBySigned ? 128 : 0;
}

/// `Number` is int64_t at compile time, and Index in a kernel.
template <typename Number>
struct PanelLayout {
  PanelLayout(const Product &product, const ProductSchedule &schedule,
              const Number &n, const Number &k, const Number &taps)
      : columns(*schedule.columns), steps(schedule.stepsPerVector()),
        spares(schedule.spareGroups.value_or(0)),
        panels((n + (columns - 1)) / columns),
        groups((k + (steps - 1)) / steps), taps(taps),
        blockSize(product.blockSize()), weightsInByte(product.weightsInByte()),
        hasZeros(product.sum.getHasZeros()) {}

  int64_t columns;
  /// How much of K lies side by side in a column, as one group.
  int64_t steps;
  int64_t spares;
  Number panels, groups, taps;
  /// 0 unless the weights are in blocks.
  int64_t blockSize;
  int64_t weightsInByte;
  bool hasZeros;

  /// Within a panel.
  Number offsetOf(const Number &group, const Number &column = 0) const {
    return (group * columns + column) * steps;
  }
  Number listOffset() const { return offsetOf(groups + spares); }
  /// With the room of the spares and their list.
  Number allGroups() const {
    return groups + (spares == 0 ? 0 : spares + spares / columns + 1);
  }

  /// Within a block.
  int64_t zerosOffset() const {
    return columns * static_cast<int64_t>(sizeof(float));
  }
  int64_t groupsOffset() const {
    return zerosOffset() + (hasZeros ? columns : 0);
  }
  int64_t blockBytes() const {
    return groupsOffset() + columns * blockSize / weightsInByte;
  }
  /// How many groups share their bytes, and how many elements of those a column
  /// has.
  int64_t groupsTogether() const { return weightsInByte == 1 ? 1 : 8 / steps; }
  int64_t columnElements() const {
    return groupsTogether() * steps / weightsInByte;
  }
  Number blocks() const { return groups * steps / blockSize; }

  Number panelSize() const { return taps * tapSize(); }
  Number tapSize() const {
    return blockSize == 0 ? offsetOf(allGroups()) : blocks() * blockBytes();
  }
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_PANELLAYOUT_H

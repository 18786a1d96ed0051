// The order in which a packed rhs is written, and read: [N / columns, K /
// steps, columns, steps]. Edges are padded with zeros.
//
// A convolution's panel has all that follows once for each tap.
//
// For a dot that saturates, the second weight of each pair that could is moved
// to a spare group, where it has a zero beside it. Where groups are paired, an
// odd one that could with the one before it is moved whole. Each vector of a
// panel has its own spares. After the panel's groups comes a list of i32 for
// each vector: how many are in use, and where in K each starts. The spares
// follow, so that memory is read in order.
//
// Weights in blocks lie as IR/Strips.h says.

#ifndef REFOPS_LIB_IR_PANELLAYOUT_H
#define REFOPS_LIB_IR_PANELLAYOUT_H

#include "IR/Product.h"
#include "Support/Index.h"
#include "Target/Schedule.h"

#include <cstring>

namespace mlir::ref {

/// What the weights of one sign may add up to.
constexpr int16_t kMostUnsaturated = INT16_MAX / UINT8_MAX;

/// Whether unsigned bytes times these weights can have a sum beyond 16 bits. A
/// sum takes two neighbours from each of the groups, which are of `bytes` each.
inline bool canSaturate(std::initializer_list<const int8_t *> groups,
                        int64_t bytes) {
  using Pairs [[gnu::vector_size(16)]] = int16_t;
  Pairs excess{};
  for (int64_t at = 0; at < bytes; at += sizeof(Pairs)) {
    Pairs rise{}, sum{}, both;
    for (const int8_t *group : groups) {
      std::memcpy(&both, group + at, sizeof both);
      Pairs high = both >> 8, low = ((both & 0xff) ^ 0x80) - 0x80;
      rise += (high & (high > 0)) + (low & (low > 0));
      sum += high + low;
    }
    excess |= (rise > kMostUnsaturated) | (rise - sum > kMostUnsaturated);
  }
  auto words = llvm::bit_cast<std::array<uint64_t, 2>>(excess);
  return (words[0] | words[1]) != 0;
}

/// `Number` is int64_t at compile time, and Index in a kernel.
template <typename Number>
struct PanelLayout {
  PanelLayout(const ProductSchedule &schedule, const Number &n, const Number &k,
              const Number &taps)
      : columns(*schedule.columns), steps(schedule.stepsPerVector()),
        spares(schedule.spareGroups.value_or(0)),
        lanes(spares == 0 ? 0 : *schedule.lanes),
        isPaired(spares != 0 && schedule.pairedGroups == true),
        panels((n + (columns - 1)) / columns),
        groups((k + (steps - 1)) / steps), taps(taps) {}

  int64_t columns;
  /// How much of K lies side by side in a column, as one group.
  int64_t steps;
  /// With no spares, the other two make no difference.
  int64_t spares, lanes;
  bool isPaired;
  Number panels, groups, taps;

  /// Within a panel.
  Number offsetOf(const Number &group, const Number &column = 0) const {
    return (group * columns + column) * steps;
  }
  Number listOffset(int64_t vector) const {
    return offsetOf(groups) + vector * (spares + 1) * steps;
  }
  /// As a group, past the room of the lists.
  Number firstSpare() const {
    return groups + (spares == 0 ? 0 : spares / lanes + 1);
  }
  Number allGroups() const { return firstSpare() + spares; }

  Number panelSize() const { return taps * tapSize(); }
  Number tapSize() const { return offsetOf(allGroups()); }
};

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_PANELLAYOUT_H

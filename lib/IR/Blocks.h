// Integers that share a scale in blocks along one axis, and the linalg that
// stands for their real values. A product that reads those is given the
// integers.

#ifndef REFOPS_LIB_IR_BLOCKS_H
#define REFOPS_LIB_IR_BLOCKS_H

#include "Support/Generic.h"

#include <optional>

namespace mlir::ref {

/// A product's kernel reads blocks of a multiple of this: two groups of any
/// dot.
constexpr int64_t kBlockMultiple = 8;

/// Each real value is (integer - zero) * scale.
struct Blocks {
  /// Of i8. `axis` is static, and a whole number of blocks.
  Value integers;
  /// Of f32, with an element for each block; along any other axis they may have
  /// just one. `zeros` may be i8 as the integers are, or missing for 0.
  Value scales, zeros;
  int64_t axis = 0;
  /// Whether only the low four bits of each i8 count.
  bool areNibbles = false;

  int64_t size() const;
};

Value realValuesOf(OpsBuilder &b, const Blocks &blocks);

/// The inverse of realValuesOf. It builds no more than a reshape.
std::optional<Blocks> blocksBehind(OpsBuilder &b, Value real);

/// Nibbles as files hold them: two in each i8 along the last axis, the first in
/// the low half. Each is the integer that it spells once `flip` is xored in.
struct Pairs {
  Value bytes;
  int64_t flip = 0;
};

/// Gives each an i8 of its own.
Value unpack(OpsBuilder &b, const Pairs &pairs);

/// The inverse of unpack, behind any reshapes.
std::optional<Pairs> pairsBehind(Value integers);

/// Rounds f32 to 8 bits, in blocks along the last axis. The largest of each
/// becomes 127 in size. With an infinity or a NaN, a block is all NaN.
Blocks roundToBlocks(OpsBuilder &b, Value real, int64_t size);

/// The sum of each block's integers, as f32. They lie along the last axis.
Value sumsOfBlocks(OpsBuilder &b, Value integers, int64_t size);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_BLOCKS_H

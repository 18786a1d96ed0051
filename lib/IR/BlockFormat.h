// Where the bits of one block of weights lie, and what they stand for:
//
//   scale * subScale * (level - zero) + minimum * -subMinimum
//
// A part that a format lacks changes nothing.

#ifndef REFOPS_LIB_IR_BLOCKFORMAT_H
#define REFOPS_LIB_IR_BLOCKFORMAT_H

#include "Target/Dots.h"

#include <vector>

namespace mlir::ref {

/// Some bits of `count` integers from `first` on. They are those of as many
/// bytes from `byte` on, shifted right (or left, if negative) and masked.
struct BitRun {
  int64_t first, count, byte, shift, mask;
};

/// `count` integers of a block, each `(bits ^ flip) - bias`; or the bytes of
/// one number. Its runs count their bytes from `start`.
struct BitField {
  int64_t count = 0;
  std::vector<BitRun> runs = {};
  int64_t bias = 0, flip = 0;
  int64_t start = 0;
  /// How many bytes stay together where columns are interleaved.
  int64_t unit = 1;

  explicit operator bool() const { return count != 0; }
};

struct BlockFormat {
  /// As GGUF names and numbers it.
  StringRef name;
  int64_t number = 0;
  /// Of a block, and of a code.
  int64_t bytes = 0, bits = 0;
  BitField codes;
  /// Floats of 2 or 4 bytes.
  BitField scale, minimum = {};
  /// How many weights share a sub-scale, if there are any.
  int64_t subSize = 0;
  /// Those, and then the sub-minimums if there is a minimum.
  BitField subs = {};
  /// By code. Without them, a code less its bias is the level.
  ArrayRef<int8_t> levels = {};
  /// An i8 or an f32.
  BitField zero = {};

  int64_t size() const { return codes.count; }
  /// How many weights the finest scale is for.
  int64_t finestSize() const { return subSize != 0 ? subSize : size(); }
};

/// Those that files have.
ArrayRef<BlockFormat> storedFormats();
/// Null for a name that none has.
const BlockFormat *storedFormat(StringRef name);

/// The same weights as that dot reads them. Codes fill words of one lane: a
/// word has whole groups in the low bits of its bytes, and the bits left over
/// from a few words make another.
BlockFormat packedFormat(const BlockFormat &format, Dot dot);

/// How many of its codes repeat the pattern of the first.
int64_t periodOf(const BlockFormat &packed);

/// How many dots a weight takes. One that saturates takes each half of a level
/// of 8 bits by itself.
int64_t partsOfLevel(const BlockFormat &format, Dot dot);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_BLOCKFORMAT_H

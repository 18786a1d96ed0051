// A matrix of weights in blocks, as bytes, and the linalg that decodes them.
//
// A strip has the columns of one vector, block after block. Within a block the
// columns' fields are interleaved. Neighbouring strips lie in different
// streams, far apart: a core reads several of those faster than one. A file's
// rows are strips of one column, in one stream.

#ifndef REFOPS_LIB_IR_STRIPS_H
#define REFOPS_LIB_IR_STRIPS_H

#include "IR/BlockFormat.h"
#include "Support/Generic.h"

#include <optional>

namespace mlir::ref {

struct Strips {
  BlockFormat format;
  /// Of strips, which is a multiple of `streams`; and of blocks in each.
  int64_t count = 0, blocks = 0;
  int64_t columns = 1, streams = 1;

  int64_t blockBytes() const { return format.bytes * columns; }
  int64_t stripBytes() const { return blocks * blockBytes(); }
  /// How many strips lie before that one.
  template <typename Number>
  Number rowOf(const Number &strip) const {
    return strip % streams * (count / streams) + strip / streams;
  }
  /// Within a block, for its first column. Each next one's is a unit on.
  int64_t placeOf(const BitField &field, int64_t byte = 0) const {
    return (field.start + byte - byte % field.unit) * columns +
           byte % field.unit;
  }
};

/// On a linalg.generic: the name of the format that it decodes. A product then
/// reads the bytes, and not the op's body.
constexpr llvm::StringLiteral kFormatAttr = "ref.format";

/// Rows of weights in a stored format.
struct Encoded {
  /// A static matrix of i8.
  Value bytes;
  const BlockFormat *format = nullptr;
  /// The i64 positions of those that are wanted, of any rank. Null for all.
  Value rows = {};

  Strips strips() const;
};

/// Gives f32, with the weights of each row along the last axis.
Value realValuesOf(OpsBuilder &b, const Encoded &encoded);

/// The inverse of realValuesOf; and the same for the op that does its work.
std::optional<Encoded> encodedBehind(Value real);
std::optional<Encoded> encodedIn(Operation *op);

/// That op, but for `bytes` that are laid out so.
Value decodeStrips(OpsBuilder &b, Value bytes, const Strips &strips,
                   Value rows);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_STRIPS_H

// Constant weights that are quantized in blocks. Layers see their real values,
// but products and look-ups read the integers.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_BLOCKWEIGHTS_H
#define REFOPS_LIB_IMPORT_BUILDERS_BLOCKWEIGHTS_H

#include "IR/BlockFormat.h"
#include "Import/Builders/Known.h"
#include "Support/Constants.h"

namespace mlir::ref::importer {

/// Integers of up to 8 bits, `spacing` bits apart. The first of a byte has its
/// low bits.
struct PackedIntegers {
  ConstantBytes bytes;
  int64_t bits = 8, spacing = 8;
  bool isSigned = true;
  /// The constant that has those bytes and no others, if there is one.
  TypedAttr data = {};

  /// Of nibbles, or of a constant of bytes whose values have that many bits.
  static PackedIntegers of(Value tensor, StringRef role, int64_t bits,
                           int64_t spacing = 8);

  /// An unsigned one is shifted down by half its range.
  int8_t operator[](int64_t index) const {
    int64_t bit = index * spacing, half = int64_t{1} << (bits - 1);
    int64_t field = *bytes.element(bit / 8) >> bit % 8 & (2 * half - 1);
    return static_cast<int8_t>((isSigned ? field ^ half : field) - half);
  }
};

struct StoredBlocks {
  Integers shape;
  int64_t axis = 0, size = 1;
  PackedIntegers integers;
  /// For each block, in row-major order. The last along the axis may be short.
  SmallVector<double> scales;
  /// Shifted as the integers are.
  SmallVector<int8_t> zeros;
  /// If not empty, they stand in for those, and blocks must be whole.
  SmallVector<double> realZeros = {};

  int64_t blocksAlongAxis() const {
    return llvm::divideCeilSigned(shape[axis], size);
  }
  Integers shapeOfScales() const;
};

/// Gives f32.
Value fromBlocks(GraphBuilder &b, const StoredBlocks &stored);

/// The same for rows of whole blocks in that format, which stay in the file.
Value fromFormat(GraphBuilder &b, const BlockFormat &format,
                 ArrayRef<int64_t> shape, const FileBytes &file);

/// Stands for a constant of 4-bit values, which stay in the file. `type` has 8
/// bits. Only PackedIntegers and widenNibbles can read it.
Value nibbles(GraphBuilder &b, RankedTensorType type, const FileBytes &file,
              bool isSigned);
bool areNibbles(Value tensor);
/// A constant with a byte for each. Leaves any other tensor, or null, as it is.
Value widenNibbles(GraphBuilder &b, Value tensor);

/// If a layer of that input can read `weights` in blocks along that axis, pads
/// both to whole blocks.
void padToBlocks(GraphBuilder &b, Value &input, Value &weights, int64_t axis);

/// What `take` makes of `data`, if it is in blocks along another axis; or null.
/// `take` puts any number of axes in the place of that one.
Value takeFromBlocks(GraphBuilder &b, Value data, int64_t axis,
                     function_ref<Value(Value)> take);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_BLOCKWEIGHTS_H

#include "Import/Builders/BlockWeights.h"

#include "IR/Strips.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "System/Mappings.h"
#include "Tensor/Limits.h"

#include <cmath>

namespace mlir::ref::importer {

constexpr llvm::StringLiteral kPairsAttr = "pairs", kSignedAttr = "signed";

bool areNibbles(Value tensor) {
  Operation *op = tensor ? withoutCasts(tensor).getDefiningOp() : nullptr;
  return isa_and_present<tensor::EmptyOp>(op) && op->hasAttr(kPairsAttr);
}

PackedIntegers PackedIntegers::of(Value tensor, StringRef role, int64_t bits,
                                  int64_t spacing) {
  if (areNibbles(tensor)) {
    Operation *op = withoutCasts(tensor).getDefiningOp();
    auto data = op->getAttrOfType<TypedAttr>(kPairsAttr);
    return {*ConstantBytes::of(data), 4, 4, op->hasAttr(kSignedAttr), data};
  }
  require(elementOf(tensor).isInteger(8), "its {0} must be bytes, not {1}",
          role, describe(elementOf(tensor)));
  require(dataOf(tensor) != nullptr, "its {0} must be constant", role);
  return {*ConstantBytes::of(dataOf(tensor)), bits, spacing,
          !elementOf(tensor).isUnsignedInteger(), dataOf(tensor)};
}

Integers StoredBlocks::shapeOfScales() const {
  Integers counts = shape;
  counts[axis] = blocksAlongAxis();
  return counts;
}

/// Without what pads the last block.
static Value realValues(GraphBuilder &b, const Blocks &blocks, Size length) {
  Shape shape = b.shapeOf(blocks.integers);
  Value real = b.shaped(realValuesOf(b, blocks), shape);
  if (shape[blocks.axis] != length)
    real = sliceAlong(b, real, blocks.axis, {b.size(0), length});
  return real;
}

/// A constant with an element for each block.
template <typename Number, typename Numbers>
static Value constantOf(GraphBuilder &b, RankedTensorType type,
                        const Numbers &numbers) {
  SmallVector<Number> narrow(numbers.begin(), numbers.end());
  return constant(
      b, type,
      {reinterpret_cast<const char *>(narrow.data()), narrow.size_in_bytes()});
}

/// A byte for each, where a short block ends in its zero point.
static Value widenedIntegers(GraphBuilder &b, const StoredBlocks &stored,
                             RankedTensorType type) {
  require(refops::checkMemory(type.getNumElements()));
  int64_t length = stored.shape[stored.axis], count = stored.blocksAlongAxis();
  int64_t size = type.getDimSize(stored.axis) / count;
  int64_t inner =
      ShapedType::getNumElements(type.getShape().drop_front(stored.axis + 1));
  TypedAttr integers = makeResource(type, [&](MutableArrayRef<char> out) {
    PackedIntegers from = stored.integers;
    char *to = out.data();
    int64_t index = 0;
    for (int64_t block :
         llvm::seq(static_cast<int64_t>(stored.zeros.size()) / inner))
      for (int64_t step = 0, steps = length - block % count * size; step < size;
           ++step)
        for (int64_t which = block * inner; which < (block + 1) * inner;
             ++which)
          *to++ = step < steps ? from[index++] : stored.zeros[which];
  });
  refops::evict(stored.integers.bytes.bytes);
  return arith::ConstantOp::create(b, integers);
}

/// The file's own bytes where they suit, which are then read only for packing.
static Value integersOf(GraphBuilder &b, const StoredBlocks &stored,
                        Integers shape) {
  const PackedIntegers &from = stored.integers;
  if (!from.data || from.spacing != 4 || shape != stored.shape ||
      shape.back() % 2 != 0)
    return widenedIntegers(b, stored, tensorType(shape, b.getI8Type()));
  shape.back() /= 2;
  Value bytes = arith::ConstantOp::create(
      b, retyped(from.data, tensorType(shape, b.getI8Type())));
  return unpack(b, {bytes, from.isSigned ? 0 : 8});
}

Value fromBlocks(GraphBuilder &b, const StoredBlocks &stored) {
  require(stored.size > 0 && !llvm::is_contained(stored.shape, 0),
          "its blocks are empty");
  int64_t length = stored.shape[stored.axis], count = stored.blocksAlongAxis();
  int64_t size =
      count == 1 ? static_cast<int64_t>(llvm::alignTo(length, kBlockMultiple))
                 : stored.size;
  RankedTensorType counts = tensorType(stored.shapeOfScales(), b.getF32Type());
  require(stored.scales.size() == stored.zeros.size() &&
              static_cast<int64_t>(stored.scales.size()) ==
                  counts.getNumElements(),
          "it has {0} scales and {1} zero points for {2} blocks",
          stored.scales.size(), stored.zeros.size(), counts.getNumElements());

  for (double scale : stored.scales)
    require(std::isfinite(static_cast<float>(scale)), "a scale is {0}", scale);

  Integers padded = stored.shape;
  padded[stored.axis] = count * size;
  Blocks blocks{integersOf(b, stored, padded),
                constantOf<float>(b, counts, stored.scales),
                {},
                stored.axis,
                stored.integers.bits <= 4};
  if (!stored.realZeros.empty())
    blocks.zeros = constantOf<float>(b, counts, stored.realZeros);
  else if (llvm::any_of(stored.zeros, [](int8_t zero) { return zero != 0; }))
    blocks.zeros =
        constantOf<int8_t>(b, counts.clone(b.getI8Type()), stored.zeros);
  Value real = realValues(b, blocks, b.size(length));
  b.inBlocks[real] = blocks;
  return real;
}

Value fromFormat(GraphBuilder &b, const BlockFormat &format,
                 ArrayRef<int64_t> shape, const FileBytes &file) {
  int64_t count = tensorType(shape, b.getF32Type()).getNumElements();
  require(count > 0 && !shape.empty() && shape.back() % format.size() == 0 &&
              static_cast<int64_t>(file.bytes.size()) ==
                  count / format.size() * format.bytes,
          "it has {0} bytes of data, which are not its rows in whole blocks",
          file.bytes.size());
  RankedTensorType rows = tensorType(
      {count / shape.back(), shape.back() / format.size() * format.bytes},
      b.getI8Type());
  Value bytes = arith::ConstantOp::create(b, constantData(rows, file));
  return reshape(b, realValuesOf(b, Encoded{bytes, &format}),
                 getAsIndexOpFoldResult(b.getContext(), shape));
}

Value nibbles(GraphBuilder &b, RankedTensorType type, const FileBytes &file,
              bool isSigned) {
  int64_t count = (type.getNumElements() + 1) / 2;
  require(static_cast<int64_t>(file.bytes.size()) == count,
          "it has {0} bytes of data for {1} values of 4 bits",
          file.bytes.size(), type.getNumElements());
  auto op = tensor::EmptyOp::create(b, type.getShape(), b.getI8Type());
  op->setAttr(kPairsAttr, constantData(tensorType(count, b.getI8Type()), file));
  if (isSigned)
    op->setAttr(kSignedAttr, b.getUnitAttr());
  return b.retype(op, type.getElementType());
}

Value widenNibbles(GraphBuilder &b, Value tensor) {
  if (!areNibbles(tensor))
    return tensor;
  require(refops::checkMemory(2 * typeOf(tensor).getNumElements()));
  PackedIntegers from = PackedIntegers::of(tensor, "values", 4);
  std::vector<char> bytes(typeOf(tensor).getNumElements());
  for (auto [index, byte] : llvm::enumerate(bytes))
    byte = static_cast<char>(from[static_cast<int64_t>(index)] +
                             (from.isSigned ? 0 : 8));
  return constant(b, typeOf(tensor), bytes);
}

void padToBlocks(GraphBuilder &b, Value &input, Value &weights, int64_t axis) {
  Blocks blocks = b.inBlocks.lookup(weights);
  if (!blocks.integers || blocks.axis != axis || rankOf(weights) != 2 ||
      rankOf(input) == 0 || !elementOf(input).isF32())
    return;
  int64_t length = typeOf(weights).getDimSize(axis);
  int64_t padding = typeOf(blocks.integers).getDimSize(axis) - length;
  if (padding == 0 || typeOf(input).getShape().back() != length)
    return;
  input = padAlong(b, input, -1, b.size(0), b.size(padding));
  weights = realValuesOf(b, blocks);
}

Value takeFromBlocks(GraphBuilder &b, Value data, int64_t axis,
                     function_ref<Value(Value)> take) {
  Blocks blocks = b.inBlocks.lookup(data);
  if (!blocks.integers || blocks.axis == axis)
    return {};
  Size length = b.shapeOf(data)[blocks.axis];
  if (std::optional<Pairs> pairs = pairsBehind(blocks.integers);
      pairs && axis + 1 < rankOf(data)) {
    pairs->bytes = take(pairs->bytes);
    Shape shape = b.shapeOf(pairs->bytes);
    shape.back() = b.add(shape.back(), shape.back());
    blocks.integers = b.shaped(unpack(b, *pairs), shape);
  } else {
    blocks.integers = take(blocks.integers);
  }
  blocks.scales = take(blocks.scales);
  blocks.zeros = blocks.zeros ? take(blocks.zeros) : nullptr;
  if (blocks.axis > axis)
    blocks.axis += rankOf(blocks.integers) - rankOf(data);
  return realValues(b, blocks, length);
}

} // namespace mlir::ref::importer

#include "Import/Builders/BlockWeights.h"

#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Slices.h"
#include "System/Mappings.h"
#include "Tensor/Limits.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <cmath>

namespace mlir::ref::importer {

PackedIntegers PackedIntegers::of(Value tensor, StringRef role, int64_t bits,
                                  int64_t spacing) {
  require(elementOf(tensor).isInteger(8), "its {0} must be bytes, not {1}",
          role, describe(elementOf(tensor)));
  require(dataOf(tensor) != nullptr, "its {0} must be constant", role);
  return {*ConstantBytes::of(dataOf(tensor)), bits, spacing,
          !elementOf(tensor).isUnsignedInteger()};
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

template <typename Number>
static Value denseOf(GraphBuilder &b, RankedTensorType type,
                     ArrayRef<Number> numbers) {
  ArrayRef bytes(reinterpret_cast<const char *>(numbers.data()),
                 numbers.size() * sizeof(Number));
  return arith::ConstantOp::create(
      b, DenseElementsAttr::getFromRawBuffer(type, bytes));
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

  // The type has only positive scales: (q - zero) * scale = (~q - ~zero) *
  // -scale.
  int mask = stored.integers.bits <= 4 ? 0xf : 0xff;
  SmallVector<float> scales;
  SmallVector<uint8_t> zeros, flips, keeps;
  for (auto [wide, zero] : llvm::zip_equal(stored.scales, stored.zeros)) {
    auto scale = static_cast<float>(wide);
    require(std::isfinite(scale), "a scale is {0}", scale);
    flips.push_back(scale < 0 ? mask : 0);
    keeps.push_back(scale == 0 ? 0 : mask);
    zeros.push_back((zero ^ flips.back()) & keeps.back());
    scales.push_back(scale == 0 ? 1 : std::abs(scale));
  }

  Integers padded = stored.shape;
  padded[stored.axis] = count * size;
  RankedTensorType type = tensorType(padded, b.getI8Type());
  require(refops::checkMemory(type.getNumElements()));
  int64_t inner =
      ShapedType::getNumElements(type.getShape().drop_front(stored.axis + 1));
  TypedAttr integers = makeResource(type, [&](MutableArrayRef<char> out) {
    if (b.mayBeHollow)
      return;
    PackedIntegers from = stored.integers;
    char *to = out.data();
    int64_t index = 0;
    for (int64_t block : llvm::seq(counts.getNumElements() / inner))
      for (int64_t step = 0, steps = length - block % count * size; step < size;
           ++step)
        for (int64_t which = block * inner; which < (block + 1) * inner;
             ++which)
          *to++ = static_cast<char>(
              step < steps ? (from[index++] ^ flips[which]) & keeps[which]
                           : zeros[which]);
  });
  refops::evict(stored.integers.bytes.bytes);
  Blocks blocks{arith::ConstantOp::create(b, integers),
                denseOf<float>(b, counts, scales),
                denseOf<uint8_t>(b, counts.clone(b.getI8Type()), zeros),
                stored.axis, mask == 0xf};
  Value real = realValues(b, blocks, b.size(length));
  b.inBlocks[real] = blocks;
  return real;
}

Value unpackNibbles(GraphBuilder &b, RankedTensorType type,
                    ArrayRef<char> bytes, bool isSigned) {
  require(static_cast<int64_t>(bytes.size()) == (type.getNumElements() + 1) / 2,
          "it has {0} bytes of data for {1} values of 4 bits", bytes.size(),
          type.getNumElements());
  require(refops::checkMemory(2 * type.getNumElements()));
  PackedIntegers nibbles{{bytes, 1}, 4, 4, isSigned};
  std::vector<char> unpacked(type.getNumElements());
  for (auto [index, value] : llvm::enumerate(unpacked))
    value = static_cast<char>(nibbles[static_cast<int64_t>(index)] +
                              (isSigned ? 0 : 8));
  Value result = constant(b, type, unpacked);
  b.markNibbles(result);
  return result;
}

void takeInBlocks(GraphBuilder &b, Value &input, Value &weights, int64_t axis) {
  Blocks blocks = b.inBlocks.lookup(weights);
  if (!blocks.integers || blocks.axis != axis || rankOf(weights) != 2 ||
      rankOf(input) == 0 || !elementOf(input).isF32())
    return;
  int64_t length = typeOf(weights).getDimSize(axis);
  if (int64_t padding = typeOf(blocks.integers).getDimSize(axis) - length;
      padding != 0) {
    int64_t given = typeOf(input).getShape().back();
    if (given != length)
      return;
    input = padAlong(b, input, -1, b.size(0), b.size(padding));
  }
  unsigned bits = blocks.areNibbles ? 4 : 8;
  Type storage = b.getIntegerType(bits);
  auto asStored = [&](Value bytes) {
    return retyped(dataOf(bytes), typeOf(bytes).clone(storage));
  };
  Integers sizes{1, 1};
  sizes[axis] = blocks.size();
  Type element = quant::UniformQuantizedSubChannelType::get(
      quant::QuantizationFlags::Signed, storage, b.getF32Type(),
      cast<DenseElementsAttr>(dataOf(blocks.scales)),
      cast<DenseElementsAttr>(asStored(blocks.zeros)), {0, 1}, sizes,
      llvm::minIntN(bits), llvm::maxIntN(bits));
  weights = constant(b, asStored(blocks.integers), element);
}

Value takeFromBlocks(GraphBuilder &b, Value data, int64_t axis,
                     function_ref<Value(Value)> take) {
  Blocks blocks = b.inBlocks.lookup(data);
  if (!blocks.integers || blocks.axis == axis)
    return {};
  Size length = b.shapeOf(data)[blocks.axis];
  for (Value *part : {&blocks.integers, &blocks.scales, &blocks.zeros})
    *part = take(*part);
  if (blocks.axis > axis)
    blocks.axis += rankOf(blocks.integers) - rankOf(data);
  return realValues(b, blocks, length);
}

} // namespace mlir::ref::importer

// ONNX Runtime's ops on weights that are packed in blocks.

#include "Import/Builders/BlockWeights.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Ops.h"
#include "Import/Onnx/Quantization.h"

#include <cmath>

namespace mlir::ref::importer {

/// Rows of unsigned integers, packed along the last axis. Each row of zero
/// points starts on a byte, and without them the middle of the range is zero.
static Value fromPackedRows(const Node &n, ArrayRef<int64_t> shape,
                            size_t dataInput, int64_t bits, int64_t size) {
  Value data = n.input(dataInput), zeros = n.optionalInput(3);
  int64_t count = tensorType(shape, n.b.getI8Type()).getNumElements();
  require(elementOf(data).isUnsignedInteger(8) &&
              typeOf(data).hasStaticShape() &&
              typeOf(data).getNumElements() * 8 == count * bits,
          "its weights are {0}, not the bytes of {1} values of {2} bits",
          describe(typeOf(data)), count, bits);
  StoredBlocks stored{Integers(shape),
                      static_cast<int64_t>(shape.size()) - 1,
                      size,
                      PackedIntegers::of(data, "weights", bits, bits),
                      realsOf(n.input(2), "scales"),
                      {}};
  stored.zeros.resize(stored.scales.size());
  int64_t perRow = stored.blocksAlongAxis(), half = int64_t{1} << (bits - 1);
  if (zeros && elementOf(zeros).isFloat()) {
    SmallVector<double> reals = realsOf(zeros, "zero points");
    stored.zeros.clear();
    for (double &zero : reals) {
      require(std::isfinite(zero), "a zero point is {0}", zero);
      zero -= static_cast<double>(half);
      stored.zeros.push_back(static_cast<int8_t>(std::clamp<double>(
          zero, static_cast<double>(-half), static_cast<double>(half - 1))));
    }
    if (!llvm::equal(reals, stored.zeros))
      stored.realZeros = reals;
  } else if (zeros && perRow > 0) {
    PackedIntegers packed =
        PackedIntegers::of(zeros, "zero points", bits, bits);
    int64_t rowBytes = llvm::divideCeilSigned(perRow * bits, 8);
    int64_t rows = llvm::divideCeilSigned(
        static_cast<int64_t>(stored.scales.size()), perRow);
    require(typeOf(zeros).getNumElements() == rows * rowBytes,
            "it has {0} bytes of zero points, not {1}",
            typeOf(zeros).getNumElements(), rows * rowBytes);
    for (int64_t block : llvm::seq(static_cast<int64_t>(stored.zeros.size())))
      stored.zeros[block] =
          packed[block / perRow * rowBytes * 8 / bits + block % perRow];
  }
  return fromBlocks(n.b, stored);
}

static int64_t blockSizeOf(const Node &n, int64_t otherwise) {
  int64_t size = n.integer("block_size", otherwise);
  require(size >= 16 && size <= INT32_MAX && llvm::isPowerOf2_64(size),
          "its block_size must be a power of two from 16 on, not {0}", size);
  return size;
}

static Values importMatMulNBits(const Node &n) {
  constexpr int64_t kMayRoundToInt8 = 4;
  GraphBuilder &b = n.b;
  int64_t k = n.integer("K"), bits = n.integer("bits", 4),
          size = blockSizeOf(n, 0);
  require(bits == 2 || bits == 4 || bits == 8,
          "weights of {0} bits are not supported", bits);
  require(k > 0 && k <= INT32_MAX && n.integer("N") > 0,
          "its K and N must be positive");
  if (Value groups = n.optionalInput(4))
    for (auto [step, block] : llvm::enumerate(integersOf(groups, "g_idx")))
      require(block == static_cast<int64_t>(step) / size,
              "its g_idx is not in order; quantize it without reordering");
  Value x = widened(b, n.input(0));
  require(rankOf(x) > 0 && elementOf(x).isF32(), "its input cannot be {0}",
          describe(typeOf(x)));
  // The file fills the last block up.
  auto padded = static_cast<int64_t>(llvm::alignTo(k, size));
  Value weights = fromPackedRows(n, {n.integer("N"), padded}, 1, bits, size);
  Shape shape = b.shapeOf(x);
  b.same(shape.back(), b.size(k), "its input has {0} columns, but K is {1}");
  shape.back() = b.size(k);
  x = reshape(b, x, shape);
  if (padded != k)
    x = padAlong(b, x, -1, b.size(0), b.size(padded - k));
  if (n.integer("accuracy_level", 0) == kMayRoundToInt8)
    x = b.shaped(realValuesOf(b, roundToBlocks(b, x, size)), b.shapeOf(x));
  Value y = fullyConnected(
      b, x, weights, widened(b, n.optionalInput(5)),
      {/*transposeWeights=*/true, /*keepDims=*/true, Activation::None, {}});
  return {convert(b, y, elementOf(n.input(0)))};
}

static Values importGatherBlockQuantized(const Node &n) {
  Value data = n.input(0), table;
  int64_t bits = n.integer("bits", 4), size = blockSizeOf(n, 128);
  int64_t axis = axisOf(n.integer("quantize_axis", 1), rankOf(data));
  require(bits == 2 || bits == 4 || bits == 8,
          "weights of {0} bits are not supported", bits);
  if (areNibbles(data)) {
    table = dequantizeBlocks(n.b, data,
                             {n.input(2), n.optionalInput(3), axis, size});
    require(table != nullptr,
            "its scales and zero points must be constant and finite");
  } else {
    require(axis + 1 == rankOf(data) && dataOf(data),
            "its bytes must be constant, and in blocks along their last axis");
    Integers shape(typeOf(data).getShape());
    shape.back() *= 8 / bits;
    table = fromPackedRows(n, shape, 0, bits, size);
  }
  GraphBuilder &b = n.b;
  // Unlike Gather's, an index that is out of range gives zeros.
  int64_t along = axisOf(n.integer("gather_axis", 0), rankOf(table));
  require(typeOf(table).getDimSize(along) > 0, "its table is empty");
  Value indices = convert(b, n.input(1), b.getI64Type());
  Value count = scalarOfSize(b, b.shapeOf(table)[along]);
  Value zero = scalar(b, b.getI64Type(), 0);
  indices = select(b, binary(b, Binary::Less, indices, zero),
                   plus(b, indices, count), indices);
  Value inside = clip(b, indices, 0,
                      static_cast<double>(typeOf(table).getDimSize(along) - 1));
  Value rows = take(b, table, inside, along);
  Value isInside = padRank(b, binary(b, Binary::Equal, indices, inside),
                           rankOf(rows) - along);
  rows = select(b, isInside, rows, scalar(b, elementOf(rows), 0));
  return {convert(b, rows, elementOf(n.input(2)))};
}

constexpr OnnxOp kOps[] = {
    {"com.microsoft.GatherBlockQuantized", importGatherBlockQuantized},
    {"com.microsoft.MatMulNBits", importMatMulNBits, "weight_prepacked=0"},
};

ArrayRef<OnnxOp> onnxBlockOps() { return kOps; }

} // namespace mlir::ref::importer

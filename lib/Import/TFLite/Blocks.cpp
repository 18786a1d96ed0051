#include "Import/TFLite/Blocks.h"

#include "Import/Builders/BlockWeights.h"
#include "Import/Builders/Known.h"
#include "Import/Format.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/Endian.h"

namespace mlir::ref::importer {

using Code = tflite::TensorType;

/// Blocks along the last axis, as yet without their contents.
static StoredBlocks blocksOf(Builder &b, const tflite::Tensor &tensor,
                             int64_t size) {
  Integers shape = listOf(tensor.shape());
  require(!shape.empty() && size > 0 &&
              tensorType(shape, b.getI8Type()).getNumElements() > 0,
          "its blocks are empty");
  return {shape, static_cast<int64_t>(shape.size()) - 1, size, {}, {}, {}};
}

/// As the integers are shifted.
static void setZeros(StoredBlocks &stored, ArrayRef<int64_t> zeros) {
  int64_t bits = stored.integers.bits;
  for (int64_t zero : zeros) {
    int64_t shifted = stored.integers.isSigned || zero < 0
                          ? zero
                          : zero + llvm::minIntN(bits);
    require(llvm::isIntN(bits, shifted) &&
                (stored.integers.isSigned || zero >= 0),
            "a zero point of {0} is no value of {1} bits", zero, bits);
    stored.zeros.push_back(static_cast<int8_t>(shifted));
  }
  if (zeros.size() == 1)
    stored.zeros.assign(stored.scales.size(), stored.zeros[0]);
}

Value tfliteBlocks(GraphBuilder &b, const tflite::Tensor &tensor,
                   const tflite::SubGraph &graph, const tflite::Model &model,
                   const File &file) {
  if (StringRef name = tflite::EnumNameTensorType(tensor.type());
      name.consume_front("GGML_") && storedFormat(name))
    return fromFormat(b, *storedFormat(name), listOf(tensor.shape()),
                      {tfliteBytes(tensor, model, file.bytes()), file.buffer,
                       tensor.buffer()});
  const tflite::Quantization *parameters = tensor.quantization();
  if (!parameters)
    return {};
  const tflite::BlockwiseQuantization *details =
      parameters->details_as_BlockwiseQuantization();
  if (!details && isCircle(file.bytes()))
    details = parameters->details_as_InCircle();
  if (!details)
    return {};
  requireKnownFields(details, 4, "BlockwiseQuantization");
  require(hasNibbles(tensor) || tensor.type() == Code::INT8,
          "weights in blocks must have 4 or 8 bits");
  Integers sizes = listOf(details->block_shape());
  require(sizes.empty() || llvm::all_of(llvm::drop_end(sizes),
                                        [](int64_t size) { return size == 1; }),
          "blocks must run along the last axis alone");
  StoredBlocks stored =
      blocksOf(b, tensor, sizes.empty() ? details->block_size() : sizes.back());
  int64_t bits = hasNibbles(tensor) ? 4 : 8,
          count = llvm::product_of(stored.shape);
  ArrayRef<char> bytes = tfliteBytes(tensor, model, file.bytes());
  require(static_cast<int64_t>(bytes.size()) ==
              llvm::divideCeilSigned(count * bits, 8),
          "it has {0} bytes of data for {1} values of {2} bits", bytes.size(),
          count, bits);
  TypedAttr data = constantData(
      tensorType(static_cast<int64_t>(bytes.size()), b.getI8Type()),
      {bytes, file.buffer, tensor.buffer()});
  stored.integers = {*ConstantBytes::of(data), bits, bits,
                     bits == 8 || tensor.type() == Code::INT4, data};
  auto parameter = [&](int64_t index) {
    return widenNibbles(
        b, tfliteConstant(b, entryOf(graph.tensors(), index, "tensor"), model,
                          file));
  };
  stored.scales = realsOf(parameter(details->scales()), "scales");
  setZeros(stored,
           details->zero_points() < 0
               ? Integers{0}
               : integersOf(parameter(details->zero_points()), "zero points"));
  return fromBlocks(b, stored);
}

Value nibbleRows(GraphBuilder &b, const tflite::Tensor &tensor, Value bytes) {
  const tflite::Quantization *parameters = tensor.quantization();
  if (!parameters || !isa<quant::QuantizedType>(elementOf(bytes)) ||
      rankOf(bytes) != 2 || typeOf(bytes).getNumElements() == 0 ||
      (countOf(parameters->scale()) > 1 &&
       parameters->quantized_dimension() != 0))
    return {};
  StoredBlocks stored = blocksOf(b, tensor, typeOf(bytes).getDimSize(1));
  stored.integers = PackedIntegers::of(bytes, "weights", 4);
  stored.scales.assign(parameters->scale()->begin(),
                       parameters->scale()->end());
  stored.scales.resize(stored.shape[0], parameters->scale()->Get(0));
  setZeros(stored, zeroPointsOf(*parameters));
  return fromBlocks(b, stored);
}

} // namespace mlir::ref::importer

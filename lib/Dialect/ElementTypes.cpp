#include "Dialect/ElementTypes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using quant::UniformQuantizedPerAxisType;
using quant::UniformQuantizedSubChannelType;
using quant::UniformQuantizedType;

static bool isUniform(Type type, unsigned bits) {
  if (!isa<UniformQuantizedType, UniformQuantizedPerAxisType>(type))
    return false;
  auto quantized = cast<quant::QuantizedType>(type);
  return quantized.getExpressedType().isF32() &&
         quantized.getStorageType().isInteger(bits) &&
         (bits == 8 || quantized.isSigned());
}

static bool isInBlocks(Type type) {
  auto blocks = dyn_cast<UniformQuantizedSubChannelType>(type);
  return blocks && blocks.getExpressedType().isF32() && blocks.isSigned() &&
         (blocks.getStorageType().isSignlessInteger(4) ||
          blocks.getStorageType().isSignlessInteger(8));
}

static bool isHalf(Type type) { return type.isF16() || type.isBF16(); }

static bool isIntegerBias(Type type) {
  return type.isSignlessInteger(32) || type.isSignlessInteger(64) ||
         isUniform(type, 32);
}

static bool isLegal(Type input, Type weights, Type bias, Type result) {
  if (input.isF32())
    return (weights.isF32() || isHalf(weights) || isUniform(weights, 8) ||
            isInBlocks(weights)) &&
           (!bias || bias.isF32()) && result.isF32();
  if (isHalf(input))
    return weights == input && (!bias || bias == input || bias.isF32()) &&
           (result == input || result.isF32());
  if (input.isF64() || input.isSignlessInteger(32) ||
      input.isSignlessInteger(64))
    return weights == input && (!bias || bias == input) && result == input;
  if (bias && !isIntegerBias(bias))
    return false;
  if (isUniform(input, 8))
    return isUniform(weights, 8) &&
           (isUniform(result, 8) || result.isSignlessInteger(32));
  return isUniform(input, 16) && isUniform(result, 16) &&
         (isUniform(weights, 8) || isUniform(weights, 16));
}

static bool hasZeroPoint(Type type) {
  if (auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(type))
    return llvm::any_of(perAxis.getZeroPoints(),
                        [](int64_t zero) { return zero != 0; });
  auto perTensor = dyn_cast<UniformQuantizedType>(type);
  return perTensor && perTensor.getZeroPoint() != 0;
}

static LogicalResult verifyScaleAxis(Operation *op, Type type, StringRef name,
                                     int64_t axis) {
  auto perAxis = dyn_cast<UniformQuantizedPerAxisType>(type);
  if (perAxis && perAxis.getQuantizedDimension() != axis)
    return op->emitOpError()
           << "has scales along axis " << perAxis.getQuantizedDimension()
           << " of the " << name << ", but N is axis " << axis;
  return success();
}

FailureOr<int64_t> ref::verifyBlocks(Operation *op, Type type,
                                     std::optional<int64_t> axis) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || !tensor.hasStaticShape() ||
      !isInBlocks(tensor.getElementType()))
    return op->emitOpError("needs blocks of signed i4 or i8 that stand for "
                           "f32, in a tensor of static sizes");
  auto blocks = cast<UniformQuantizedSubChannelType>(tensor.getElementType());
  SmallVector<int64_t> counts(tensor.getRank(), 1);
  for (auto [each, size] : blocks.getBlockSizeInfo()) {
    if (each >= tensor.getRank() || tensor.getDimSize(each) % size != 0)
      return op->emitOpError("has blocks of ")
             << size << " along axis " << each
             << ", which do not divide that of the weights";
    counts[each] = tensor.getDimSize(each) / size;
    if (size == 1 || counts[each] == 1)
      continue;
    if (axis.value_or(each) != each)
      return op->emitOpError("has blocks along axis ")
             << each << ", but can have them only along axis " << *axis;
    axis = each;
  }
  if (blocks.getScales().getType().getShape() != ArrayRef(counts) ||
      counts.empty())
    return op->emitOpError("needs a scale for each of ")
           << llvm::product_of(counts)
           << " blocks, nested as the weights' axes are";
  return axis.value_or(tensor.getRank() - 1);
}

LogicalResult ref::verifyProductTypes(Operation *op, int64_t columnAxis,
                                      int64_t depthAxis) {
  Type input = getElementTypeOrSelf(op->getOperand(0));
  Type weights = getElementTypeOrSelf(op->getOperand(1));
  Type bias = op->getNumOperands() > 2 ? getElementTypeOrSelf(op->getOperand(2))
                                       : Type();
  Type result = getElementTypeOrSelf(op->getResult(0));

  // T1
  if (!isLegal(input, weights, bias, result)) {
    InFlightDiagnostic error = op->emitOpError("cannot take ");
    error << input << " x " << weights;
    if (bias)
      error << " + " << bias;
    return error << " -> " << result
                 << "; the legal element types are\n"
                    "  f32 x (f32, f16, bf16, q8 or blocks) + f32 -> f32\n"
                    "  f16 x f16 + (f16 or f32) -> (f16 or f32)\n"
                    "  bf16 x bf16 + (bf16 or f32) -> (bf16 or f32)\n"
                    "  q8 x q8 + integer -> (q8 or i32)\n"
                    "  q16 x (q8 or q16) + integer -> q16\n"
                    "  f64, i32 or i64 throughout\n"
                    "where q8 is !quant.uniform<i8:f32> or <u8:f32>, q16 is "
                    "<i16:f32>, blocks are a sub-channel type of i4 or i8, and "
                    "an integer bias is i32, i64 or <i32:f32>";
  }
  // T2
  for (Type type : {input, result})
    if (isa<UniformQuantizedPerAxisType>(type))
      return op->emitOpError("takes per-axis types for weights and bias only, "
                             "but its input or result is ")
             << type;
  // T3
  if (failed(verifyScaleAxis(op, weights, "weights", columnAxis)) ||
      (bias && failed(verifyScaleAxis(op, bias, "bias", 0))))
    return failure();
  // T5
  if (bias && hasZeroPoint(bias))
    return op->emitOpError("needs a bias with zero point 0, but it is ")
           << bias;
  // T6
  if (isInBlocks(weights))
    return verifyBlocks(op, op->getOperand(1).getType(), depthAxis);
  return success();
}

ref::Size ref::matchScaleCount(SizeAlgebra &sizes, Value operand,
                               StringRef name, Size n) {
  auto perAxis =
      dyn_cast<UniformQuantizedPerAxisType>(getElementTypeOrSelf(operand));
  if (!perAxis)
    return n;
  // T4
  auto count = static_cast<int64_t>(perAxis.getScales().size());
  return sizes.same(n, sizes.constant(count),
                    "has N = {0} but {1} scales for the " + name);
}

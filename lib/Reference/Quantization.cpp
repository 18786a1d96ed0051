#include "Reference/Quantization.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

static quant::UniformQuantizedPerAxisType perAxisTypeOf(Value value) {
  return dyn_cast<quant::UniformQuantizedPerAxisType>(
      getElementTypeOrSelf(value));
}

std::optional<Quantizer> Quantizer::of(Value value, int64_t channel) {
  auto make = [](quant::QuantizedType type, double scale, int64_t zero) {
    return Quantizer{static_cast<float>(scale), static_cast<double>(zero),
                     static_cast<double>(type.getStorageTypeMin()),
                     static_cast<double>(type.getStorageTypeMax())};
  };
  if (auto type = perAxisTypeOf(value))
    return make(type, type.getScales()[channel], type.getZeroPoints()[channel]);
  if (auto type =
          dyn_cast<quant::UniformQuantizedType>(getElementTypeOrSelf(value)))
    return make(type, type.getScale(), type.getZeroPoint());
  return std::nullopt;
}

double Quantizer::fromSteps(float steps) const {
  double rounded = std::isnan(steps) ? 0 : std::nearbyint(steps);
  return std::clamp(rounded + zero, min, max);
}

LogicalResult reference::checkScaleCount(Operation *op, Value value,
                                         Index shape) {
  auto type = perAxisTypeOf(value);
  if (!type)
    return success();
  auto axis = static_cast<size_t>(type.getQuantizedDimension());
  auto count = static_cast<int64_t>(type.getScales().size());
  if (axis < shape.size() && shape[axis] == count)
    return success();
  return op->emitOpError("has ")
         << count << " scales for axis " << axis << " of " << toString(shape);
}

/// Converts each element with the quantizer that `quantized` has there.
template <typename Convert>
static SharedTensor convertEach(Operation *op, Value quantized,
                                const Tensor &input, Convert convert) {
  if (failed(checkScaleCount(op, quantized, input.shape())))
    return nullptr;
  if (!Quantizer::of(quantized))
    return refuse(op, "needs a per-tensor or per-axis type, not {0}",
                  quantized.getType());
  SharedTensor result = create(op->getResult(0), input.shape());
  if (!result)
    return nullptr;
  auto perAxis = perAxisTypeOf(quantized);
  forEachIndex(input.shape(), [&](Index index, int64_t position) {
    int64_t channel = perAxis ? index[perAxis.getQuantizedDimension()] : 0;
    result->set(position, convert(*Quantizer::of(quantized, channel),
                                  input.get(position)));
  });
  return result;
}

SharedTensor reference::run(quant::QuantizeCastOp op, const Tensor &input) {
  return convertEach(op, op.getResult(), input,
                     [](const Quantizer &quantizer, double real) {
                       return quantizer.quantize(static_cast<float>(real));
                     });
}

SharedTensor reference::withoutBlocks(Value value, const SharedTensor &tensor) {
  const Tensor &stored = *tensor;
  auto type = dyn_cast<quant::UniformQuantizedSubChannelType>(
      getElementTypeOrSelf(value));
  if (!type || !type.isSigned() || stored.type() != ElementType::I8)
    return tensor;
  llvm::Expected<Tensor> real =
      Tensor::create(ElementType::F32, stored.shape());
  if (!real) {
    emitError(value.getLoc(), llvm::toString(real.takeError()));
    return nullptr;
  }
  auto scales = type.getScales().getValues<APFloat>();
  auto zeros = type.getZeroPoints().getValues<APInt>();
  Index counts = type.getScales().getType().getShape();
  forEachIndex(stored.shape(), [&](Index index, int64_t position) {
    int64_t block = 0;
    for (auto [i, size, count] : llvm::zip(index, stored.shape(), counts))
      block = block * count + i * count / size;
    int64_t steps = llvm::SignExtend64(integerAt(stored, position),
                                       type.getStorageTypeIntegralWidth()) -
                    zeros[block].getSExtValue();
    real->set(position,
              static_cast<float>(steps) *
                  static_cast<float>(scales[block].convertToDouble()));
  });
  return std::make_shared<Tensor>(std::move(*real));
}

SharedTensor reference::run(quant::DequantizeCastOp op,
                            const SharedTensor &input) {
  if (SharedTensor real = withoutBlocks(op.getInput(), input); real != input)
    return real ? copyAs(op, *real, real->shape()) : nullptr;
  return convertEach(op, op.getInput(), *input,
                     [](const Quantizer &quantizer, double stored) {
                       return quantizer.dequantize(stored);
                     });
}

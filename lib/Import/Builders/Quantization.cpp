// The casts are never built with folding: upstream folds dcast(qcast(x)) to x,
// which drops the rounding.

#include "Import/Builders/Quantization.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Products.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"

#include <cmath>

namespace mlir::ref::importer {

using quant::QuantizedType;

bool isQuantized(Type element) { return isa<QuantizedType>(element); }

bool isUsableScale(double scale) {
  return scale >= std::numeric_limits<float>::denorm_min() &&
         scale <= std::numeric_limits<float>::max();
}

Type quantizedType(RankedTensorType plain, ArrayRef<double> scales,
                   ArrayRef<int64_t> zeros, int64_t axis) {
  Type element = plain.getElementType();
  unsigned bits = element.getIntOrFloatBitWidth();
  bool isSigned = !element.isUnsignedInteger();
  require(element.isInteger() && bits >= 8 && bits <= 32,
          "{0} cannot be quantized", describe(element));
  require(!scales.empty() &&
              (zeros.size() == 1 || zeros.size() == scales.size()),
          "it has {0} scales but {1} zero points", scales.size(), zeros.size());
  for (double scale : scales)
    require(isUsableScale(scale), "a scale of {0:e} is not positive and finite",
            scale);
  for (int64_t zero : zeros)
    require(llvm::isInt<32>(zero), "a zero point of {0} is out of range", zero);

  unsigned flags = isSigned ? quant::QuantizationFlags::Signed : 0;
  Type storage = storageType(element);
  Type f32 = Float32Type::get(plain.getContext());
  int64_t least = QuantizedType::getDefaultMinimumForInteger(isSigned, bits);
  int64_t most = QuantizedType::getDefaultMaximumForInteger(isSigned, bits);
  if (scales.size() == 1)
    return quant::UniformQuantizedType::get(flags, storage, f32, scales[0],
                                            zeros[0], least, most);
  axis = axisOf(axis, plain.getRank());
  require(plain.isDynamicDim(axis) ||
              plain.getDimSize(axis) == static_cast<int64_t>(scales.size()),
          "it has {0} scales for an axis of size {1}", scales.size(),
          plain.getDimSize(axis));
  Integers eachZero(zeros);
  eachZero.resize(scales.size(), zeros[0]);
  return quant::UniformQuantizedPerAxisType::get(flags, storage, f32, scales,
                                                 eachZero, axis, least, most);
}

Type plainType(Type element) {
  auto quantized = dyn_cast<QuantizedType>(element);
  if (!quantized)
    return element;
  return IntegerType::get(
      element.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

Value quantizedSource(Value x) {
  auto cast = x.getDefiningOp<quant::DequantizeCastOp>();
  return cast && Quantization::of(cast.getInput().getType()) ? cast.getInput()
                                                             : Value();
}

Value dequantize(GraphBuilder &b, Value x) {
  if (!isQuantized(elementOf(x)))
    return x;
  Shape shape = b.shapeOf(x);
  return b.shaped(
      quant::DequantizeCastOp::create(b, typeOf(x).clone(b.getF32Type()), x),
      shape);
}

Value quantize(GraphBuilder &b, Value x, Type quantized) {
  if (auto cast = x.getDefiningOp<quant::DequantizeCastOp>();
      cast && elementOf(cast.getInput()) == quantized)
    return cast.getInput();
  if (elementOf(x) == quantized)
    return x;
  if (Value product = absorbQuantize(b, x, quantized))
    return product;
  x = convert(b, dequantize(b, x), b.getF32Type());
  Shape shape = b.shapeOf(x);
  auto op = quant::QuantizeCastOp::create(b, typeOf(x).clone(quantized), x);
  requireValid(op);
  return b.shaped(op, shape);
}

} // namespace mlir::ref::importer

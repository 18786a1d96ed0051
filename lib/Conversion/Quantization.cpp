#include "Conversion/Quantization.h"

#include "Conversion/WeightsInBlocks.h"
#include "RefOps/Conversion/Passes.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::ref {
#define GEN_PASS_DEF_LOWERQUANTCASTSPASS
#include "RefOps/Conversion/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

std::optional<Quantization> Quantization::of(Type type) {
  type = getElementTypeOrSelf(type);
  Quantization result;
  if (auto perTensor = dyn_cast<quant::UniformQuantizedType>(type)) {
    result.scales = {perTensor.getScale()};
    result.zeros = {perTensor.getZeroPoint()};
  } else if (auto perAxis =
                 dyn_cast<quant::UniformQuantizedPerAxisType>(type)) {
    result.scales.assign(perAxis.getScales());
    result.zeros.assign(perAxis.getZeroPoints());
    result.axis = perAxis.getQuantizedDimension();
  } else {
    return std::nullopt;
  }
  for (double &scale : result.scales)
    scale = static_cast<float>(scale);
  auto quantized = cast<quant::QuantizedType>(type);
  result.storage = IntegerType::get(type.getContext(),
                                    quantized.getStorageTypeIntegralWidth());
  result.isSigned = quantized.isSigned();
  result.least = quantized.getStorageTypeMin();
  result.most = quantized.getStorageTypeMax();
  return result;
}

double Quantization::largestMagnitude() const {
  double count = std::ldexp(1.0, static_cast<int>(storage.getWidth()));
  double lowest = isSigned ? -count / 2 : 0, largest = 0;
  for (int64_t zero : zeros)
    largest = std::max({largest, static_cast<double>(zero) - lowest,
                        lowest + count - 1 - static_cast<double>(zero)});
  return largest;
}

Value ref::storageOf(OpsBuilder &b, Value value) {
  std::optional<Quantization> quantization = Quantization::of(value.getType());
  if (!quantization)
    return value;
  return b.createOrFold<quant::StorageCastOp>(
      withElements(value.getType(), quantization->storage), value);
}

/// Whether f32 and i32 hold every q - zero exactly.
static bool isSmall(const Quantization &quantization) {
  return quantization.largestMagnitude() < (1 << 24);
}

/// Applies `body` to a scalar, or to each element of a tensor. The parameters
/// are scalars, or vectors along `axis`.
static Value mapValue(OpsBuilder &b, Value value, Type resultType,
                      ArrayRef<Value> parameters, unsigned axis, BodyFn body) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return body(llvm::to_vector(
        llvm::concat<const Value>(ArrayRef(value), parameters)));
  SmallVector<Indexed> inputs{whole(value)};
  for (Value parameter : parameters)
    inputs.push_back(along(parameter, type.getRank(), axis));
  return mapElements(b, resultType, inputs, body);
}

/// The zero points, and the bounds less the zero points, for `saturate`.
static SmallVector<Value> saturation(OpsBuilder &b,
                                     const Quantization &result) {
  Type real = isSmall(result) ? Type(b.getF32Type()) : b.getF64Type();
  auto lessZero = [&](int64_t bound) {
    return vectorOrScalar(
        b, real, llvm::map_to_vector(result.zeros, [&](int64_t zero) {
          return static_cast<double>(bound) - static_cast<double>(zero);
        }));
  };
  return {vectorOrScalar(b, b.getIntegerType(isSmall(result) ? 32 : 64),
                         result.zeros),
          lessZero(result.least), lessZero(result.most)};
}

/// Clamps before the conversion to an integer, which would overflow. That gives
/// the same result as clamping last, since the bounds are whole numbers.
static Value saturate(OpsBuilder &b, Value steps, ValueRange saturation,
                      Type storage) {
  Value zero = saturation[0];
  steps = convertElements(b, steps, saturation[1].getType());
  steps = clamp(b, steps, saturation[1], saturation[2]);
  steps =
      convertElements(b, math::RoundEvenOp::create(b, steps), zero.getType());
  return convertElements(b, arith::AddIOp::create(b, steps, zero), storage);
}

Value ref::requantize(OpsBuilder &b, Value value, Indexed multiplier,
                      double largest, const Quantization &result) {
  SmallVector<Indexed> inputs{whole(value), multiplier};
  for (Value parameter : saturation(b, result))
    inputs.push_back(along(parameter, multiplier.map.getNumDims(), 0));
  return mapElements(b, result.storage, inputs, [&](ValueRange in) {
    Value real = convertElements(b, in[0], b.getF32Type());
    Value steps = arith::MulFOp::create(b, real, in[1]);
    if (!isSmall(result) || result.zeros.size() > 1 || largest > 0x1p30)
      return saturate(b, steps, in.slice(2, 3), result.storage);
    // Instructions that narrow integers clamp them for free. After a ReLU, that
    // takes no zero point.
    Type i32 = b.getI32Type();
    int64_t late = result.zeros[0] == result.least ? result.least : 0;
    auto number = [&](int64_t n) { return integerConstant(b, i32, n); };
    steps = convertElements(b, math::RoundEvenOp::create(b, steps), i32);
    steps =
        b.createOrFold<arith::AddIOp>(steps, number(result.zeros[0] - late));
    Value least = number(result.least - late);
    steps = clamp(b, steps, least, number(result.most - late));
    return convertElements(
        b, b.createOrFold<arith::AddIOp>(steps, number(late)), result.storage);
  });
}

Value ref::quantize(OpsBuilder &b, Value real, const Quantization &result) {
  Type f32 = b.getF32Type();
  SmallVector<Value> parameters{vectorOrScalar(b, f32, result.scales)};
  llvm::append_range(parameters, saturation(b, result));
  return mapValue(
      b, real, result.storage, parameters, result.axis, [&](ValueRange in) {
        Value steps =
            arith::DivFOp::create(b, convertElements(b, in[0], f32), in[1]);
        Value isNumber =
            arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, steps, steps);
        steps = arith::SelectOp::create(b, isNumber, steps,
                                        floatConstant(b, f32, 0));
        return saturate(b, steps, in.slice(2, 3), result.storage);
      });
}

Value ref::dequantize(OpsBuilder &b, Value quantized) {
  Quantization from = *Quantization::of(quantized.getType());
  Type f32 = b.getF32Type(),
       integer = b.getIntegerType(isSmall(from) ? 32 : 64);
  Value scales = vectorOrScalar(b, f32, from.scales);
  Value zeros = vectorOrScalar(b, integer, from.zeros);
  return mapValue(
      b, storageOf(b, quantized), f32, {scales, zeros}, from.axis,
      [&](ValueRange in) {
        Value steps = convertElements(b, in[0], integer, from.isSigned);
        if (!isZeroInteger(zeros))
          steps = arith::SubIOp::create(b, steps, in[2]);
        return arith::MulFOp::create(b, convertElements(b, steps, f32), in[1]);
      });
}

static LogicalResult lowerCast(Operation *op) {
  Value input = op->getOperand(0);
  Type resultType = op->getResult(0).getType();
  bool quantizes = isa<quant::QuantizeCastOp>(op);
  Type quantizedType = quantizes ? resultType : input.getType();
  std::optional<Quantization> quantization = Quantization::of(quantizedType);
  if (!quantization || isa<UnrankedTensorType>(quantizedType))
    return op->emitOpError("needs a ranked, per-tensor or per-axis type, not ")
           << quantizedType;

  OpsBuilder b(op->getLoc(), op);
  Value result = quantizes ? quantize(b, input, *quantization)
                           : convertElements(b, dequantize(b, input),
                                             getElementTypeOrSelf(resultType));
  if (quantizes)
    result = quant::StorageCastOp::create(b, resultType, result);
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
  return success();
}

LogicalResult ref::lowerQuantCasts(Operation *root) {
  if (failed(lowerBlocks(root)))
    return failure();
  return failure(
      root->walk([](Operation *op) {
            if (!isa<quant::QuantizeCastOp, quant::DequantizeCastOp>(op))
              return WalkResult::advance();
            return WalkResult(lowerCast(op));
          })
          .wasInterrupted());
}

namespace {
struct LowerQuantCasts : ref::impl::LowerQuantCastsPassBase<LowerQuantCasts> {
  void runOnOperation() final {
    if (failed(lowerQuantCasts(getOperation())))
      signalPassFailure();
  }
};
} // namespace

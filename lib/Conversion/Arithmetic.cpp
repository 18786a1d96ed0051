#include "Conversion/Arithmetic.h"

#include "Conversion/Quantization.h"
#include "Support/Constants.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>
#include <limits>

using namespace mlir;
using namespace mlir::ref;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kTwoTo31 = 0x1p31;
/// Leaves room to add any sum without overflowing 64 bits, and is far past the
/// point where results saturate.
constexpr int64_t kLargestBias = int64_t{1} << 62;

static std::pair<double, double> boundsOf(Activation activation) {
  switch (activation) {
  case Activation::Relu:
    return {0, kInfinity};
  case Activation::Relu6:
    return {0, 6};
  case Activation::ReluN1To1:
    return {-1, 1};
  case Activation::None:
    break;
  }
  return {-kInfinity, kInfinity};
}

static unsigned columnLoop(const ProductForm &form) {
  return form.resultMap.getNumDims() - 2;
}

static unsigned columnAxis(const ProductForm &form) {
  return *form.resultMap.getResultPosition(
      getAffineDimExpr(columnLoop(form), form.resultMap.getContext()));
}

/// A scalar, or a vector along the result's columns.
static Indexed perColumn(const ProductForm &form, Value value) {
  return along(value, form.resultMap.getNumResults(), columnAxis(form));
}

static Value buildSums(OpsBuilder &b, const ProductForm &form, Type sumType) {
  if (getConstantIntValue(form.k) == 0)
    return filled(b, form.resultShape,
                  arith::ConstantOp::create(b, b.getZeroAttr(sumType)));

  struct Factor {
    bool isSigned = true;
    std::optional<size_t> zero;
  };
  SmallVector<Indexed> inputs;
  for (const Indexed &operand : {form.lhs, form.rhs})
    inputs.push_back({storageOf(b, operand.value), operand.map});
  SmallVector<Factor, 2> factors;
  for (Value operand : {form.lhs.value, form.rhs.value}) {
    Factor &factor = factors.emplace_back();
    std::optional<Quantization> from = Quantization::of(operand.getType());
    factor.isSigned = !from || from->isSigned;
    if (!from || llvm::all_of(from->zeros, [](int64_t z) { return z == 0; }))
      continue;
    factor.zero = inputs.size();
    Value zeros = sumType.isFloat()
                      ? vectorOrScalar(b, sumType,
                                       llvm::to_vector_of<double>(from->zeros))
                      : vectorOrScalar(b, sumType, from->zeros);
    inputs.push_back(
        along(zeros, form.resultMap.getNumDims(), columnLoop(form)));
  }

  Value sums = sumElements(
      b, form.resultShape, sumType, form.resultMap, inputs, [&](ValueRange in) {
        ArithBuilder arith(b, b.getLoc());
        SmallVector<Value, 2> widened;
        for (auto [side, factor] : llvm::enumerate(factors)) {
          Value value = convertElements(b, in[side], sumType, factor.isSigned);
          widened.push_back(factor.zero ? arith.sub(value, in[*factor.zero])
                                        : value);
        }
        return arith.mul(widened[0], widened[1]);
      });
  if (form.schedule)
    sums.getDefiningOp()->setAttr(kScheduleAttr, form.schedule);
  return sums;
}

/// Of an input that is not quantized: floats, or integers that wrap.
static Value buildPlainProduct(OpsBuilder &b, const ProductForm &form) {
  Type sumType = getElementTypeOrSelf(form.lhs.value);
  if (sumType.isF16() || sumType.isBF16())
    sumType = b.getF32Type();
  Value sums = buildSums(b, form, sumType);
  std::optional<Quantization> weights =
      Quantization::of(form.rhs.value.getType());
  if (!weights && !form.bias && form.activation == Activation::None &&
      form.resultElementType == sumType)
    return sums;

  SmallVector<Indexed> inputs{whole(sums)};
  if (weights)
    inputs.push_back(
        perColumn(form, vectorOrScalar(b, sumType, weights->scales)));
  if (form.bias)
    inputs.push_back(perColumn(form, form.bias));
  auto bound = [&](double value) {
    return std::isinf(value) ? Value() : floatConstant(b, sumType, value);
  };
  return mapElements(b, form.resultElementType, inputs, [&](ValueRange in) {
    Value value = in[0];
    if (weights)
      value = arith::MulFOp::create(b, value, in[1]);
    if (form.bias)
      value =
          ArithBuilder(b, b.getLoc())
              .add(value, convertElements(b, in[inputs.size() - 1], sumType));
    Value least = bound(boundsOf(form.activation).first);
    value = clamp(b, value, least, bound(boundsOf(form.activation).second));
    return convertElements(b, value, form.resultElementType);
  });
}

namespace {

/// A bias in units of input scale times weight scale.
struct IntegerBias {
  Value values;
  double largestMagnitude = 0;
};

} // namespace

static IntegerBias constantBias(OpsBuilder &b, SmallVector<int64_t> values,
                                const std::optional<Quantization> &own,
                                ArrayRef<double> unit, double largestSum) {
  IntegerBias bias;
  for (auto [column, value] : llvm::enumerate(values)) {
    if (own)
      value = static_cast<int64_t>(std::clamp<double>(
          std::nearbyint(static_cast<double>(value) * own->scale(column) /
                         unit[unit.size() == 1 ? 0 : column]),
          -kLargestBias, kLargestBias));
    value = std::clamp(value, -kLargestBias, kLargestBias);
    bias.largestMagnitude =
        std::max(bias.largestMagnitude, std::abs(static_cast<double>(value)));
  }
  bool fits = largestSum + bias.largestMagnitude < kTwoTo31;
  bias.values = vectorOrScalar(b, b.getIntegerType(fits ? 32 : 64), values);
  return bias;
}

static Value clampBias(OpsBuilder &b, Value bias) {
  Type type = bias.getType();
  auto bound = [&](int64_t limit) {
    return type.isFloat() ? floatConstant(b, type, static_cast<double>(limit))
                          : integerConstant(b, type, limit);
  };
  Value least = bound(-kLargestBias);
  return clamp(b, bias, least, bound(kLargestBias));
}

static IntegerBias prepareBias(OpsBuilder &b, Value bias, const Quantization &x,
                               const Quantization &w, double largestSum) {
  std::optional<Quantization> own = Quantization::of(bias.getType());
  SmallVector<double> unit = llvm::map_to_vector(
      w.scales, [&](double scale) { return x.scale(0) * scale; });
  auto type = cast<RankedTensorType>(bias.getType());
  if (std::optional<ConstantBytes> bytes = ConstantBytes::of(bias);
      bytes && type.hasStaticShape())
    return constantBias(
        b,
        llvm::map_to_vector(llvm::seq(type.getNumElements()),
                            [&](int64_t i) { return bytes->integer(i); }),
        own, unit, largestSum);
  if (!own && type.getElementTypeBitWidth() < 64)
    return {bias, kInfinity};
  if (!own)
    return {mapElements(b, b.getI64Type(), whole(bias),
                        [&](ValueRange in) { return clampBias(b, in[0]); }),
            kInfinity};

  Type f64 = b.getF64Type();
  SmallVector<Indexed> inputs{whole(storageOf(b, bias)),
                              along(vectorOrScalar(b, f64, own->scales), 1, 0),
                              along(vectorOrScalar(b, f64, unit), 1, 0)};
  Value rescaled = mapElements(b, b.getI64Type(), inputs, [&](ValueRange in) {
    Value real =
        arith::MulFOp::create(b, convertElements(b, in[0], f64), in[1]);
    Value steps =
        math::RoundEvenOp::create(b, arith::DivFOp::create(b, real, in[2]));
    return convertElements(b, clampBias(b, steps), b.getI64Type());
  });
  return {rescaled, kInfinity};
}

/// The result's quantization, with its bounds narrowed by the activation.
static Quantization withActivation(Quantization result, Activation activation) {
  auto quantized = [&](double bound) {
    double steps = std::nearbyint(static_cast<float>(bound) /
                                  static_cast<float>(result.scale(0)));
    return static_cast<int64_t>(std::clamp(
        steps + static_cast<double>(result.zeros[0]),
        static_cast<double>(result.least), static_cast<double>(result.most)));
  };
  auto [least, most] = boundsOf(activation);
  std::tie(result.least, result.most) =
      std::pair(quantized(least), quantized(most));
  return result;
}

double QuantizedSums::largest() const {
  std::optional<int64_t> terms = getConstantIntValue(k);
  return terms ? static_cast<double>(*terms) * input.largestMagnitude() *
                     weights.largestMagnitude()
               : kInfinity;
}

IntegerType QuantizedSums::type() const {
  return IntegerType::get(input.storage.getContext(),
                          largest() < kTwoTo31 ? 32 : 64);
}

Value ref::finishSums(OpsBuilder &b, const QuantizedSums &sums,
                      Type resultElementType) {
  const Quantization &x = sums.input, &w = sums.weights;
  double largestSum = sums.largest();
  Value total = sums.values;
  auto byColumn = [&](Value value) {
    return along(value, whole(total).map.getNumDims(), sums.columnAxis);
  };

  if (sums.bias) {
    IntegerBias bias = prepareBias(b, sums.bias, x, w, largestSum);
    largestSum += bias.largestMagnitude;
    Type type = b.getIntegerType(largestSum < kTwoTo31 ? 32 : 64);
    total = mapElements(
        b, type, {whole(total), byColumn(bias.values)}, [&](ValueRange in) {
          Value sum = convertElements(b, in[0], type);
          return arith::AddIOp::create(b, sum, convertElements(b, in[1], type));
        });
  }

  if (std::optional<Quantization> y = Quantization::of(resultElementType)) {
    SmallVector<double> multipliers =
        llvm::map_to_vector(w.scales, [&](double scale) -> double {
          auto unit = static_cast<float>(x.scale(0) * scale);
          // An infinity would turn a sum of 0 into NaN.
          return std::min(unit / static_cast<float>(y->scale(0)),
                          std::numeric_limits<float>::max());
        });
    return requantize(
        b, total, byColumn(vectorOrScalar(b, b.getF32Type(), multipliers)),
        std::min(largestSum, 0x1p64) * *llvm::max_element(multipliers),
        withActivation(*y, sums.activation));
  }
  if (getElementTypeOrSelf(total) == resultElementType)
    return total;
  return mapElements(b, resultElementType, whole(total), [&](ValueRange in) {
    Value least = integerConstant(b, in[0].getType(), INT32_MIN);
    Value most = integerConstant(b, in[0].getType(), INT32_MAX);
    return convertElements(b, clamp(b, in[0], least, most), resultElementType);
  });
}

Value ref::buildProduct(OpsBuilder &b, const ProductForm &form) {
  std::optional<Quantization> input =
      Quantization::of(form.lhs.value.getType());
  if (!input)
    return buildPlainProduct(b, form);
  QuantizedSums sums{*input, *Quantization::of(form.rhs.value.getType()),
                     form.k};
  sums.values = buildSums(b, form, sums.type());
  sums.columnAxis = columnAxis(form);
  sums.bias = form.bias;
  sums.activation = form.activation;
  return finishSums(b, sums, form.resultElementType);
}

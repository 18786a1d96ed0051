// ONNX keeps scales and zero points in tensors of their own. Constant ones
// become quantized types. Others cannot, so they are applied by plain
// arithmetic.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Quantization.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Onnx/Node.h"
#include "Import/Onnx/Tensors.h"

namespace mlir::ref::importer {

namespace {

struct Parameters {
  Value scale;
  /// May be null.
  Value zero;
  /// Where vectors of them run.
  int64_t axis;

  /// The quantized type for `plain`, or null if there is none.
  Type asType(RankedTensorType plain) const {
    if (!dataOf(scale) || rankOf(scale) > 1 || (zero && !dataOf(zero)))
      return {};
    SmallVector<double> scales = realsOf(scale, "scale");
    if (!llvm::all_of(scales, isUsableScale))
      return {};
    return quantizedType(plain, scales,
                         zero ? integersOf(zero, "zero point") : Integers{0},
                         axis);
  }

  /// The scale or the zero point, ready to broadcast to `x`.
  Value spread(GraphBuilder &b, Value parameter, Value x, Type element) const {
    parameter = convert(b, parameter, element);
    if (rankOf(parameter) != 1)
      return parameter;
    if (typeOf(parameter).getDimSize(0) == 1)
      return reshape(b, parameter, {});
    return padRank(b, parameter, rankOf(x) - axisOf(axis, rankOf(x)));
  }
};

} // namespace

static void requireIntegers(Type element) {
  require(element.isInteger(8) || element.isInteger(16) ||
              element.isSignlessInteger(32),
          "{0} cannot be quantized", describe(element));
}

/// `x - zero` as i32.
static Value centred(GraphBuilder &b, Value x, const Parameters &with) {
  Value wide = convert(b, x, b.getI32Type());
  if (!with.zero)
    return wide;
  return binary(b, Binary::Sub, wide,
                with.spread(b, with.zero, x, b.getI32Type()));
}

static Value dequantizeLinear(GraphBuilder &b, Value x,
                              const Parameters &with) {
  requireIntegers(elementOf(x));
  if (Type quantized = with.asType(typeOf(x)))
    return dequantize(b, b.retype(x, quantized));
  Type f32 = b.getF32Type();
  Value steps = convert(b, centred(b, x, with), f32);
  return binary(b, Binary::Mul, steps, with.spread(b, with.scale, x, f32));
}

static Value quantizeLinear(GraphBuilder &b, Value x, const Parameters &with,
                            Type element) {
  requireIntegers(element);
  if (Type quantized = with.asType(typeOf(x).clone(element)))
    return b.retype(quantize(b, x, quantized), element);
  Type f32 = b.getF32Type();
  x = convert(b, x, f32);
  Value steps = binary(b, Binary::Div, x, with.spread(b, with.scale, x, f32));
  steps = unary(b, Unary::Round, steps);
  if (with.zero) {
    Value zero = with.spread(b, with.zero, x, f32);
    Value isNumber = binary(b, Binary::Equal, steps, steps);
    steps = select(b, isNumber, binary(b, Binary::Add, steps, zero), zero);
  }
  return convert(b, steps, element);
}

static Parameters parametersOf(const Node &n) {
  require(n.integer("block_size", 0) == 0,
          "quantization by blocks is not supported");
  return {n.input(1), n.optionalInput(2), n.integer("axis", 1)};
}

static Type outputType(const Node &n, Type otherwise) {
  int64_t code = n.integer("output_dtype", 0);
  return code ? onnxElementType(n.b, code) : otherwise;
}

static Values importDequantize(const Node &n) {
  Value real = dequantizeLinear(n.b, n.input(0), parametersOf(n));
  return {convert(n.b, real, outputType(n, elementOf(n.input(1))))};
}

static Values importQuantize(const Node &n) {
  Parameters with = parametersOf(n);
  Type element = with.zero
                     ? elementOf(with.zero)
                     : outputType(n, n.b.getIntegerType(8, /*isSigned=*/false));
  return {quantizeLinear(n.b, n.input(0), with, element)};
}

static Values importDynamicQuantize(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  Type f32 = b.getF32Type(), u8 = b.getIntegerType(8, /*isSigned=*/false);
  Value zero = scalar(b, f32, 0);
  auto bound = [&](Binary kind) {
    return binary(b, kind, reduce(b, kind, x, allAxes(x), false), zero);
  };
  Value least = bound(Binary::Min);
  Value width = binary(b, Binary::Sub, bound(Binary::Max), least);
  // As in ONNX Runtime, a tensor of zeros gets a scale of 1.
  Value steps = binary(b, Binary::Div, width, scalar(b, f32, 255));
  Value scale = select(b, binary(b, Binary::Equal, width, zero),
                       scalar(b, f32, 1), steps);
  Value zeroPoint =
      quantizeLinear(b, unary(b, Unary::Neg, least), {scale, {}, 0}, u8);
  return {quantizeLinear(b, x, {scale, zeroPoint, 0}, u8), scale, zeroPoint};
}

static Values importQLinearMatMul(const Node &n) {
  GraphBuilder &b = n.b;
  Value lhs = dequantizeLinear(b, n.input(0), {n.input(1), n.input(2), -2});
  Value rhs = dequantizeLinear(b, n.input(3), {n.input(4), n.input(5), -1});
  return {quantizeLinear(b, matmul(b, lhs, rhs), {n.input(6), n.input(7), -2},
                         elementOf(n.input(7)))};
}

/// The sum of each column of `rhs - zeros`, as a row.
static Value columnSums(GraphBuilder &b, Value rhs, ArrayRef<int64_t> zeros,
                        Value zeroTensor) {
  if (!dataOf(rhs) || rankOf(rhs) != 2 || typeOf(rhs).getNumElements() == 0)
    return reduce(b, Binary::Add, centred(b, rhs, {{}, zeroTensor, -1}), -2,
                  /*keepDims=*/true);
  int64_t columns = typeOf(rhs).getDimSize(1);
  SmallVector<uint32_t> sums(columns);
  for (auto [index, weight] : llvm::enumerate(integersOf(rhs, "weights")))
    sums[index % columns] += weight - zeros[index % zeros.size()];
  return constant(
      b, tensorType(columns, b.getI32Type()),
      {reinterpret_cast<char *>(sums.data()), sums.size_in_bytes()});
}

/// A type can hold one constant zero point for the left operand, and one a
/// column for the right. Any other is taken off afterwards, by
///
///   (x - p)(y - q) = x y - p sum(y) - q sum(x - p)
static Values importMatMulInteger(const Node &n) {
  GraphBuilder &b = n.b;
  Type i32 = b.getI32Type();
  Value lhs = n.input(0), rhs = n.input(1);
  SmallVector<int64_t, 2> added;
  if (rankOf(lhs) == 1) {
    lhs = unsqueeze(b, lhs, {0});
    added.push_back(-2);
  }
  if (rankOf(rhs) == 1) {
    rhs = unsqueeze(b, rhs, {1});
    added.push_back(-1);
  }
  Parameters left{{}, n.optionalInput(2), -2},
      right{{}, n.optionalInput(3), -1};
  bool typesLeft =
      left.zero && dataOf(left.zero) && typeOf(left.zero).getNumElements() == 1;
  bool typesRight = right.zero && dataOf(right.zero) && rankOf(right.zero) <= 1;
  Integers lhsZeros =
      typesLeft ? integersOf(left.zero, "zero point") : Integers{0};
  Integers rhsZeros =
      typesRight ? integersOf(right.zero, "zero point") : Integers{0};
  auto typed = [&](Value x, ArrayRef<int64_t> zeros) {
    SmallVector<double> ones(zeros.size(), 1);
    return b.retype(x, quantizedType(typeOf(x), ones, zeros, -1));
  };

  BatchMatmulOptions options;
  options.resultElementType = i32;
  Value sums = matmul(b, typed(lhs, lhsZeros), typed(rhs, rhsZeros), options);
  auto takeOff = [&](Value zero, Value totals) {
    sums = binary(b, Binary::Sub, sums, binary(b, Binary::Mul, zero, totals));
  };
  if (left.zero && !typesLeft)
    takeOff(left.spread(b, left.zero, lhs, i32),
            columnSums(b, rhs, rhsZeros, typesRight ? right.zero : nullptr));
  if (right.zero && !typesRight)
    takeOff(
        right.spread(b, right.zero, rhs, i32),
        reduce(b, Binary::Add, centred(b, lhs, left), -1, /*keepDims=*/true));
  return {added.empty() ? sums : squeeze(b, sums, added)};
}

constexpr OnnxOp kOps[] = {
    {"DequantizeLinear", importDequantize},
    {"DynamicQuantizeLinear", importDynamicQuantize},
    {"MatMulInteger", importMatMulInteger},
    {"QLinearMatMul", importQLinearMatMul},
    {"QuantizeLinear", importQuantize},
};

ArrayRef<OnnxOp> onnxQuantizedOps() { return kOps; }

} // namespace mlir::ref::importer

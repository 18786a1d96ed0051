// TFLite's products, elementwise ops and reductions. Apart from the products, a
// quantized op is its float form between a dequantize and a quantize.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/TFLite/Layer.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace mlir::ref::importer {

using namespace tflite;

Value Layer::activate(Value x, FusedActivation activation) const {
  switch (activation) {
  case FusedActivation::NONE:
    return x;
  case FusedActivation::RELU:
    return clip(b, dequantize(b, x), 0, HUGE_VAL);
  case FusedActivation::RELU_N1_TO_1:
    return clip(b, dequantize(b, x), -1, 1);
  case FusedActivation::RELU6:
    return clip(b, dequantize(b, x), 0, 6);
  case FusedActivation::TANH:
    return unary(b, Unary::Tanh, dequantize(b, x));
  }
  refuse("fused activation {0} is not supported", static_cast<int>(activation));
}

/// Early converters labelled the signed weights of a float layer UINT8.
static Value weightsOf(const Layer &l) {
  Value weights = l.input(1);
  auto type = dyn_cast<quant::UniformQuantizedType>(elementOf(weights));
  if (!type || type.isSigned() || type.getZeroPoint() != 0 ||
      !elementOf(l.input(0)).isF32())
    return weights;
  return l.b.retype(weights,
                    quantizedType(typeOf(weights).clone(type.getStorageType()),
                                  type.getScale(), {0}, 0));
}

static Values importFullyConnected(const Layer &l) {
  using Options = tflite::FullyConnectedOptions;
  FusedActivation fused = l.option(&Options::fused_activation_function);
  Activation clamp = fused == FusedActivation::RELU    ? Activation::Relu
                     : fused == FusedActivation::RELU6 ? Activation::Relu6
                     : fused == FusedActivation::RELU_N1_TO_1
                         ? Activation::ReluN1To1
                         : Activation::None;
  bool followsApart =
      clamp == Activation::None && fused != FusedActivation::NONE;
  require(!followsApart || l.resultElements[0].isFloat(),
          "a quantized layer can have only a clamp as its activation");
  Value bias = l.optionalInput(2);
  if (bias)
    bias = reshapeInferring(l.b, bias, {l.b.size(-1)});
  Value result = fullyConnected(l.b, l.input(0), weightsOf(l), bias,
                                {/*transposeWeights=*/true,
                                 l.option(&Options::keep_num_dims), clamp,
                                 l.resultElements[0]});
  return {followsApart ? l.activate(result, fused) : result};
}

static Values importBatchMatMul(const Layer &l) {
  require(rankOf(l.input(0)) >= 2 && rankOf(l.input(1)) >= 2,
          "its inputs need rank 2 or more");
  BatchMatmulOptions options;
  options.transposeLhs = l.option(&BatchMatMulOptions::adj_x);
  options.transposeRhs = l.option(&BatchMatMulOptions::adj_y);
  options.resultElementType = l.resultElements[0];
  return {matmul(l.b, l.input(0), l.input(1), options)};
}

template <Unary Kind>
static Values importUnary(const Layer &l) {
  return {unary(l.b, Kind, l.real(0), /*alpha=*/1)};
}

template <FusedActivation Kind>
static Values importActivation(const Layer &l) {
  return {l.activate(l.input(0), Kind)};
}

static Values importLeakyRelu(const Layer &l) {
  return {unary(l.b, Unary::LeakyRelu, l.real(0),
                l.option(&LeakyReluOptions::alpha))};
}

static Values importGelu(const Layer &l) {
  bool isApproximate = l.option(&GeluOptions::approximate);
  return {unary(l.b, isApproximate ? Unary::GeluTanh : Unary::Gelu, l.real(0))};
}

template <Binary Kind>
static Values importBinary(const Layer &l) {
  return {binary(l.b, Kind, l.real(0), l.real(1))};
}

template <Binary Kind, typename Options>
static Values importFused(const Layer &l) {
  return {l.activate(importBinary<Kind>(l)[0],
                     l.option(&Options::fused_activation_function))};
}

static Values importAddN(const Layer &l) {
  Value sum = l.real(0);
  for (size_t index : llvm::seq<size_t>(1, l.operands.size()))
    sum = binary(l.b, Binary::Add, sum, l.real(index));
  return {sum};
}

/// In the first SELECT, a vector chooses whole slices of the first axis.
template <bool ChoosesRows>
static Values importSelect(const Layer &l) {
  Value condition = l.input(0);
  if (ChoosesRows && rankOf(condition) == 1 && rankOf(l.input(1)) > 1)
    condition = padRank(l.b, condition, rankOf(l.input(1)));
  return {select(l.b, condition, l.real(1), l.real(2))};
}

/// CAST knows nothing of scales.
static Values importCast(const Layer &l) {
  Value x = l.b.retype(l.input(0), plainType(elementOf(l.input(0))));
  return {convert(l.b, x, plainType(l.resultElements[0]))};
}

static Values importDequantize(const Layer &l) {
  Value x = l.real(0);
  require(elementOf(x).isFloat(), "its input has no scale");
  return {convert(l.b, x, l.b.getF32Type())};
}

static Values importSoftmax(const Layer &l) {
  Value x = scaled(l.b, l.real(0), l.option(&SoftmaxOptions::beta));
  return {softmax(l.b, x, -1)};
}

template <Binary Kind>
static Values importReduce(const Layer &l) {
  return {reduce(l.b, Kind, l.real(0), integersOf(l.input(1), "axes"),
                 l.option(&ReducerOptions::keep_dims))};
}

static Values importMean(const Layer &l) {
  return {mean(l.b, l.real(0), integersOf(l.input(1), "axes"),
               l.option(&ReducerOptions::keep_dims))};
}

template <Binary Kind>
static Values importArgBest(const Layer &l) {
  Value position = argBest(l.b, Kind, l.real(0), integerOf(l.input(1), "axis"),
                           /*keepDims=*/false, /*takesLast=*/false);
  return {convert(l.b, position, l.resultElements[0])};
}

constexpr TFLiteOp kOps[] = {
    {Opcode::ABS, importUnary<Unary::Abs>},
    {Opcode::ADD, importFused<Binary::Add, AddOptions>},
    {Opcode::ADD_N, importAddN},
    {Opcode::ARG_MAX, importArgBest<Binary::Max>},
    {Opcode::ARG_MIN, importArgBest<Binary::Min>},
    {Opcode::BATCH_MATMUL, importBatchMatMul},
    {Opcode::CAST, importCast},
    {Opcode::CEIL, importUnary<Unary::Ceil>},
    {Opcode::COS, importUnary<Unary::Cos>},
    {Opcode::DEQUANTIZE, importDequantize},
    {Opcode::DIV, importFused<Binary::Div, DivOptions>},
    {Opcode::ELU, importUnary<Unary::Elu>},
    {Opcode::EQUAL, importBinary<Binary::Equal>},
    {Opcode::EXP, importUnary<Unary::Exp>},
    {Opcode::FLOOR, importUnary<Unary::Floor>},
    {Opcode::FULLY_CONNECTED, importFullyConnected},
    {Opcode::GELU, importGelu},
    {Opcode::GREATER, importBinary<Binary::Greater>},
    {Opcode::GREATER_EQUAL, importBinary<Binary::GreaterEqual>},
    {Opcode::HARD_SWISH, importUnary<Unary::HardSwish>},
    {Opcode::LEAKY_RELU, importLeakyRelu},
    {Opcode::LESS, importBinary<Binary::Less>},
    {Opcode::LESS_EQUAL, importBinary<Binary::LessEqual>},
    {Opcode::LOG, importUnary<Unary::Log>},
    {Opcode::LOGICAL_AND, importBinary<Binary::And>},
    {Opcode::LOGICAL_NOT,
     [](const Layer &l) -> Values { return {logicalNot(l.b, l.input(0))}; }},
    {Opcode::LOGICAL_OR, importBinary<Binary::Or>},
    {Opcode::LOGISTIC, importUnary<Unary::Logistic>},
    {Opcode::LOG_SOFTMAX,
     [](const Layer &l) -> Values { return {logSoftmax(l.b, l.real(0), -1)}; }},
    {Opcode::MAXIMUM, importBinary<Binary::Max>},
    {Opcode::MEAN, importMean},
    {Opcode::MINIMUM, importBinary<Binary::Min>},
    {Opcode::MUL, importFused<Binary::Mul, MulOptions>},
    {Opcode::NEG, importUnary<Unary::Neg>},
    {Opcode::NOT_EQUAL, importBinary<Binary::NotEqual>},
    {Opcode::POW, importBinary<Binary::Pow>},
    {Opcode::PRELU, importBinary<Binary::PRelu>},
    {Opcode::QUANTIZE, [](const Layer &l) -> Values { return {l.real(0)}; }},
    {Opcode::REDUCE_ALL, importReduce<Binary::And>},
    {Opcode::REDUCE_ANY, importReduce<Binary::Or>},
    {Opcode::REDUCE_MAX, importReduce<Binary::Max>},
    {Opcode::REDUCE_MIN, importReduce<Binary::Min>},
    {Opcode::REDUCE_PROD, importReduce<Binary::Mul>},
    {Opcode::RELU, importActivation<FusedActivation::RELU>},
    {Opcode::RELU6, importActivation<FusedActivation::RELU6>},
    {Opcode::RELU_0_TO_1,
     [](const Layer &l) -> Values { return {clip(l.b, l.real(0), 0, 1)}; }},
    {Opcode::RELU_N1_TO_1, importActivation<FusedActivation::RELU_N1_TO_1>},
    {Opcode::ROUND, importUnary<Unary::Round>},
    {Opcode::RSQRT, importUnary<Unary::Rsqrt>},
    {Opcode::SELECT, importSelect<true>},
    {Opcode::SELECT_V2, importSelect<false>},
    {Opcode::SIN, importUnary<Unary::Sin>},
    {Opcode::SOFTMAX, importSoftmax},
    {Opcode::SQRT, importUnary<Unary::Sqrt>},
    {Opcode::SQUARE, importUnary<Unary::Square>},
    {Opcode::SQUARED_DIFFERENCE, importBinary<Binary::SquaredDifference>},
    {Opcode::SUB, importFused<Binary::Sub, SubOptions>},
    {Opcode::SUM, importReduce<Binary::Add>},
    {Opcode::TANH, importUnary<Unary::Tanh>},
};

ArrayRef<TFLiteOp> tfliteMathOps() { return kOps; }

} // namespace mlir::ref::importer

// TFLite's elementwise ops and reductions. A quantized op is its float form
// between a dequantize and a quantize.

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Random.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Scan.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/TopK.h"
#include "Import/TFLite/Layer.h"

namespace mlir::ref::importer {

using namespace tflite;

Value Layer::activate(Value x, FusedActivation activation) const {
  switch (activation) {
  case FusedActivation::NONE:
    break;
  case FusedActivation::RELU:
    return clip(b, dequantize(b, x), 0, HUGE_VAL);
  case FusedActivation::RELU_N1_TO_1:
    return clip(b, dequantize(b, x), -1, 1);
  case FusedActivation::RELU6:
    return clip(b, dequantize(b, x), 0, 6);
  case FusedActivation::TANH:
    return unary(b, Unary::Tanh, dequantize(b, x));
  }
  return x;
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
  return {unary(l.b, Unary::LeakyRelu, l.real(0), l.options.real("alpha"))};
}

static Values importGelu(const Layer &l) {
  bool isApproximate = l.options.flag("approximate");
  return {unary(l.b, isApproximate ? Unary::GeluTanh : Unary::Gelu, l.real(0))};
}

template <Binary Kind>
static Values importBinary(const Layer &l) {
  return {binary(l.b, Kind, l.real(0), l.real(1))};
}

template <Binary Kind>
static Values importFused(const Layer &l) {
  return {l.activate(importBinary<Kind>(l)[0])};
}

static Values importAddN(const Layer &l) {
  Values terms{l.real(0)};
  for (size_t index : llvm::seq<size_t>(1, l.operands.size()))
    terms.push_back(l.real(index));
  return {combine(l.b, Binary::Add, terms)};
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
  return {roundTo(l.b, x, plainType(l.resultElements[0]))};
}

/// The scale and the zero point of a tensor of i32, which its type leaves out.
static std::optional<std::pair<double, double>> wideParameters(const Layer &l,
                                                               int64_t index) {
  const tflite::Tensor &tensor = *l.graph.tensors()->Get(index);
  const tflite::Quantization *given = tensor.quantization();
  if (tensor.type() != tflite::TensorType::INT32 || !given ||
      countOf(given->scale()) != 1)
    return std::nullopt;
  Integers zeros = zeroPointsOf(*given);
  return std::pair<double, double>(given->scale()->Get(0), zeros[0]);
}

static Values importQuantize(const Layer &l) {
  GraphBuilder &b = l.b;
  Type f64 = b.getF64Type();
  Value x = l.real(0);
  if (auto from = wideParameters(l, l.op.inputs()->Get(0)))
    x = scaled(b, plus(b, convert(b, x, f64), scalar(b, f64, -from->second)),
               from->first);
  auto to = wideParameters(l, l.op.outputs()->Get(0));
  if (!to)
    return {x};
  x = unary(b, Unary::Round, scaled(b, convert(b, x, f64), 1 / to->first));
  return {convert(b, plus(b, x, scalar(b, f64, to->second)), b.getI32Type())};
}

static Values importDequantize(const Layer &l) {
  Value x = l.real(0);
  require(elementOf(x).isFloat(), "its input has no scale");
  return {convert(l.b, x, l.b.getF32Type())};
}

static Values importSoftmax(const Layer &l) {
  Value x = scaled(l.b, l.real(0), l.options.real("beta"));
  return {softmax(l.b, x, -1)};
}

template <Binary Kind>
static Values importReduce(const Layer &l) {
  return {reduce(l.b, Kind, l.real(0), integersOf(l.input(1), "axes"),
                 l.options.flag("keep_dims"))};
}

static Values importMean(const Layer &l) {
  return {mean(l.b, l.real(0), integersOf(l.input(1), "axes"),
               l.options.flag("keep_dims"))};
}

template <Binary Kind>
static Values importArgBest(const Layer &l) {
  Value position = argBest(l.b, Kind, l.real(0), integerOf(l.input(1), "axis"),
                           /*keepDims=*/false, /*takesLast=*/false);
  return {convert(l.b, position, l.resultElements[0])};
}

static Values importCumsum(const Layer &l) {
  return {scan(l.b, Binary::Add, l.real(0), integerOf(l.input(1), "axis"),
               l.options.flag("exclusive"), l.options.flag("reverse"))};
}

static Values importTopK(const Layer &l) {
  Size k = onlySizeOf(l.b, l.input(1), "k");
  Values best = topK(l.b, l.real(0), k, -1, /*largest=*/true);
  return {best[0], convert(l.b, best[1], l.resultElements.back())};
}

static OwnSeed seedOf(const Layer &l) {
  int64_t first = l.options.integer("seed"),
          second = l.options.integer("seed2");
  return first || second ? OwnSeed(first ^ llvm::byteswap(second)) : OwnSeed();
}

template <auto Draw>
static Values importRandom(const Layer &l) {
  Shape shape = sizesOf(l.b, l.input(0), "shape");
  for (Size size : shape)
    l.b.checkNotNegative(size);
  return {Draw(l.b, shape, l.resultElements[0], seedOf(l))};
}

static Values importMultinomial(const Layer &l) {
  Size count = onlySizeOf(l.b, l.input(1), "num_samples");
  return {convert(l.b, multinomial(l.b, l.real(0), count, seedOf(l)),
                  l.resultElements[0])};
}

constexpr TFLiteOp kOps[] = {
    {Opcode::ABS, importUnary<Unary::Abs>},
    {Opcode::ADD, importFused<Binary::Add>},
    {Opcode::ADD_N, importAddN},
    {Opcode::ARG_MAX, importArgBest<Binary::Max>},
    {Opcode::ARG_MIN, importArgBest<Binary::Min>},
    {Opcode::ATAN2, importBinary<Binary::Atan2>},
    {Opcode::BITWISE_XOR, importBinary<Binary::BitXor>},
    {Opcode::CAST, importCast},
    {Opcode::CEIL, importUnary<Unary::Ceil>},
    {Opcode::COS, importUnary<Unary::Cos>},
    {Opcode::CUMSUM, importCumsum},
    {Opcode::DEQUANTIZE, importDequantize},
    {Opcode::DIV, importFused<Binary::Div>},
    {Opcode::ELU, importUnary<Unary::Elu>},
    {Opcode::EQUAL, importBinary<Binary::Equal>},
    {Opcode::EXP, importUnary<Unary::Exp>},
    {Opcode::FLOOR, importUnary<Unary::Floor>},
    {Opcode::FLOOR_DIV, importBinary<Binary::FloorDiv>},
    {Opcode::FLOOR_MOD, importBinary<Binary::Mod>},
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
    {Opcode::MUL, importFused<Binary::Mul>},
    {Opcode::MULTINOMIAL, importMultinomial},
    {Opcode::NEG, importUnary<Unary::Neg>},
    {Opcode::NOT_EQUAL, importBinary<Binary::NotEqual>},
    {Opcode::RANDOM_STANDARD_NORMAL, importRandom<normal>},
    {Opcode::RANDOM_UNIFORM, importRandom<uniform>},
    {Opcode::POW, importBinary<Binary::Pow>},
    {Opcode::PRELU, importBinary<Binary::PRelu>},
    {Opcode::QUANTIZE, importQuantize},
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
    {Opcode::RIGHT_SHIFT, importBinary<Binary::ShiftRight>},
    {Opcode::ROUND, importUnary<Unary::Round>},
    {Opcode::RSQRT, importUnary<Unary::Rsqrt>},
    {Opcode::SELECT, importSelect<true>},
    {Opcode::SELECT_V2, importSelect<false>},
    {Opcode::SIGN, importUnary<Unary::Sign>},
    {Opcode::SIN, importUnary<Unary::Sin>},
    {Opcode::SOFTMAX, importSoftmax},
    {Opcode::SQRT, importUnary<Unary::Sqrt>},
    {Opcode::SQUARE, importUnary<Unary::Square>},
    {Opcode::SQUARED_DIFFERENCE, importBinary<Binary::SquaredDifference>},
    {Opcode::SUB, importFused<Binary::Sub>},
    {Opcode::SUM, importReduce<Binary::Add>},
    {Opcode::TANH, importUnary<Unary::Tanh>},
    {Opcode::TOPK_V2, importTopK},
};

ArrayRef<TFLiteOp> tfliteMathOps() { return kOps; }

} // namespace mlir::ref::importer

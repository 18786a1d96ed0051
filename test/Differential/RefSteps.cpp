// The three ref ops, over every row of types and every attribute.

#include "InBlocks.h"
#include "Steps.h"

#include <cmath>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

using Attributes = std::vector<std::string>;

/// Integer operands this large make sums wrap within two layers.
constexpr double kWrapping = 0x1p30;

static bool isPlainInteger(const Element &element) {
  return !element.isQuantized() && (element.storage == ElementType::I32 ||
                                    element.storage == ElementType::I64);
}

/// Whether the weights, the bias and the result all have the input's type.
static bool hasOneType(const Element &input) {
  return isPlainInteger(input) || input.storage == ElementType::F64;
}

static bool isProductInput(const Value &x) {
  return isFloat(x.element.storage) || x.element.isQuantized() ||
         isPlainInteger(x.element);
}

static ElementType drawByte(Choices &choices) {
  return choices.pick({ElementType::I8, ElementType::U8});
}

static Element drawWeights(Writer &writer, const Element &input,
                           double magnitude, unsigned axis, int64_t n) {
  Choices &choices = writer.choices;
  ElementType storage = input.storage;
  if (storage == ElementType::F32 && choices.oneIn(2))
    storage =
        choices.pick({ElementType::F16, ElementType::BF16, ElementType::I8});
  if (isFloat(storage) || hasOneType(input))
    return {storage};
  if (storage != ElementType::I16 || !choices.oneIn(2))
    storage = drawByte(choices);
  if (n > 0 && choices.oneIn(2))
    return writer.drawQuantized(storage, magnitude, axis, n);
  return writer.drawQuantized(storage, magnitude);
}

static bool drawsBlocks(Writer &writer, const Value &x, const Shape &weights) {
  return x.element.storage == ElementType::F32 && !writer.generated.isExact &&
         countOf(weights) > 0 && writer.choices.oneIn(3);
}

static Element drawResult(Writer &writer, const Element &input, bool mayBeRaw) {
  Choices &choices = writer.choices;
  if (hasOneType(input))
    return input;
  if (!input.isQuantized())
    return {choices.oneIn(3) ? ElementType::F32 : input.storage};
  double magnitude = kMagnitude * choices.pick({1, 4, 64});
  if (input.storage == ElementType::I16)
    return writer.drawQuantized(ElementType::I16, magnitude);
  if (mayBeRaw && choices.oneIn(4))
    return {ElementType::I32};
  return writer.drawQuantized(drawByte(choices), magnitude);
}

static Value drawBias(Writer &writer, const Element &input,
                      const Element &weights, int64_t n) {
  Choices &choices = writer.choices;
  if (hasOneType(input))
    return writer.operand(input, {n}, isPlainInteger(input) ? kWrapping : 2);
  if (!input.isQuantized())
    return writer.operand({choices.oneIn(2) ? ElementType::F32 : input.storage},
                          {n}, 2);
  double steps =
      2 / (input.quantization->scales[0] * weights.quantization->scales[0]);
  Element element{choices.pick({ElementType::I32, ElementType::I64})};
  if (choices.oneIn(3)) {
    double magnitude = 0x1p32 / steps * choices.pick({1.0, 0.5, 3.0});
    element = n > 0 && choices.oneIn(2)
                  ? writer.drawQuantized(ElementType::I32, magnitude, 0, n)
                  : writer.drawQuantized(ElementType::I32, magnitude);
  }
  return writer.operand(element, {n}, steps);
}

/// Keeps a layer's results about as large as its input.
static double weightMagnitude(const Element &input, int64_t k) {
  if (isPlainInteger(input))
    return kWrapping;
  return 1.5 / std::sqrt(std::max<int64_t>(k, 1));
}

/// Fields that are legal more often than not; docs/schedules.md has the rules.
static void drawProductFields(Choices &choices, const Element &input,
                              Attributes &fields) {
  auto sometimes = [&](const char *key, std::initializer_list<int> values) {
    if (choices.oneIn(3))
      fields.push_back(formatv("{0} = {1}", key, choices.pick(values)));
  };
  int64_t layout = choices.below(5);
  bool isAlongK = layout == 3;
  if (layout > 0)
    fields.emplace_back(isAlongK      ? "lanes_along_k = true"
                        : layout == 2 ? "pack = false"
                                      : "pack = true");
  sometimes("rows", {1, 2, 3, 4, 5, 6});
  if (isAlongK)
    sometimes("columns", {1, 2, 3, 4});
  else if (choices.oneIn(2))
    sometimes("columns", {8, 16, 16, 32});
  sometimes("lanes", {4});
  if (layout == 1 && choices.oneIn(2))
    sometimes("lanes_per_column", {2, 4});
  else if (layout < 3 && choices.oneIn(2))
    sometimes("steps_per_load", {2, 4});
  if (!isAlongK)
    sometimes("block_depth", {1, 3, 8, 20});
  else if (choices.oneIn(2))
    fields.emplace_back("spread_columns = true");
  if (choices.oneIn(2))
    sometimes("streams", {2, 4});
  if (choices.oneIn(4))
    fields.emplace_back("few_rows = [{most_rows = 2}, {most_rows = 9}]");
  if (choices.oneIn(3))
    fields.emplace_back("prefetch_next = true, prefetch_block = true");
  if (choices.oneIn(3))
    fields.push_back(formatv("mask_edges = {0}", choices.oneIn(2)));
  if (choices.oneIn(2))
    sometimes("splits", {1, 2, 3});
  else
    sometimes("unroll", {1, 2, 3, 4, 7, 16});
  sometimes("block_rows", {0, 1, 5, 6, 12, 33});
  sometimes("block_columns", {1, 8, 16, 24, 48, 100});
  sometimes("prefetch", {64, 4096});
  if (!input.isQuantized() || !choices.oneIn(2))
    return;
  llvm::StringRef dot = choices.pick(
      {"mla", "pmaddwd", "pmaddwd", "vpdpwssd", "pmaddubsw", "pmaddubsw"});
  fields.push_back(formatv("dot = \"{0}\"", dot));
  if (input.storage != ElementType::I16 && choices.oneIn(2))
    fields.push_back(formatv(
        "{0} = {1}", dot == "pmaddubsw" ? "paired_groups" : "widen_packed",
        choices.oneIn(2)));
}

static void drawSchedule(Writer &writer, const Element &input,
                         Attributes &attributes) {
  Choices &choices = writer.choices;
  Attributes fields;
  // Most generated ops are too small to be given threads otherwise.
  if (writer.generated.threads > 1 && writer.generated.taskRows == 0 &&
      !choices.oneIn(4))
    fields = {formatv("threads = {0}", writer.generated.threads),
              "parallel_work = 0"};
  if (choices.oneIn(5)) {
    writer.generated.mayBeRefused = true;
    if (input.storage == ElementType::Bool)
      fields.push_back(formatv("lanes = {0}, bypass_cache = {1}",
                               choices.pick({1, 3, 16, 256}),
                               choices.oneIn(2)));
    else
      drawProductFields(choices, input, fields);
  }
  if (!fields.empty())
    attributes.push_back("ref.schedule = {" + listOf(fields) + "}");
}

static Value write(Writer &writer, llvm::StringRef op,
                   llvm::ArrayRef<Value> operands, Attributes attributes,
                   const Element &element, const Shape &shape) {
  drawSchedule(writer, operands[0].element, attributes);
  Value result = writer.fresh(element, shape, writer.hideSizes(shape));
  std::vector<std::string> names, types;
  for (const Value &operand : operands) {
    names.push_back(operand.name);
    types.push_back(operand.type());
  }
  writer.line("{0} = ref.{1} {2} {{{3}} : ({4}) -> {5}", result.name, op,
              listOf(names), listOf(attributes), listOf(types), result.type());
  return writer.offer(result);
}

/// Draws a shape that broadcasts with `own`, and stretches `own` to the result
/// by a factor of at most `room`.
static Shape drawPartner(Writer &writer, Shape &own, int64_t room,
                         size_t leastRank) {
  Choices &choices = writer.choices;
  size_t rank = own.size();
  if (choices.oneIn(3))
    rank = leastRank + choices.below(static_cast<int64_t>(own.size()) + 2 -
                                     static_cast<int64_t>(leastRank));
  if (rank > own.size())
    own.insert(own.begin(), 1);
  Shape other(own.end() - static_cast<int64_t>(rank), own.end());
  for (auto [mine, theirs] :
       llvm::zip(llvm::reverse(own), llvm::reverse(other))) {
    if (mine == 1) {
      mine = theirs = writer.drawSize(room);
      room /= std::max<int64_t>(mine, 1);
    } else if (choices.oneIn(3)) {
      theirs = 1;
    }
  }
  return other;
}

Value differential::batchMatmul(Writer &writer, const Value &x) {
  if (!isProductInput(x) || x.rank() < 2)
    return x;
  Choices &choices = writer.choices;
  Attributes attributes;
  auto flag = [&](bool isSet, const std::string &name) {
    if (isSet)
      attributes.push_back(name);
    return isSet;
  };
  bool channelsLast = flag(x.rank() > 2 && choices.oneIn(4), "channels_last");
  int64_t back = channelsLast ? 3 : 2;
  bool xIsRhs = choices.oneIn(5);
  std::string own = xIsRhs ? "rhs" : "lhs", partner = xIsRhs ? "lhs" : "rhs";

  Shape result = x.shape;
  int64_t outer = result.end()[-back], k = result.end()[1 - back];
  result.erase(result.end() - back, result.end() - back + 2);
  // The adjugate of a matrix with an infinity or a NaN is unspecified.
  bool mayAdjugate = k <= 17 && outer <= 130 && !writer.hasInfinities &&
                     !writer.drewInfinity && !writer.generated.isExact &&
                     !isPlainInteger(x.element);
  bool ownAdjugate =
      flag(mayAdjugate && outer == k && k <= 6 && choices.oneIn(3),
           "adjugate_" + own);
  if (flag(!ownAdjugate && choices.oneIn(3), "transpose_" + own) != xIsRhs)
    std::swap(outer, k);
  bool adjugate =
      flag(mayAdjugate && k <= 17 && choices.oneIn(3), "adjugate_" + partner);
  bool swapped =
      flag(!adjugate && choices.oneIn(2), "transpose_" + partner) != xIsRhs;

  int64_t room = writer.work / std::max<int64_t>(1, countOf(x.shape));
  room = std::min(
      room, writer.work / 16 /
                std::max<int64_t>(1, countOf(result) * std::max(outer, k)));
  int64_t n = adjugate ? k : writer.drawSize(room);
  Shape shape = drawPartner(
      writer, result, std::min<int64_t>(room / (n + 1), 20), channelsLast);
  int64_t axis = static_cast<int64_t>(shape.size()) + 2 - back;
  shape.insert(shape.begin() + axis, {swapped ? n : k, swapped ? k : n});
  result.insert(result.end() + 2 - back,
                {xIsRhs ? n : outer, xIsRhs ? outer : n});

  double magnitude = weightMagnitude(x.element, k) * (adjugate ? 2 : 1);
  Element element = x.element;
  if (!xIsRhs)
    element =
        drawWeights(writer, x.element, magnitude, swapped ? axis : axis + 1, n);
  else if (element.isQuantized())
    element = writer.drawQuantized(element.storage, magnitude);
  Value other = !xIsRhs && !adjugate && drawsBlocks(writer, x, shape)
                    ? weightsInBlocks(writer, shape, swapped ? axis + 1 : axis,
                                      drawBlockSize(writer, k), magnitude)
                    : writer.operand(element, shape, magnitude);
  return write(writer, "batch_matmul", {xIsRhs ? other : x, xIsRhs ? x : other},
               attributes,
               drawResult(writer, x.element, !adjugate && !ownAdjugate),
               result);
}

/// With `keepsType`, N is K.
static Value layer(Writer &writer, const Value &x, bool keepsType) {
  if (!isProductInput(x) || x.rank() < 1)
    return x;
  Choices &choices = writer.choices;
  Attributes attributes;
  int64_t k = x.shape.back();
  int64_t rows = countOf(llvm::ArrayRef(x.shape).drop_back());
  bool keepDims = keepsType || choices.oneIn(2);
  if (!keepDims && k != 0 && !writer.generated.isExact && choices.oneIn(3)) {
    int64_t factor =
        choices.pick<int64_t>({2, 3, x.shape.end()[x.rank() > 1 ? -2 : -1]});
    if (factor != 0 && rows % factor == 0)
      k *= factor;
    else if (factor != 0 && k % factor == 0)
      k /= factor;
    rows = countOf(x.shape) / k;
  }
  int64_t n =
      keepsType
          ? k
          : writer.drawSize(writer.work /
                            std::max({rows * k, 16 * rows, 8 * k, int64_t{1}}));
  Shape result = keepDims ? x.shape : Shape{rows, n};
  result.back() = n;
  if (keepDims)
    attributes.emplace_back("keep_dims");

  bool transposed = choices.oneIn(2);
  if (transposed)
    attributes.emplace_back("transpose_weights");
  Element weights = drawWeights(
      writer, x.element, weightMagnitude(x.element, k), transposed ? 0 : 1, n);
  Shape shape = transposed ? Shape{n, k} : Shape{k, n};
  double magnitude = weightMagnitude(x.element, k);
  std::vector<Value> operands{x};
  if (drawsBlocks(writer, x, shape)) {
    int64_t size = drawBlockSize(writer, k);
    operands.push_back(
        weightsInBlocks(writer, shape, transposed ? 1 : 0, size, magnitude));
    if (!keepsType && k == x.shape.back() && rows > 0 && choices.oneIn(2))
      operands[0] = inputInBlocks(writer, x.shape, size, kMagnitude);
  } else {
    operands.push_back(writer.operand(weights, shape, magnitude));
  }
  if (choices.below(3) != 0)
    operands.push_back(drawBias(writer, x.element, weights, n));
  bool activates = !isPlainInteger(x.element) && choices.oneIn(2);
  if (activates)
    attributes.push_back(
        formatv("activation = #ref.activation<{0}>",
                choices.pick({"relu", "relu6", "relu_n1_to_1"})));
  return write(writer, "fully_connected", operands, attributes,
               keepsType ? x.element
                         : drawResult(writer, x.element, !activates),
               result);
}

/// Of its own input, as the depth is whole blocks.
static Value storedLayer(Writer &writer) {
  auto [weights, size] = storedWeights(
      writer, 1 + writer.drawSize(writer.choices.oneIn(6) ? 140 : 40));
  Shape input{1 + writer.choices.below(11), weights.shape[1]};
  Value x = writer.choices.oneIn(5)
                ? writer.argument({ElementType::F32}, input, kMagnitude)
                : inputInBlocks(writer, input, size, kMagnitude);
  return write(writer, "fully_connected", {x, weights}, {"transpose_weights"},
               x.element, {input[0], weights.shape[0]});
}

Value differential::fullyConnected(Writer &writer, const Value &x) {
  if (drawsBlocks(writer, x, x.shape) && writer.choices.oneIn(3))
    return storedLayer(writer);
  return layer(writer, x, /*keepsType=*/false);
}

static Value logical(Writer &writer, const Value &x, bool keepsType) {
  if (x.element.storage != ElementType::Bool)
    return x;
  Choices &choices = writer.choices;
  Shape result = x.shape;
  int64_t room = writer.work / 16 / std::max<int64_t>(1, countOf(x.shape));
  Shape shape = keepsType ? x.shape : drawPartner(writer, result, room, 0);
  std::vector<Value> operands{x, writer.operand(x.element, shape, 1)};
  if (choices.oneIn(2))
    std::swap(operands[0], operands[1]);
  std::string kind = choices.pick({"and", "or", "xor"});
  return write(writer, "logical_binary " + kind, operands, {}, x.element,
               result);
}

Value differential::logicalBinary(Writer &writer, const Value &x) {
  return logical(writer, x, /*keepsType=*/false);
}

Value differential::recurrentLayer(Writer &writer, const Value &x) {
  if (x.rank() > 0 && x.shape.back() > 300)
    return x;
  Value y = layer(writer, logical(writer, x, /*keepsType=*/true),
                  /*keepsType=*/true);
  return writer.castTo(y, x.declared);
}

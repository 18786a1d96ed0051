// Chains in the shape of a transformer's blocks, as exporters write them.

#include "Ops.h"
#include "Products.h"
#include "Steps.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace refops;
using namespace refops::differential;

/// The widest input that a block takes.
constexpr int64_t kMaxWidth = 130;

static Value transposeMatrices(Writer &writer, const Value &x) {
  Shape axes = axesOf(x);
  std::swap(axes.end()[-2], axes.back());
  return permute(writer, x, axes);
}

namespace {

/// Writes a block's layers, most of them in one style, as an exporter does.
class Projector {
public:
  explicit Projector(Writer &writer) : writer(writer) { drawStyle(); }

  /// Takes the last axis of `x` to `width` elements.
  Value operator()(const Value &x, int64_t width) {
    if (writer.choices.oneIn(8))
      drawStyle();
    int64_t depth = x.shape.back();
    llvm::SaveAndRestore constants(writer.wantsConstants, isConstant);
    Product product{
        x,
        writer.operand(x.element,
                       isTransposed ? Shape{width, depth} : Shape{depth, width},
                       1.5 / std::sqrt(std::max<int64_t>(depth, 1))),
        isTransposed};
    if (transposesApart) {
      product.isTransposed = false;
      product.rhs = transposeMatrices(writer, product.rhs);
    }
    if (hasBias)
      product.bias = writer.operand(x.element, {width}, 1);
    return multiply(writer, spelling, product);
  }

private:
  void drawStyle() {
    Choices &choices = writer.choices;
    spelling = drawSpelling(choices);
    isConstant = writer.wantsConstants || !choices.oneIn(4);
    isTransposed = choices.oneIn(2);
    transposesApart = isTransposed && choices.oneIn(4);
    hasBias = choices.oneIn(2);
  }

  Writer &writer;
  Spelling spelling = Spelling::Ref;
  bool isConstant = false, isTransposed = false, transposesApart = false,
       hasBias = false;
};

} // namespace

static Value withNumber(Writer &writer, llvm::StringRef op, const Value &x,
                        double number) {
  Value scalar = writer.define(writer.fresh(x.element, {}, {}),
                               "arith.constant dense<{0:e8}> : tensor<{1}>",
                               number, x.element.text());
  return combine(writer, op, x, scalar, {});
}

static Value residual(Writer &writer, const Value &x, const Value &update) {
  return combine(writer, "arith.addf", x, update, axesOf(x));
}

Value differential::normalization(Writer &writer, const Value &x) {
  // Squares overflow an f16, so exporters widen it first.
  if (x.element.storage != ElementType::F32 || x.rank() == 0)
    return x;
  Choices &choices = writer.choices;
  Shape rows = numbersBelow(x.rank() - 1), last{x.rank() - 1};
  auto meanOf = [&](const Value &terms) {
    Value zeros = filled(writer, writer.emptyOf(x.element, x, rows), 0);
    return withNumber(writer, "arith.divf",
                      reduceInto(writer, "arith.addf", terms, zeros, last),
                      static_cast<double>(x.shape.back()));
  };
  Value y = x;
  if (choices.oneIn(2))
    y = combine(writer, "arith.subf", x, meanOf(x), rows);
  Value variance = meanOf(combine(writer, "arith.mulf", y, y, axesOf(x)));
  variance = withNumber(writer, "arith.addf", variance, 0.25);
  y = choices.oneIn(2) ? combine(writer, "arith.mulf", y,
                                 apply(writer, "math.rsqrt", variance), rows)
                       : combine(writer, "arith.divf", y,
                                 apply(writer, "math.sqrt", variance), rows);
  for (const char *op : {"arith.mulf", "arith.addf"})
    if (choices.oneIn(2))
      y = combine(writer, op, y, writer.operand(x.element, {x.shape.back()}, 1),
                  last);
  return y;
}

static Value perhapsNormalized(Writer &writer, const Value &x) {
  return writer.choices.oneIn(3) ? normalization(writer, x) : x;
}

Value differential::perceptron(Writer &writer, const Value &x) {
  if (!isReal(x) || x.rank() == 0 || x.shape.back() > kMaxWidth)
    return x;
  Choices &choices = writer.choices;
  Projector project(writer);
  int64_t width = writer.drawSize(70);
  Value input = perhapsNormalized(writer, x), hidden = project(input, width);
  Value gate =
      choices.oneIn(2)
          ? apply(writer, choices.pick({"math.erf", "math.tanh"}), hidden)
          : withNumber(writer, "arith.minimumf",
                       withNumber(writer, "arith.maximumf", hidden, 0), 1);
  if (choices.oneIn(2))
    hidden = project(input, width);
  hidden = combine(writer, "arith.mulf", hidden, gate, axesOf(x));
  return residual(writer, choices.oneIn(4) ? input : x,
                  project(hidden, x.shape.back()));
}

Value differential::siblingLayers(Writer &writer, const Value &x) {
  if (x.rank() == 0 || x.shape.back() > kMaxWidth ||
      writer.roomFor(x.shape) < 2)
    return x;
  Choices &choices = writer.choices;
  Projector project(writer);
  bool areAlike = isReal(x) && !choices.oneIn(3);
  llvm::SaveAndRestore constants(writer.wantsConstants, true);
  Value input = perhapsNormalized(writer, x), y = input;
  for (int64_t count = choices.between(2, 3); count > 0; --count) {
    if (y.name != input.name && writer.depth == 0)
      writer.results.push_back(choices.oneIn(3) ? unary(writer, y) : y);
    y = areAlike ? project(input, writer.drawSize(70))
                 : fullyConnected(writer, input);
  }
  return y;
}

/// Hides from each query the keys that come after it, or long before.
static Value maskFuture(Writer &writer, const Value &scores, int64_t past) {
  writer.generated.hidesKeys = true;
  Value empty = writer.emptyOf(scores.element, scores, axesOf(scores));
  bool isMild =
      scores.element.storage == ElementType::F16 || writer.choices.oneIn(3);
  std::string hidden = number(writer, scores.element, isMild ? -1e4 : -3e38);
  std::string lead = writer.index(past);
  std::string window =
      writer.index(writer.choices.pick({1000, 1000, 1, 7, 50}));
  return writer.define(
      writer.like(scores, scores.element),
      "linalg.generic {{indexing_maps = [{0}, {0}], iterator_types = [{1}]}\n"
      "      ins({2}) outs({3}) {{\n"
      "  ^bb0(%score: {4}, %unused: {4}):\n"
      "    %query = linalg.index {5} : index\n"
      "    %key = linalg.index {6} : index\n"
      "    %last = arith.addi %query, {7} : index\n"
      "    %age = arith.subi %last, %key : index\n"
      "    %seen = arith.cmpi ult, %age, {10} : index\n"
      "    %masked = arith.select %seen, %score, {8} : {4}\n"
      "    linalg.yield %masked : {4}\n"
      "  } -> {9}",
      mapOf(scores.rank(), axesOf(scores)),
      listOf(Texts(scores.rank(), "\"parallel\"")), namesAndTypes(scores),
      namesAndTypes(empty), scores.element.text(), scores.rank() - 2,
      scores.rank() - 1, lead, hidden, scores.type(), window);
}

/// The same by a table, which may also hide the keys that are padding.
static Value maskByConstant(Writer &writer, const Value &scores, int64_t past) {
  Choices &choices = writer.choices;
  writer.generated.hidesKeys = true;
  Shape axes{scores.rank() - 2, scores.rank() - 1};
  bool selects = choices.oneIn(3), isCausal = !choices.oneIn(3);
  if (selects || choices.oneIn(4))
    axes = axesOf(scores);
  else if (!isCausal && choices.oneIn(2))
    axes.erase(axes.begin());
  int64_t queries = scores.shape.end()[-2], keys = scores.shape.back();
  int64_t padding = choices.pick({0, 0, 1, 3}) % std::max<int64_t>(keys, 1);
  // With padding first, early queries see no key at all.
  bool padsFirst = choices.oneIn(4);
  double hidden = choices.pick({-HUGE_VAL, -10000.0, -3e38});
  auto table = [&](const Element &element, double ifSeen, double ifHidden) {
    return writer.table(element, select(scores.shape, axes), [&](int64_t i) {
      int64_t key = i % keys, query = i / keys % std::max<int64_t>(queries, 1);
      bool isSeen = (padsFirst ? key >= padding : key < keys - padding) &&
                    (!isCausal || key <= query + past);
      return isSeen ? ifSeen : ifHidden;
    });
  };
  if (!selects)
    return combine(writer, "arith.addf", scores,
                   table(scores.element, 0, hidden), axes);
  Value seen = writer.castTo(table({ElementType::Bool}, 1, 0), scores.declared);
  Value other =
      writer.castTo(table(scores.element, hidden, hidden), scores.declared);
  return writer.define(writer.like(scores, scores.element),
                       "arith.select {0} : {1}", namesOf({seen, scores, other}),
                       typesOf({seen, scores}));
}

/// Hides the keys at which `marks`, of [batch, steps], is 0.
static Value maskPadding(Writer &writer, const Value &scores,
                         const Value &marks) {
  writer.generated.hidesKeys = true;
  Value gaps = withNumber(writer, "arith.subf", marks, 1);
  // The second factor makes an infinity.
  gaps = withNumber(writer, "arith.mulf", gaps, 3e38);
  if (writer.choices.oneIn(2))
    gaps = withNumber(writer, "arith.mulf", gaps, 2);
  return combine(writer, "arith.addf", scores, gaps, {0, scores.rank() - 1});
}

static Value drawMask(Writer &writer, const Value &scores, int64_t past) {
  Shape axes{scores.rank() - 2, scores.rank() - 1};
  switch (writer.choices.below(5)) {
  case 0:
    return scores;
  case 1:
    return maskFuture(writer, scores, past);
  case 2:
    return combine(
        writer, "arith.addf", scores,
        writer.operand(scores.element, select(scores.shape, axes), 4), axes);
  default:
    return maskByConstant(writer, scores, past);
  }
}

/// Elements `first` to `first + count` of an axis.
static Value partOf(Writer &writer, const Value &x, int64_t axis, int64_t first,
                    int64_t count) {
  Value y = writer.like(x, x.element);
  y.shape[axis] = y.declared[axis] = count;
  Shape offsets(x.rank(), 0);
  offsets[axis] = first;
  Texts sizes;
  for (int64_t other : axesOf(x))
    sizes.push_back(other == axis ? std::to_string(count)
                                  : writer.sizeOf(x, other));
  return writer.define(y,
                       "tensor.extract_slice {0}[{1}] [{2}] [{3}] : {4} to {5}",
                       x.name, listOf(offsets), listOf(sizes),
                       listOf(Shape(x.rank(), 1)), x.type(), y.type());
}

/// Swaps the halves of the last axis and negates one, as rotary embeddings do.
static Value rotate(Writer &writer, const Value &x) {
  int64_t half = x.shape.back() / 2;
  Value turned = join(
      writer,
      apply(writer, "arith.negf", partOf(writer, x, x.rank() - 1, half, half)),
      partOf(writer, x, x.rank() - 1, 0, half), x.rank() - 1);
  Shape axes{x.rank() - 2, x.rank() - 1};
  auto scaled = [&](const Value &y) {
    return combine(writer, "arith.mulf", y,
                   writer.operand(x.element, select(x.shape, axes), 1), axes);
  };
  Value straight = scaled(x);
  return residual(writer, straight, scaled(turned));
}

/// Some have steps for several tasks, which may then leave out hidden keys.
static Value perhapsLonger(Writer &writer, Value x) {
  if (writer.depth == 0 && x.shape.end()[-2] > 12 &&
      writer.choices.oneIn(writer.drewInfinity ? 1 : 3))
    while (x.shape.end()[-2] < 100)
      x = join(writer, x, apply(writer, "math.tanh", x), x.rank() - 2);
  return x;
}

/// `marks` may be null.
static Value attend(Writer &writer, const Value &x, const Value *marks) {
  Choices &choices = writer.choices;
  // Each group of queries' heads shares one head of keys and of values.
  int64_t groups = choices.between(1, 3), sharing = choices.pick({1, 1, 2, 3});
  int64_t width = choices.pick({2, 1, 4, 8, 16, 20});
  bool hasPast = !marks && choices.oneIn(2),
       rotates = width > 1 && choices.oneIn(6);
  int64_t past = hasPast ? choices.pick({0, 1, 5, 16}) : 0;
  // The axes are [batch, heads, steps, width].
  int64_t heads = x.rank() - 2, steps = heads + 1;
  Shape swapped = numbersBelow(x.rank() + 1);
  std::swap(swapped[heads], swapped[steps]);

  Projector project(writer);
  Value input = perhapsNormalized(writer, x);
  std::optional<Value> together;
  // The verifier wants a static slice to start inside its source.
  bool maySlice = countOf(x.shape) != 0;
  if (maySlice && choices.oneIn(4))
    together = project(input, groups * (sharing + 2) * width);
  int64_t taken = 0;
  auto intoHeads = [&](int64_t count, bool mayRotate) {
    Value flat = together
                     ? partOf(writer, *together, steps, taken, count * width)
                     : project(input, count * width);
    taken += count * width;
    Value y = permute(writer, split(writer, flat, steps, count), swapped);
    return rotates && maySlice && mayRotate ? rotate(writer, y) : y;
  };
  auto memory = [&](bool mayRotate) {
    Value y = intoHeads(groups, mayRotate);
    if (hasPast) {
      Shape shape = y.shape;
      shape[steps] = past;
      y = join(writer, writer.argument(x.element, shape, 1), y, steps);
      if (writer.depth == 0)
        writer.results.push_back(y);
    }
    // A product broadcasts a single head by itself.
    return sharing == 1 || (groups == 1 && choices.oneIn(2))
               ? y
               : merge(writer, repeat(writer, y, steps, sharing), heads);
  };
  Value queries = intoHeads(groups * sharing, /*mayRotate=*/true);
  Value keys = memory(/*mayRotate=*/true);
  Value values = choices.oneIn(4) ? keys : memory(/*mayRotate=*/false);

  Spelling spelling = drawSpelling(choices);
  double scale = 0.1 / std::sqrt(width);
  bool scalesQueries = choices.oneIn(3), isTransposed = choices.oneIn(2);
  if (scalesQueries)
    queries = withNumber(writer, "arith.mulf", queries, scale);
  if (!isTransposed)
    keys = transposeMatrices(writer, keys);
  Value scores = multiply(writer, spelling, {queries, keys, isTransposed});
  if (!scalesQueries)
    scores = choices.oneIn(2)
                 ? withNumber(writer, "arith.divf", scores, 1 / scale)
                 : withNumber(writer, "arith.mulf", scores, scale);
  // Two masks may hide all of a row between them.
  if (choices.oneIn(3))
    scores = drawMask(writer, scores, past);
  scores = marks ? maskPadding(writer, scores, *marks)
                 : drawMask(writer, scores, past);
  Value shares = softmaxAlong(writer, scores, steps + 1);
  if (writer.depth == 0 && choices.oneIn(8))
    writer.results.push_back(shares);
  Value y = multiply(writer, spelling, {shares, values});
  y = merge(writer, permute(writer, y, swapped), steps);
  return residual(writer, x, project(y, x.shape.back()));
}

Value differential::attention(Writer &writer, const Value &x) {
  if (!isReal(x) || x.rank() < 2 || x.rank() > 3 || x.shape.end()[-2] > 70 ||
      x.shape.back() > kMaxWidth)
    return x;
  return attend(writer, perhapsLonger(writer, x), nullptr);
}

Value differential::encoder(Writer &writer, Value x, const Value &marks) {
  Choices &choices = writer.choices;
  writer.wantsConstants = true;
  for (int64_t layers = choices.between(1, 2); layers > 0; --layers) {
    x = attend(writer, x, &marks);
    if (choices.oneIn(2))
      x = perceptron(writer, x);
  }
  if (choices.oneIn(8))
    return slice(writer, x);
  if (choices.oneIn(2))
    return partOf(writer, x, 1, choices.below(x.shape[1]), 1);
  Value zeros = filled(writer, writer.emptyOf(x.element, x, {0, 2}), 0);
  return reduceInto(writer, "arith.addf",
                    combine(writer, "arith.mulf", x, marks, {0, 1}), zeros,
                    {1});
}

/// Of each position with each other.
static Value scoresOf(Writer &writer, const Value &x) {
  Value scores = writer.fresh(x.element, {x.shape[0], x.shape[1], x.shape[1]},
                              Shape(3, kDynamic));
  Value small = withNumber(writer, "arith.mulf", x, 0.02);
  return writer.define(scores,
                       "ref.batch_matmul {0} {{transpose_rhs} : ({1}) -> {2}",
                       namesOf({small, x}), typesOf({small, x}), scores.type());
}

Value differential::anyLengthLayer(Writer &writer, const Value &x) {
  Choices &choices = writer.choices;
  Value y = writer.like(x, x.element), left = x, right = x;
  switch (choices.below(4)) {
  case 0:
    return apply(writer, "math.tanh", x);
  case 1:
    return normalization(writer, x);
  case 2:
    y.shape.back() = y.declared.back() = writer.drawSize(40);
    right = writer.operand(x.element, {x.shape.back(), y.shape.back()}, 0.3);
    break;
  default:
    left = scoresOf(writer, x);
    left = softmaxAlong(
        writer, choices.oneIn(3) ? maskFuture(writer, left, 0) : left, 2);
  }
  return writer.define(y, "ref.batch_matmul {0} : ({1}) -> {2}",
                       namesOf({left, right}), typesOf({left, right}),
                       y.type());
}

Value differential::anyLengthHead(Writer &writer, const Value &x) {
  if (writer.choices.oneIn(4))
    return scoresOf(writer, x);
  if (!writer.choices.oneIn(2))
    return x;
  Value zeros = filled(writer, writer.emptyOf(x.element, x, {0, 2}), 0);
  return reduceInto(writer, "arith.addf", x, zeros, {1});
}

// Chains in the shape of a transformer's blocks, as exporters write them.

#include "Ops.h"
#include "Steps.h"

#include <cmath>

using namespace refops;
using namespace refops::differential;

/// Takes the last axis of `x` to `width` elements.
static Value project(Writer &writer, const Value &x, int64_t width) {
  int64_t depth = x.shape.back();
  Value weights = writer.operand(x.element, {depth, width},
                                 1.5 / std::sqrt(std::max<int64_t>(depth, 1)));
  Value y = writer.like(x, x.element);
  y.shape.back() = y.declared.back() = width;
  return writer.define(
      y, "ref.fully_connected {0}, {1} {{keep_dims} : ({2}) -> {3}", x.name,
      weights.name, typesOf({x, weights}), y.type());
}

static Value multiply(Writer &writer, const Value &lhs, const Value &rhs,
                      bool transposes) {
  Value y = writer.like(lhs, lhs.element);
  y.shape.back() = rhs.shape.end()[transposes ? -2 : -1];
  y.declared = writer.hideSizes(y.shape);
  return writer.define(y, "ref.batch_matmul {0}, {1} {{{2}} : ({3}) -> {4}",
                       lhs.name, rhs.name, transposes ? "transpose_rhs" : "",
                       typesOf({lhs, rhs}), y.type());
}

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

Value differential::perceptron(Writer &writer, const Value &x) {
  if (!isReal(x) || x.rank() == 0 || x.shape.back() > 130)
    return x;
  Choices &choices = writer.choices;
  int64_t width = writer.drawSize(40);
  Value hidden = project(writer, x, width);
  Value gate =
      choices.oneIn(2)
          ? apply(writer, choices.pick({"math.erf", "math.tanh"}), hidden)
          : withNumber(writer, "arith.minimumf",
                       withNumber(writer, "arith.maximumf", hidden, 0), 1);
  if (choices.oneIn(2))
    hidden = project(writer, x, width);
  hidden = combine(writer, "arith.mulf", hidden, gate, axesOf(x));
  return residual(writer, x, project(writer, hidden, x.shape.back()));
}

/// Hides from each query the keys that come after it.
static Value maskFuture(Writer &writer, const Value &scores, int64_t past) {
  Value empty = writer.emptyOf(scores.element, scores, axesOf(scores));
  std::string hidden = number(writer, scores.element, -10000);
  std::string lead = writer.index(past);
  return writer.define(
      writer.like(scores, scores.element),
      "linalg.generic {{indexing_maps = [{0}, {0}], iterator_types = [{1}]}\n"
      "      ins({2}) outs({3}) {{\n"
      "  ^bb0(%score: {4}, %unused: {4}):\n"
      "    %query = linalg.index {5} : index\n"
      "    %key = linalg.index {6} : index\n"
      "    %last = arith.addi %query, {7} : index\n"
      "    %seen = arith.cmpi ule, %key, %last : index\n"
      "    %masked = arith.select %seen, %score, {8} : {4}\n"
      "    linalg.yield %masked : {4}\n"
      "  } -> {9}",
      mapOf(scores.rank(), axesOf(scores)),
      listOf(Texts(scores.rank(), "\"parallel\"")), namesAndTypes(scores),
      namesAndTypes(empty), scores.element.text(), scores.rank() - 2,
      scores.rank() - 1, lead, hidden, scores.type());
}

Value differential::attention(Writer &writer, const Value &x) {
  if (!isReal(x) || x.rank() < 2 || x.rank() > 3 || x.shape.end()[-2] > 40 ||
      x.shape.back() > 130)
    return x;
  Choices &choices = writer.choices;
  int64_t groups = choices.between(1, 2), sharing = choices.between(1, 3);
  int64_t width = choices.pick({2, 1, 4, 8, 16}),
          past = choices.pick({0, 1, 5, 16});
  bool hasPast = choices.oneIn(2);
  // The axes are [batch, heads, steps, width].
  int64_t heads = x.rank() - 2, steps = heads + 1;
  Shape swapped = axesOf(x);
  swapped.push_back(x.rank());
  std::swap(swapped[heads], swapped[steps]);

  auto intoHeads = [&](int64_t count) {
    Value flat = project(writer, x, count * width);
    return permute(writer, split(writer, flat, steps, count), swapped);
  };
  auto memory = [&] {
    Value y = intoHeads(groups);
    if (hasPast) {
      Shape shape = y.shape;
      shape[steps] = past;
      y = join(writer, writer.argument(x.element, shape, 1), y, steps);
      if (writer.depth == 0)
        writer.results.push_back(y);
    }
    return sharing == 1
               ? y
               : merge(writer, repeat(writer, y, steps, sharing), heads);
  };
  Value queries = intoHeads(groups * sharing), keys = memory();
  Value values = choices.oneIn(2) ? memory() : keys;

  bool transposes = choices.oneIn(2);
  if (!transposes) {
    Shape axes = axesOf(keys);
    std::swap(axes[steps], axes[steps + 1]);
    keys = permute(writer, keys, axes);
  }
  Value scores = multiply(writer, queries, keys, transposes);
  scores = withNumber(writer, "arith.mulf", scores, 0.1 / std::sqrt(width));
  if (Shape axes{steps, steps + 1}; choices.oneIn(3))
    scores =
        combine(writer, "arith.addf", scores,
                writer.operand(x.element, select(scores.shape, axes), 4), axes);
  else if (choices.oneIn(2))
    scores = maskFuture(writer, scores, hasPast ? past : 0);
  Value y =
      multiply(writer, softmaxAlong(writer, scores, steps + 1), values, false);
  y = merge(writer, permute(writer, y, swapped), steps);
  return residual(writer, x, project(writer, y, x.shape.back()));
}

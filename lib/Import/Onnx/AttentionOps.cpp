// Attention and rotary embeddings, in ONNX's forms and in ONNX Runtime's.

#include "Import/Builders/Attention.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"
#include "Import/Onnx/Quantization.h"

namespace mlir::ref::importer {

/// As [batch, heads, positions, size], which it may be already.
static Value inHeads(const Node &n, Value x, StringRef count) {
  if (rankOf(x) != 4)
    return splitHeads(n.b, x, n.integer(count));
  if (int64_t heads = n.integer(count, 0))
    n.b.same(n.b.shapeOf(x)[1], n.b.size(heads),
             "it is given {0} heads, but its " + count + " is {1}");
  return x;
}

namespace {

/// Keys and values, after those of the past if there are any.
struct Memory {
  Memory(GraphBuilder &b, Value newKeys, Value newValues, Value pastKeys,
         Value pastValues)
      : keys(newKeys), values(newValues), past(b.size(0)),
        added(b.shapeOf(newKeys)[2]) {
    require(!pastKeys == !pastValues,
            "it needs past keys and values, or neither");
    if (pastKeys) {
      keys = concat(b, {pastKeys, keys}, 2);
      values = concat(b, {pastValues, values}, 2);
      past = b.shapeOf(pastKeys)[2];
    }
    total = b.shapeOf(keys)[2];
  }

  Value keys, values;
  Size past, added, total;
};

} // namespace

static int64_t windowSize(const Node &n, StringRef name) {
  int64_t size = n.integer(name, -1);
  require(size >= -1, "its {0} cannot be {1}", name, size);
  return size;
}

static Values importAttention(const Node &n) {
  GraphBuilder &b = n.b;
  Value queries = inHeads(n, n.input(0), "q_num_heads");
  Value keys = inHeads(n, n.input(1), "kv_num_heads");
  Memory memory(b, keys, inHeads(n, n.input(2), "kv_num_heads"),
                n.optionalInput(4), n.optionalInput(5));
  Type element = elementOf(queries);

  AttentionOptions options;
  options.cap = n.real("softcap", 0);
  if (n.has("scale"))
    options.scale = n.real("scale", 0);
  if (Value mask = n.optionalInput(3)) {
    require(rankOf(mask) > 0, "its mask cannot be a scalar");
    bool isBoolean = elementOf(mask).isInteger(1);
    if (!isBoolean)
      mask = convert(b, mask, element);
    // From opset 24 on, keys past the end of the mask are hidden.
    if (Size length = b.shapeOf(mask).back(); n.opset >= 24)
      mask = padAlong(b, mask, -1, b.size(0),
                      b.atLeastZero(b.subtract(memory.total, length)),
                      scalar(b, elementOf(mask), isBoolean ? 0 : -HUGE_VAL));
    if (isBoolean)
      options.hideUnless(b, mask);
    else
      options.addBias(b, mask);
  }

  // The queries follow the past, or are the last of the keys in use.
  Size count = b.shapeOf(queries)[2];
  Value first = scalarOfSize(b, memory.past);
  if (Value lengths = n.optionalInput(6)) {
    options.hideUnless(b, lengthMask(b, lengths, memory.total));
    if (!n.optionalInput(4))
      first = binary(b, Binary::Sub, padRank(b, lengths, 4),
                     scalarOfSize(b, count));
  }
  int64_t left = windowSize(n, "left_window_size"),
          right = windowSize(n, "right_window_size");
  if (n.flag("is_causal"))
    right = 0;
  if (left >= 0 || right >= 0)
    options.hideUnless(b,
                       windowMask(b, count, memory.total, first, left, right));

  Attended all = attend(b, queries, memory.keys, memory.values, options);
  Value steps[] = {all.scores, all.capped, all.biased, all.weights};
  auto mode = static_cast<uint64_t>(n.integer("qk_matmul_output_mode", 0));
  require(mode < std::size(steps), "there is no qk_matmul_output_mode {0}",
          mode);
  return {rankOf(n.input(0)) == 4 ? all.result : mergeHeads(b, all.result),
          memory.keys, memory.values, steps[mode]};
}

/// ONNX Runtime's masks: lengths, ends and then starts, or 0 for each key that
/// is hidden from a batch or from one of its queries.
static Value keyMask(GraphBuilder &b, Value mask, Size batch, Size keys) {
  if (rankOf(mask) != 1) {
    require(rankOf(mask) == 2 || rankOf(mask) == 3,
            "its mask cannot have rank {0}", rankOf(mask));
    mask = binary(b, Binary::Greater, mask, scalar(b, elementOf(mask), 0));
    return unsqueeze(b, mask, rankOf(mask) == 2 ? Integers{1, 2} : Integers{1});
  }
  std::optional<int64_t> parts =
      getConstantIntValue(b.quotient(b.shapeOf(mask)[0], batch));
  if (parts != 2) {
    b.same(b.shapeOf(mask)[0], batch, "it has {0} lengths for a batch of {1}");
    return lengthMask(b, mask, keys);
  }
  Values bounds = splitEvenly(b, mask, 0, 2);
  Value isBeforeEnd = lengthMask(b, bounds[0], keys);
  return binary(b, Binary::And, isBeforeEnd,
                logicalNot(b, lengthMask(b, bounds[1], keys)));
}

/// What ONNX Runtime's forms share. The mask and the bias may be null.
static Attended attendFused(const Node &n, Value queries, const Memory &memory,
                            Value mask, Value bias) {
  GraphBuilder &b = n.b;
  require(!n.flag("do_rotary") && !n.flag("past_present_share_buffer"),
          "do_rotary and past_present_share_buffer are not supported; give the "
          "model as it was before it was optimized");
  Type element = elementOf(queries);
  Shape shape = b.shapeOf(queries);
  AttentionOptions options;
  options.bias = bias;
  if (n.real("scale", 0) != 0)
    options.scale = n.real("scale", 0);
  double hidden = n.real("mask_filter_value", -10000);
  if (mask) {
    Value isKept = keyMask(b, mask, shape[0], memory.total);
    Value kept = scalar(b, element, 0);
    options.addBias(b, select(b, isKept, kept, scalar(b, element, hidden)));
  }
  if (n.flag("unidirectional")) {
    Value isSeen = windowMask(b, shape[2], memory.total,
                              scalarOfSize(b, memory.past), -1, 0);
    // The last query sees every key, also where there are more of those.
    if (memory.added != shape[2])
      isSeen = binary(b, Binary::Or, isSeen,
                      binary(b, Binary::Equal, counting(b, shape[2], 2),
                             scalarOfSize(b, b.subtract(shape[2], b.size(1)))));
    options.hideUnless(b, isSeen);
  }
  Attended all = attend(b, queries, memory.keys, memory.values, options);
  all.result = mergeHeads(b, all.result);
  return all;
}

/// `packed` has the queries, keys and values side by side, and `past` the keys
/// above the values.
static Values attendPacked(const Node &n, Value packed, Value mask, Value past,
                           Value bias) {
  GraphBuilder &b = n.b;
  Values parts = n.has("qkv_hidden_sizes")
                     ? split(b, packed, -1,
                             sizesOf(b, n.tensor("qkv_hidden_sizes"), "sizes"))
                     : splitEvenly(b, packed, -1, 3);
  require(parts.size() == 3, "it needs three qkv_hidden_sizes");
  for (Value &part : parts)
    part = splitHeads(b, part, n.integer("num_heads"));
  Values earlier = past ? splitEvenly(b, past, 0, 2) : Values(2);
  for (Value &part : earlier)
    part = past ? squeeze(b, part, {0}) : part;
  Memory memory(b, parts[1], parts[2], earlier[0], earlier[1]);
  Value result = attendFused(n, parts[0], memory, mask, bias).result;
  if (!n.wants(1))
    return {result};
  return {result, concat(b,
                         {unsqueeze(b, memory.keys, {0}),
                          unsqueeze(b, memory.values, {0})},
                         0)};
}

static Values importPackedAttention(const Node &n) {
  Value packed =
      plus(n.b, matmul(n.b, n.input(0), n.input(1)), n.optionalInput(2));
  return attendPacked(n, packed, n.optionalInput(3), n.optionalInput(4),
                      n.optionalInput(5));
}

static Values importQAttention(const Node &n) {
  Value packed = scaledProduct(n.b, n.input(0), n.input(3), n.optionalInput(6),
                               n.input(1), n.input(4), n.optionalInput(7));
  return attendPacked(n, plus(n.b, packed, n.input(2)), n.optionalInput(5),
                      n.optionalInput(8), {});
}

static Values importMultiHeadAttention(const Node &n) {
  GraphBuilder &b = n.b;
  require(!n.optionalInput(8) && !n.optionalInput(9),
          "a past that shares the present's buffer is not supported");
  requireRank(n.input(0), 3, "query");
  Values parts{n.input(0), n.input(1), n.input(2)}, biases(3);
  if (Value bias = n.optionalInput(3)) {
    Size width = b.shapeOf(parts[0])[2], all = b.product(b.shapeOf(bias));
    biases =
        split(b, bias, 0, {width, width, b.subtract(all, b.add(width, width))});
  }
  // Keys and values that come in heads have had their bias.
  for (auto [part, bias] : llvm::zip(parts, biases))
    part =
        inHeads(n, rankOf(part) == 4 ? part : plus(b, part, bias), "num_heads");
  Memory memory(b, parts[1], parts[2], n.optionalInput(6), n.optionalInput(7));
  return {
      attendFused(n, parts[0], memory, n.optionalInput(4), n.optionalInput(5))
          .result,
      memory.keys, memory.values};
}

/// The tables are [batch, positions, pairs], or are looked up by `positions`.
static Values turnHeads(const Node &n, Value positions, Value cosines,
                        Value sines) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  require(rankOf(x) == 3 || rankOf(x) == 4, "its input must have rank 3 or 4");
  bool hasHeads = rankOf(x) == 4;
  int64_t turned = n.integer("rotary_embedding_dim", 0),
          heads = n.integer("num_heads", 0);
  for (Value *table : {&cosines, &sines}) {
    *table = positions ? gather(b, *table, positions, {}) : *table;
    requireRank(*table, 3, "angles for each position");
    if (turned > 0) {
      b.check(Predicate::sle, b.size(turned / 2), b.shapeOf(*table)[2],
              "it turns {0} pairs, but has angles for {1}");
      *table = sliceAlong(b, *table, 2, {b.size(0), b.size(turned / 2)});
    }
    *table = unsqueeze(b, *table, hasHeads ? 1 : 2);
  }

  Shape shape = b.shapeOf(x);
  if (!hasHeads) {
    Size pairs = b.shapeOf(cosines)[3];
    Size size =
        heads > 0 ? b.quotient(shape[2], b.size(heads)) : b.add(pairs, pairs);
    x = reshape(b, x, {shape[0], shape[1], b.quotient(shape[2], size), size});
  }
  return {
      reshape(b, rotate(b, x, cosines, sines, pairingOf(n.flag("interleaved"))),
              shape)};
}

static Values importRotary(const Node &n) {
  return turnHeads(n, n.optionalInput(3), n.input(1), n.input(2));
}

static Values importContribRotary(const Node &n) {
  GraphBuilder &b = n.b;
  Value positions = n.input(1);
  require(rankOf(n.input(0)) >= 3 && !n.flag("is_packed_batching"),
          "its input must have a batch and positions of its own");
  // A single number is the first of consecutive positions.
  if (rankOf(positions) < 2)
    positions = plus(b, counting(b, b.shapeOf(n.input(0)).end()[-2]),
                     reshape(b, positions, {b.size(1), b.size(1)}));
  return turnHeads(n, positions, n.input(2), n.input(3));
}

constexpr OnnxOp kOps[] = {
    {"Attention", widely<importAttention>,
     "softmax_precision=1 softmax_precision=10 softmax_precision=11 "
     "softmax_precision=16"},
    {"RotaryEmbedding", widely<importRotary>},
    // Input 6 is the length of a shared buffer, which is refused.
    {"com.microsoft.Attention", widely<importPackedAttention>,
     "6 rotary_embedding_dim"},
    {"com.microsoft.MultiHeadAttention", widely<importMultiHeadAttention>},
    {"com.microsoft.QAttention", importQAttention},
    {"com.microsoft.RotaryEmbedding", widely<importContribRotary>, "scale=1"},
};

ArrayRef<OnnxOp> onnxAttentionOps() { return kOps; }

} // namespace mlir::ref::importer

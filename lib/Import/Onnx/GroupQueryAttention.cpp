// ONNX Runtime's attention for language models. Values tell how much of the
// past each sequence uses. Mostly that is all of it: the present is then the
// past and the new positions, which --state keeps in place.

#include "Import/Builders/Attention.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"
#include "Target/Assumptions.h"

namespace mlir::ref::importer {

/// Queries, keys and values in heads. They may come side by side.
static Values partsOf(const Node &n) {
  GraphBuilder &b = n.b;
  int64_t heads = n.integer("num_heads"), shared = n.integer("kv_num_heads");
  require(heads > 0 && shared > 0 && heads <= INT32_MAX && heads % shared == 0,
          "{0} heads cannot share {1} of keys", heads, shared);
  if (n.optionalInput(1))
    return {splitHeads(b, n.input(0), heads), splitHeads(b, n.input(1), shared),
            splitHeads(b, n.input(2), shared)};
  return split(b, splitHeads(b, n.input(0), heads + 2 * shared), 1,
               {b.size(heads), b.size(shared), b.size(shared)});
}

namespace {

/// Where the new positions lie in each sequence of the batch.
class Sequences {
public:
  Sequences(const Node &n, Size past, Size added)
      : b(n.b), past(past), added(added), total(b.add(past, added)) {
    Value lasts = reshapeInferring(b, n.input(5), {b.size(-1)});
    Size given = extreme(b, Binary::Max, n.input(6), 0);
    Size least = extreme(b, Binary::Min, lasts, INT32_MAX),
         most = extreme(b, Binary::Max, lasts, -1);
    bool differs = getConstantIntValue(given) && getConstantIntValue(total) &&
                   given != total;
    appends = !n.optionalInput(3) || (b.mayAssume && !differs);
    StringRef advice = n.optionalInput(3) ? StringRef(kAssumptionAdvice) : "";
    if (appends)
      b.check(Predicate::eq, given, total,
              "total_sequence_length is {0}, but the past and the input have "
              "{1} positions" +
                  advice);
    else
      total = given;
    b.check(Predicate::slt, most, total,
            "seqlens_k has {0}, but total_sequence_length is {1}");
    // Only a prompt may end early.
    auto unlessPrompt = [&](Size size) {
      return b.choose(Predicate::eq, added, total, b.size(0), size);
    };
    if (appends)
      b.check(Predicate::sge, least, unlessPrompt(b.subtract(total, b.size(1))),
              "seqlens_k has {0}, not {1}" + advice);
    b.check(Predicate::sge, least, unlessPrompt(b.subtract(added, b.size(1))),
            "seqlens_k has {0}, but the new positions reach to {1}");
    if (!appends)
      b.check(
          Predicate::slt, unlessPrompt(most), b.add(past, added),
          "seqlens_k has {0}, but the past and the input have {1} positions");
    lengths = plus(b, convert(b, lasts, b.getI64Type()),
                   scalar(b, b.getI64Type(), 1));
  }

  /// Where each one's last `count` positions start, as [batch or 1, 1].
  Value startOf(Size count) const {
    Value shared = padRank(b, scalarOfSize(b, b.subtract(total, count)), 2);
    if (appends)
      return shared;
    Value zero = scalar(b, b.getI64Type(), 0);
    return select(
        b, binary(b, Binary::Equal, shared, zero), zero,
        binary(b, Binary::Sub, padRank(b, lengths, 2), scalarOfSize(b, count)));
  }

  /// Spare room is kept, as zeros.
  Value present(Value before, Value more) const {
    if (appends)
      return before ? concat(b, {before, more}, 2) : more;
    Size room = b.choose(Predicate::sgt, total, past, total, past);
    Value zero = scalar(b, b.getI64Type(), 0);
    Value ahead = binary(b, Binary::Sub, counting(b, room), startOf(added));
    more = take(b, padAlong(b, more, 2, b.size(0), b.size(1)),
                clip(b, ahead, zero, scalarOfSize(b, added)), 2, 1);
    return select(b, unsqueeze(b, binary(b, Binary::Less, ahead, zero), {1, 3}),
                  padAlong(b, before, 2, b.size(0), b.subtract(room, past)),
                  more);
  }

  /// Without spare room, if a plan can know it.
  Value used(Value present) const {
    return appends || b.dependsOnValues(total)
               ? present
               : sliceAlong(b, present, 2, {b.size(0), total});
  }

  GraphBuilder &b;
  Size past, added, total;
  bool appends = true;
  Value lengths;
};

} // namespace

/// An RMS norm on each head of the queries and of the keys.
static void normalizeHeads(const Node &n, MutableArrayRef<Value> parts) {
  require(!n.optionalInput(14) == !n.optionalInput(15),
          "it needs q_norm_weight and k_norm_weight, or neither");
  double usual = n.real("qk_norm_epsilon", 1e-6);
  for (auto [part, input, name] :
       {std::tuple(0, 14, "q_norm_epsilon"), {1, 15, "k_norm_epsilon"}})
    if (double epsilon = n.real(name, usual); n.optionalInput(input))
      parts[part] =
          rmsNorm(n.b, parts[part], -1, epsilon, n.input(input)).result;
}

/// Of each query, as [batch or 1, queries].
static Value positionsOf(const Node &n, const Sequences &sequences,
                         Size count) {
  GraphBuilder &b = n.b;
  Value steps = unsqueeze(b, counting(b, count), {0});
  Value given = n.optionalInput(9);
  if (!given)
    return plus(b, steps, sequences.startOf(count));
  requireRank(given, 2, "position_ids");
  // A prompt counts on from the very first.
  Span head{b.size(0), b.size(1)};
  Value counted = plus(b, steps, slice(b, given, {head, head}));
  if (sequences.total == count)
    return counted;
  Value isPrompt = binary(b, Binary::Equal, scalarOfSize(b, sequences.total),
                          scalarOfSize(b, count));
  return select(b, isPrompt, counted, given);
}

static void rotateHeads(const Node &n, MutableArrayRef<Value> parts,
                        const Sequences &sequences) {
  GraphBuilder &b = n.b;
  bool isInterleaved = n.flag("rotary_interleaved");
  Values tables{n.optionalInput(7), n.optionalInput(8), n.optionalInput(9)};
  if (!n.flag("do_rotary"))
    return;
  Value positions = positionsOf(n, sequences, b.shapeOf(parts[0])[2]);
  for (size_t index : {0, 1}) {
    requireRank(n.input(7 + index), 2, "table of angles");
    tables[index] = unsqueeze(b, gather(b, tables[index], positions, {}), {1});
  }
  for (Value &part : parts.take_front(2)) {
    Span own{b.size(0), b.shapeOf(part)[2]};
    Value cosines = sliceAlong(b, tables[0], 2, own);
    part = rotate(b, part, cosines, sliceAlong(b, tables[1], 2, own),
                  pairingOf(isInterleaved));
  }
}

static Values importGroupQueryAttention(const Node &n) {
  GraphBuilder &b = n.b;
  require(!n.wants(3), "output_qk is not supported");
  require(!n.optionalInput(3) == !n.optionalInput(4),
          "it needs past keys and values, or neither");
  Values parts = partsOf(n);
  Value &queries = parts[0], &keys = parts[1], &values = parts[2];
  // A layer that borrows another's keys adds none. Either way the queries are
  // at the last positions.
  Size count = b.shapeOf(queries)[2], added = b.shapeOf(keys)[2];
  b.check(Predicate::eq, added,
          b.choose(Predicate::eq, added, count, count, b.size(0)),
          "it needs a new key for each query, or none");
  if (n.optionalInput(3))
    requireRank(n.input(3), 4, "past");
  Sequences sequences(
      n, n.optionalInput(3) ? b.shapeOf(n.input(3))[2] : b.size(0), added);
  b.check(Predicate::sge, sequences.total, count,
          "it has more queries than keys");
  normalizeHeads(n, parts);
  rotateHeads(n, parts, sequences);
  keys = sequences.present(n.optionalInput(3), keys);
  values = sequences.present(n.optionalInput(4), values);
  Value usedKeys = sequences.used(keys);
  Size total = b.shapeOf(usedKeys)[2];

  AttentionOptions options;
  options.cap = n.real("softcap", 0);
  options.bias = n.optionalInput(10);
  if (n.real("scale", 0) != 0)
    options.scale = n.real("scale", 0);
  if (options.bias && !sequences.appends)
    options.bias = padAlong(b, options.bias, -1, b.size(0),
                            b.subtract(total, b.shapeOf(options.bias).back()));
  options.sinks = n.optionalInput(11);
  if (n.integer("smooth_softmax", 0) == 1 && !options.sinks)
    options.sinks = scalar(b, elementOf(queries), 0);
  options.hideUnless(b, lengthMask(b, sequences.lengths, total));
  int64_t window = n.integer("local_window_size", -1);
  bool isCausal = n.flag("causal", true);
  require(window < 0 || (window > 0 && isCausal),
          "its local_window_size cannot be {0}", window);
  if (isCausal)
    options.hideUnless(b, windowMask(b, count, total,
                                     padRank(b, sequences.startOf(count), 4),
                                     std::max<int64_t>(window, 0) - 1, 0));
  return {
      mergeHeads(
          b,
          attend(b, queries, usedKeys, sequences.used(values), options).result),
      keys, values};
}

constexpr OnnxOp kOps[] = {
    // Inputs 12 and 13 are for a quantized cache, which is refused.
    {"com.microsoft.GroupQueryAttention", widely<importGroupQueryAttention>,
     "k_quant_type=NONE v_quant_type=NONE kv_cache_bit_width qk_output "
     "sliding_window_cache=0 12 13"},
};

ArrayRef<OnnxOp> onnxGroupQueryOps() { return kOps; }

} // namespace mlir::ref::importer

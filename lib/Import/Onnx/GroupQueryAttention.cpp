// ONNX Runtime's attention for language models. Its present may be the past's
// own buffer, with a length that is a value. Here it is always the past and
// then the new positions, which --state keeps in place.

#include "Import/Builders/Attention.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"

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

/// Only a prompt may have sequences that end early.
static void checkLengths(const Node &n, Size past, Size total) {
  GraphBuilder &b = n.b;
  b.check(Predicate::eq, extreme(b, Binary::Max, n.input(6), 0), total,
          "total_sequence_length is {0}, but the past and the input have {1} "
          "positions; "
          "give the past without spare room, and use --state");
  Size last = b.subtract(total, b.size(1));
  b.check(Predicate::sle, extreme(b, Binary::Max, n.input(5), -1), last,
          "seqlens_k has {0}, but the last position is {1}");
  b.check(Predicate::sge, extreme(b, Binary::Min, n.input(5), INT32_MAX),
          b.choose(Predicate::eq, past, b.size(0), b.size(0), last),
          "seqlens_k has {0}, not {1}; after a past, the sequences of a batch "
          "must be equally long");
}

static Values importGroupQueryAttention(const Node &n) {
  GraphBuilder &b = n.b;
  require(!n.optionalInput(11) && n.integer("smooth_softmax", 0) != 1 &&
              !n.wants(3),
          "head_sink, smooth_softmax and output_qk are not supported");
  require(!n.optionalInput(3) == !n.optionalInput(4),
          "it needs past keys and values, or neither");
  Values parts = partsOf(n);
  Value &queries = parts[0], &keys = parts[1], &values = parts[2];
  Type element = elementOf(queries);
  Size count = b.shapeOf(queries)[2], past = b.size(0);
  if (Value earlier = n.optionalInput(3)) {
    requireRank(earlier, 4, "past");
    past = b.shapeOf(earlier)[2];
  }
  if (n.flag("do_rotary")) {
    Value positions = n.optionalInput(9);
    if (!positions)
      positions =
          unsqueeze(b, plus(b, counting(b, count), scalarOfSize(b, past)), {0});
    requireRank(positions, 2, "position_ids");
    auto angles = [&](size_t table) {
      requireRank(n.input(table), 2, "table of angles");
      return unsqueeze(b, gather(b, n.input(table), positions, {}), {1});
    };
    Value cosines = angles(7), sines = angles(8);
    for (Value *part : {&queries, &keys})
      *part = rotate(b, *part, cosines, sines, n.flag("rotary_interleaved"));
  }
  if (n.optionalInput(3)) {
    keys = concat(b, {n.input(3), keys}, 2);
    values = concat(b, {n.input(4), values}, 2);
  }
  Size total = b.shapeOf(keys)[2];
  checkLengths(n, past, total);

  Value isSeen = causalMask(b, count, total, past);
  int64_t window = n.integer("local_window_size", -1);
  require(window != 0, "its local_window_size cannot be 0");
  if (window > 0)
    isSeen =
        binary(b, Binary::And, isSeen,
               logicalNot(b, causalMask(b, count, total,
                                        b.subtract(past, b.size(window)))));
  AttentionOptions options;
  options.bias = biasOf(b, isSeen, element);
  options.cap = n.real("softcap", 0);
  if (Value bias = n.optionalInput(10)) {
    require(options.cap == 0,
            "softcap with an attention_bias is not supported");
    options.bias = plus(b, bias, options.bias);
  }
  if (n.real("scale", 0) != 0)
    options.scale = n.real("scale", 0);
  return {mergeHeads(b, attend(b, queries, keys, values, options).result), keys,
          values};
}

constexpr OnnxOp kOps[] = {
    {"com.microsoft.GroupQueryAttention", widely<importGroupQueryAttention>},
};

ArrayRef<OnnxOp> onnxGroupQueryOps() { return kOps; }

} // namespace mlir::ref::importer

// Attention, and the layers around it. Queries, keys and values are [batch,
// heads, positions, size] unless it says otherwise.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_ATTENTION_H
#define REFOPS_LIB_IMPORT_BUILDERS_ATTENTION_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// From [batch, positions, heads * size], and back.
Value splitHeads(GraphBuilder &b, Value x, int64_t heads);
Value mergeHeads(GraphBuilder &b, Value x);

/// Which keys each query sees: from `left` before its own position to `right`
/// after it. A negative bound is none. `first` is the first query's position,
/// as i64 that broadcast to the scores.
Value windowMask(GraphBuilder &b, Size queries, Size keys, Value first,
                 int64_t left, int64_t right);

/// Which keys lie below each batch's number in `lengths`.
Value lengthMask(GraphBuilder &b, Value lengths, Size keys);

struct AttentionOptions {
  /// By default, one over the square root of a head's size.
  std::optional<double> scale;
  /// Unless it is 0, scores go through `cap * tanh(score / cap)`.
  double cap = 0;
  /// Added to the scores after that. May be null.
  Value bias;
  /// Which keys take part; null for all. A query that sees none gives zeros.
  Value isSeen;
  /// For each head, the score of one more key, whose value is 0. May be null.
  Value sinks;

  // Each takes null too.
  void addBias(GraphBuilder &b, Value more);
  void hideUnless(GraphBuilder &b, Value mask);
};

/// The result, and the steps on the way to it.
struct Attended {
  Value result, scores, capped, biased, weights;
};

/// Several heads of queries may share one of keys and values.
Attended attend(GraphBuilder &b, Value queries, Value keys, Value values,
                const AttentionOptions &options);

/// Where the two of a pair lie: side by side, or half of the turned part apart;
/// or side by side before, and apart after, which is quicker to write.
enum class Pairing : uint8_t { Neighbours, Halves, NeighboursToHalves };

inline Pairing pairingOf(bool isInterleaved) {
  return isInterleaved ? Pairing::Neighbours : Pairing::Halves;
}

/// Turns pairs along the last axis by angles, whose cosines and sines broadcast
/// to the pairs. What the angles do not reach stays as it is.
Value rotate(GraphBuilder &b, Value x, Value cosines, Value sines,
             Pairing pairing);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_ATTENTION_H

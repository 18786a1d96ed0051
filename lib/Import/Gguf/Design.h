// What a GGUF file's settings say of its decoder.

#ifndef REFOPS_LIB_IMPORT_GGUF_DESIGN_H
#define REFOPS_LIB_IMPORT_GGUF_DESIGN_H

#include "Import/Builders/Attention.h"
#include "Import/Builders/Scalars.h"
#include "Import/Gguf/Archive.h"

namespace mlir::ref::importer::gguf {

/// How the architectures differ, beyond the norms and biases that their files
/// have or lack.
struct Architecture {
  StringLiteral name;
  /// Keys end up in halves, as Hugging Face's models have them.
  Pairing pairing;
  Unary activation;
  /// Whether embeddings are multiplied by the root of their width.
  bool scalesEmbeddings;
  /// Unless it is 0, only every so many layers see past the sliding window.
  int64_t windowPeriod;
};

/// By how much each pair turns from one position to the next, and by what it is
/// multiplied.
struct Rotation {
  SmallVector<float> frequencies;
  double magnitude = 1;
};

struct Design {
  /// Refuses an architecture or a setting that it does not know how to build.
  explicit Design(const Archive &archive);

  const Architecture &architecture;
  int64_t layers, width, heads, keyHeads, keyWidth, valueWidth;
  double epsilon, scoreScale;
  /// Of the logits; 0 for none.
  double cap;
  /// For each layer: how many keys a query sees, or 0 for all.
  Integers windows;
  /// Of layers that see all keys, and of the others.
  Rotation rotation, windowRotation;
};

} // namespace mlir::ref::importer::gguf

#endif // REFOPS_LIB_IMPORT_GGUF_DESIGN_H

// The keys that a mask lets some rows see, as a call finds them.

#ifndef REFOPS_LIB_MEMORY_SEENKEYS_H
#define REFOPS_LIB_MEMORY_SEENKEYS_H

#include "IR/Masks.h"
#include "Support/Index.h"

namespace mlir::ref {

class SeenKeys {
public:
  /// Builds an op that finds the first and the last key of each row.
  SeenKeys(OpsBuilder &b, const Mask &mask, unsigned keyLoop);

  /// Of all the keys.
  Index count() const { return sizes.back(); }

  /// From the first to the last that any of these rows sees, and a few more. A
  /// row that sees none has a result that depends on them all.
  Interval of(function_ref<std::optional<Interval>(unsigned loop)> rows) const;

private:
  Values widen(ArrayRef<Interval> ranges, Values position, Values reach) const;

  OpsBuilder &b;
  /// Those that the mask depends on, with that of the keys last.
  SmallVector<unsigned> loops;
  SmallVector<Index> sizes;
  /// For each row: how far its keys reach from the start, and from the end.
  Value reaches;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_SEENKEYS_H

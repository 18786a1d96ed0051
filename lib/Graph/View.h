// How the loops of an op read a tensor, followed back through the ops that only
// rearrange it.

#ifndef REFOPS_LIB_GRAPH_VIEW_H
#define REFOPS_LIB_GRAPH_VIEW_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <variant>

namespace mlir::ref {

/// The loops that count along one axis, as the digits of a number do. An axis
/// of size 1 has none.
using Digits = SmallVector<unsigned, 2>;

struct View {
  Value tensor;
  SmallVector<Digits> axes;
};

/// A loop that would have to become several, to follow a collapse.
struct Split {
  unsigned loop = 0;
  /// Outermost first. A `?` is the size of that axis of `source`.
  struct Part {
    int64_t size = 0, axis = 0;
  };
  SmallVector<Part> parts;
  Value source;
};

/// The size of each loop: a constant, a value, or null where it is not known.
using LoopSizes = ArrayRef<OpFoldResult>;

/// The same elements in the tensor that `view.tensor` rearranges, if there is
/// one; or else the split that would lead there.
std::variant<std::monostate, View, Split> stepBack(const View &view,
                                                   LoopSizes sizes);

} // namespace mlir::ref

#endif // REFOPS_LIB_GRAPH_VIEW_H

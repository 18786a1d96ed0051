// Which token of a batch an element belongs to, and how ops carry that along.

#ifndef REFOPS_LIB_FUSION_TOKENS_H
#define REFOPS_LIB_FUSION_TOKENS_H

#include "Support/Generic.h"

#include <optional>

namespace mlir::ref {

/// The axes or loops along which the row-major position is a token's number, so
/// that a reshape can keep it. Empty where there are none.
using Tokens = SmallVector<int64_t, 2>;

/// From an operand's axes to the loops that index them, and back.
Tokens loopsFor(AffineMap map, const Tokens &axes);
Tokens axesFor(AffineMap map, const Tokens &loops);

/// A cast, a reshape or a slice.
bool isView(Operation *op);

/// What a view takes of an axis. Only a call can tell whether that is all of
/// it, as it is where a `?` might have been broadcast and is not.
struct Span {
  OpFoldResult size, whole, stride;
};

/// From the result of a view or an insertion to its source, or the other way.
/// The numbers stay if the spans that it adds are whole.
Tokens across(Operation *view, const Tokens &axes, bool toSource,
              SmallVectorImpl<Span> &spans);

/// The same for two reshapes through one axis, which may keep the first sizes.
Tokens acrossBoth(Value result, Value source, const Tokens &axes,
                  SmallVectorImpl<Span> &spans);

} // namespace mlir::ref

#endif // REFOPS_LIB_FUSION_TOKENS_H

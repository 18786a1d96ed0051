// Finds the products whose rows matter only where some mask lets them, as do
// those of a classifier on a padded batch.

#ifndef REFOPS_LIB_FUSION_UNREADROWS_H
#define REFOPS_LIB_FUSION_UNREADROWS_H

#include "Fusion/Tokens.h"
#include "IR/Masks.h"
#include "IR/Product.h"

namespace mlir::ref {

/// A token is read if a mask keeps it or a pick takes it, or if one of the
/// spans is not whole. The products' other rows reach no result.
struct UnreadRows {
  /// With the loops of the tokens that they may hide.
  SmallVector<std::pair<Mask, Tokens>, 0> masks;
  /// With their sources' axes. A pick takes one position of the last.
  SmallVector<std::pair<tensor::ExtractSliceOp, Tokens>, 0> picks;
  SmallVector<Span> spans;
  /// With the loops of their rows.
  SmallVector<std::pair<ProductOp, Tokens>, 0> products;
};

/// What a value is made from, at most: sizes and constants, the values of
/// arguments too, or a product with weights.
enum class Origin : uint8_t { Sizes, Arguments, Layers };

class Origins {
public:
  explicit Origins(Block &block);
  Origin of(Value value) const {
    return isa<BlockArgument>(value) && value.getParentBlock() == &block
               ? Origin::Arguments
               : known.lookup(value.getDefiningOp());
  }

private:
  Block &block;
  DenseMap<Operation *, Origin> known;
};

/// Empty unless the block has attention whose mask comes from the arguments.
UnreadRows findUnreadRows(Block &block);

} // namespace mlir::ref

#endif // REFOPS_LIB_FUSION_UNREADROWS_H

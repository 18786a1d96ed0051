// An operand whose map slides, as in `row * stride + tap`, becomes a view with
// an axis for each loop. Later passes then see plain maps, and no tap has a
// copy.

#ifndef REFOPS_LIB_IR_WINDOWS_H
#define REFOPS_LIB_IR_WINDOWS_H

#include "IR/Product.h"

namespace mlir::ref {

/// Whether the map is linear, and some index has several loops or a stride.
bool slides(AffineMap map);

/// How far a step of the loop moves a linear index.
int64_t coefficientOf(AffineExpr index, unsigned loop);

/// The loops of a map, in the order of the axes that they index.
SmallVector<unsigned> loopsOf(AffineMap map);

/// Loops or axes by a key; ties keep their order.
template <typename List, typename Key>
List sortedBy(const List &list, Key key) {
  List sorted(list);
  llvm::sort(sorted, [&](auto x, auto y) {
    return std::pair(key(x), llvm::find(list, x)) <
           std::pair(key(y), llvm::find(list, y));
  });
  return sorted;
}

/// The same elements through a plain map, which has `loops` in that order. Any
/// other loop stands at 0. `sizes` are those of all the op's loops.
Indexed viewWindows(OpsBuilder &b, const Indexed &operand,
                    ArrayRef<unsigned> loops, ArrayRef<OpFoldResult> sizes);

/// Does that for each sliding input of a reduction, such as a pooling.
void viewWindows(linalg::GenericOp op);

/// The type that a view has on a buffer of that type.
MemRefType typeOnBuffer(WindowsOp op, MemRefType source);

/// Replaces a view of a buffer by upstream's ops.
void spellOutWindows(WindowsOp op);

void attachWindowsBufferization(MLIRContext &context);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_WINDOWS_H

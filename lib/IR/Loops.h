// How the loops of a linalg op walk through memory.

#ifndef REFOPS_LIB_IR_LOOPS_H
#define REFOPS_LIB_IR_LOOPS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::ref {

/// Adjacent loops that can run as one, outermost first.
using LoopGroup = SmallVector<unsigned, 4>;

/// Groups the first `count` loops. Those of size 1 are left out.
SmallVector<LoopGroup> groupLoops(linalg::LinalgOp op, unsigned count);

/// The product of the loops' sizes, or ShapedType::kDynamic.
int64_t staticSizeOf(linalg::LinalgOp op, ArrayRef<unsigned> loops);

/// Whether the loop indexes the operand's last axis of a size other than 1.
bool runsAlongLastAxis(linalg::LinalgOp op, OpOperand *operand, unsigned loop);

/// Whether each index is 0, or a loop that no other index is.
bool picksLoops(AffineMap map);

/// Whether each index is a sum of multiples of loops, and a constant.
bool isLinear(AffineMap map);

/// A loop's size, if that takes no new op. Otherwise null.
OpFoldResult knownSizeOf(linalg::LinalgOp op, unsigned loop);

/// The size of each loop of an op on tensors. One that is known is not asked
/// for.
SmallVector<OpFoldResult> sizesOfLoops(OpBuilder &b, linalg::LinalgOp op);

/// Whether the indexing maps are linear and the body applies lane by lane.
bool isVectorizable(linalg::LinalgOp op);

/// Whether each element of the result is one of the op's only input.
bool onlyMoves(linalg::GenericOp op);

/// Whether the op only transposes or broadcasts its one input.
bool isCopy(linalg::GenericOp op);

/// Whether the op stores to every element of that result. Its map may hold an
/// axis at 0.
bool writesAllOf(linalg::LinalgOp op, OpOperand &output);

/// The fills just before an op on buffers that only give its results their
/// initial values, which a kernel can hold in registers instead.
SmallVector<linalg::FillOp> fillsOf(linalg::LinalgOp op);

/// The op that folds a value into that result, if nothing else reads the result
/// on the way.
Operation *combinerOf(linalg::LinalgOp op, OpOperand &output);

/// The op that folds a value into the only result, if reordering the fold is
/// harmless up to rounding.
Operation *reorderableCombiner(linalg::LinalgOp op);

/// The loop and the step for which a condition in the body holds, if it is
/// `index == constant`.
std::optional<std::pair<unsigned, int64_t>> stepChosenBy(Value condition);

/// The short loops for each of whose steps the body picks a value of its own.
/// As straight code, those steps share their work and pick nothing.
SmallVector<unsigned> speltOutLoops(linalg::LinalgOp op);

/// The group that the vector lanes of a loop nest run along, if it has loops.
std::optional<size_t> chooseVectorGroup(linalg::LinalgOp op,
                                        ArrayRef<LoopGroup> groups);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_LOOPS_H

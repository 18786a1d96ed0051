// What a kernel function takes besides its operands.

#ifndef REFOPS_LIB_IR_SCRATCH_H
#define REFOPS_LIB_IR_SCRATCH_H

#include "IR/Product.h"
#include "Support/Index.h"
#include "Target/Schedule.h"

namespace mlir::ref {

/// Unit attributes on those arguments: the share of the work to do, a buffer to
/// pack into, and one for the sums that wait between blocks of K.
constexpr llvm::StringLiteral kPartAttr = "ref.part";
constexpr llvm::StringLiteral kPartsAttr = "ref.parts";
constexpr llvm::StringLiteral kScratchAttr = "ref.scratch";
constexpr llvm::StringLiteral kWaitingAttr = "ref.waiting";

int64_t panelsPerBlock(const ProductSchedule &schedule);
/// Empty where a block has them all.
std::optional<int64_t> tilesPerBlock(const ProductSchedule &schedule);
/// At least as many as the sums of one tile have.
int64_t lanesPerTile(const ProductSchedule &schedule);

/// How many rhs elements a product packs at a time, or 0 if it does not.
Index scratchElements(OpsBuilder &b, const Product &product);
/// How many lanes of sums wait between blocks of K, or 0 if it has none.
Index waitingElements(OpsBuilder &b, const Product &product);

/// Of a panel of weights in blocks, once a task has widened its codes to bytes.
int64_t widenedPanelBytes(const Product &product,
                          const ProductSchedule &schedule);

/// `size`, which only a call knows, and which is `most` at most. Scratch is set
/// aside for the latter.
Value boundedSize(OpsBuilder &b, const Index &size, const Index &most);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_SCRATCH_H

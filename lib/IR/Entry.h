// What the stages share about an entry function while they lower it.

#ifndef REFOPS_LIB_IR_ENTRY_H
#define REFOPS_LIB_IR_ENTRY_H

#include "Support/Generic.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::ref {

/// A check is a call `@ref.check(holds: i1, first: i64, second: i64)` with a
/// message. Unlike cf.assert, it keeps the values to report through any fold.
constexpr llvm::StringLiteral kCheckFunction = "ref.check";
constexpr llvm::StringLiteral kMessageAttr = "ref.message";
/// On a check that must not store its values, as there may be no workspace.
constexpr llvm::StringLiteral kStatusOnlyAttr = "ref.status_only";

/// On a slice that takes all of its source, and only spells out the sizes.
constexpr llvm::StringLiteral kWholeAttr = "ref.whole";

/// On a multiplication whose sum is no product: the reason. There it outlives
/// fusion.
constexpr llvm::StringLiteral kMissedAttr = "ref.missed";

/// On an entry that is being profiled.
constexpr llvm::StringLiteral kProfiledAttr = "ref.profiled";

bool isCheck(Operation *op);

/// Whether ref-check-first puts the block's checks ahead of all that they do
/// not need.
bool checksFirst(Block &block);

/// Declares a private function, unless the module has it already.
func::FuncOp declareFunction(ModuleOp module, StringRef name,
                             FunctionType type);

/// The functions that ref-bind-buffers has given the calling convention.
SmallVector<func::FuncOp> boundEntries(ModuleOp module);

/// Sees `base`, a buffer of any type, as a dense buffer of `shape`.
Value denseView(OpsBuilder &b, Value base, ArrayRef<OpFoldResult> shape);

/// The entry's workspace from its first aligned byte on, as a `type`.
Value workspaceView(OpsBuilder &b, func::FuncOp entry, MemRefType type);

} // namespace mlir::ref

#endif // REFOPS_LIB_IR_ENTRY_H

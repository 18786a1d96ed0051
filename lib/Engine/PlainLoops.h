// One upstream op as a function of buffers, lowered by upstream passes alone.

#ifndef REFOPS_LIB_ENGINE_PLAINLOOPS_H
#define REFOPS_LIB_ENGINE_PLAINLOOPS_H

#include "RefOps/Tensor/TensorInfo.h"

#include "mlir/IR/BuiltinOps.h"

namespace refops {

/// The function takes a pointer to a PlainFault, one for each of
/// reference::inputsOf(op), and one for each result. A linalg op's results must
/// start as copies of its inits.
constexpr llvm::StringLiteral kPlainFunction = "plain";

/// The caller defines this, as double (double, int32_t semantics, int32_t
/// mode). It rounds to an APFloat::Semantics in an llvm::RoundingMode.
constexpr llvm::StringLiteral kRoundFunction = "round_in_mode";

struct PlainFault {
  /// 0, or 1 more than the number of the check that failed.
  int64_t check = 0;
  int64_t first = 0;
  int64_t second = 0;
};

/// Wraps `op`, given the shapes of its inputs and then its results.
mlir::OwningOpRef<mlir::ModuleOp> wrapInFunction(mlir::Operation *op,
                                                 llvm::ArrayRef<Shape> shapes);

/// Lowers to the LLVM dialect, with a check before each access and division.
/// Returns the checks' messages.
mlir::FailureOr<std::vector<std::string>>
lowerToPlainLoops(mlir::ModuleOp module);

} // namespace refops

#endif // REFOPS_LIB_ENGINE_PLAINLOOPS_H

// A plain evaluator of whole programs. It shares no code with the lowering, not
// even the shape rules, so that the two can check each other.

#ifndef REFOPS_LIB_REFERENCE_EVALUATOR_H
#define REFOPS_LIB_REFERENCE_EVALUATOR_H

#include "Reference/Noise.h"
#include "Reference/Values.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops::reference {

/// Runs a verified function as written: nothing may have folded it. A scalar is
/// a tensor of rank 0. A failure has been reported as a diagnostic.
mlir::FailureOr<std::vector<Tensor>> evaluate(mlir::func::FuncOp function,
                                              llvm::ArrayRef<Tensor> inputs,
                                              Noise *noise = nullptr);

/// For each of `results`, which `evaluate` gave, the absolute difference that a
/// correct compiler may show. It is 0 where the bits are fixed.
std::vector<double> measureTolerances(mlir::func::FuncOp function,
                                      llvm::ArrayRef<Tensor> inputs,
                                      llvm::ArrayRef<Tensor> results);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_EVALUATOR_H

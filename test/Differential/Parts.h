#ifndef REFOPS_TEST_DIFFERENTIAL_PARTS_H
#define REFOPS_TEST_DIFFERENTIAL_PARTS_H

#include "Case.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace refops::differential {

struct Expectation {
  std::vector<Tensor> tensors;
  std::vector<double> tolerances;
};

/// The reference's results, with the case's padding and subscript.
mlir::FailureOr<Expectation> expectationOf(const Case &generated,
                                           llvm::ArrayRef<Tensor> inputs,
                                           mlir::func::FuncOp function);

/// Gives the program those two options, as loading it would.
llvm::Error leaveWorkOut(const Case &generated, mlir::ModuleOp module);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_PARTS_H

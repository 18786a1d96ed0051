// The functions that hold a module's kernels. Ops that differ only in their
// buffers and their scales share one.

#ifndef REFOPS_LIB_CODEGEN_KERNELFUNCTIONS_H
#define REFOPS_LIB_CODEGEN_KERNELFUNCTIONS_H

#include "Support/Index.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::ref {

/// Gives the function that `inside` builds an argument for a value of its
/// caller, and adds to `operands` what the caller is to pass.
Value passIn(OpsBuilder &inside, func::FuncOp function, Value value,
             Values &operands);

/// An argument that the ops do not name, and the attribute that marks it.
using ExtraArgument = std::pair<Value, StringRef>;

class KernelFunctions {
public:
  explicit KernelFunctions(ModuleOp module) : symbols(module) {}

  /// Calls a function that does what the ops do.
  void call(OpsBuilder &b, ArrayRef<Operation *> ops,
            ArrayRef<ExtraArgument> extras);

  /// Puts back each constant that turned out to be the same in every call.
  void finish();

private:
  func::FuncOp share(func::FuncOp function);

  SymbolTable symbols;
  DenseMap<llvm::hash_code, SmallVector<func::FuncOp>> similar;
  llvm::MapVector<func::FuncOp, SmallVector<func::CallOp>> calls;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_CODEGEN_KERNELFUNCTIONS_H

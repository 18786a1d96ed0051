// What an entry takes and gives.

#ifndef REFOPS_LIB_ENTRIES_SUMMARY_H
#define REFOPS_LIB_ENTRIES_SUMMARY_H

#include "RefOps/Tensor/Signature.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace refops {

/// Empty for a type that no buffer can hold.
std::optional<TensorInfo> infoOf(mlir::Type type);

/// Fails for a type that no buffer can hold.
llvm::Expected<Signature> signatureOf(mlir::func::FuncOp entry);

/// What can be said of any entry, even one of a model that is refused.
struct Summary {
  Signature signature;
  /// For each input or result of which only the name is known, why.
  std::map<std::string, std::string> untyped;
  /// Empty if the entry can be compiled as it is.
  std::string refusal;
  /// Code for fixed sizes may run what code for a `?` refuses.
  bool wantsSizes = false;
};

llvm::Expected<Summary> summaryOf(mlir::func::FuncOp entry);

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_SUMMARY_H

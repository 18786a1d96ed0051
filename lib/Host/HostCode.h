// A frontend's module may hold code of its own, on buffers and with external
// calls. RefOps compiles only the work on tensors within it.

#ifndef REFOPS_LIB_HOST_HOSTCODE_H
#define REFOPS_LIB_HOST_HOSTCODE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::ref {

class HostCode {
public:
  /// Takes the host's code out of the module. Each run of ops on tensors stays
  /// behind, as a private function.
  explicit HostCode(ModuleOp module);

  /// Has those lowered with the entries, and puts the host's code back.
  LogicalResult lowerTheRest(function_ref<LogicalResult()> lower);

private:
  bool isHost(Operation *top);
  bool isWork(Operation *op);
  void outlineRuns(Block &block);
  void outline(ArrayRef<Operation *> run);
  /// Gives the host a copy, and leaves the entries one to inline.
  void share(Operation *symbol);

  ModuleOp module;
  SymbolTable symbols;
  SetVector<Operation *> hosts, calls;
  DenseSet<Operation *> shared;
  OwningOpRef<ModuleOp> apart;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_HOST_HOSTCODE_H

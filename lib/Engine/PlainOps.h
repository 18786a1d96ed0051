// Runs single upstream ops for the reference evaluator, as unoptimized loops.

#ifndef REFOPS_LIB_ENGINE_PLAINOPS_H
#define REFOPS_LIB_ENGINE_PLAINOPS_H

#include "Reference/Values.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace refops {

/// A reference::OtherOps for linalg, elementwise and scalar ops. It remembers
/// ops by address, so it must not outlive the module that they are in.
class PlainOps {
public:
  PlainOps();
  ~PlainOps();

  mlir::FailureOr<reference::Tensors>
  operator()(mlir::Operation *op,
             llvm::ArrayRef<reference::SharedTensor> inputs);

private:
  struct Code;
  const Code *compile(mlir::Operation *op, const std::vector<Shape> &shapes);

  /// By the text of their loops, so that equal layers compile once.
  llvm::StringMap<std::unique_ptr<Code>> compiled;
  std::map<std::pair<mlir::Operation *, std::vector<Shape>>, const Code *> seen;
};

} // namespace refops

#endif // REFOPS_LIB_ENGINE_PLAINOPS_H

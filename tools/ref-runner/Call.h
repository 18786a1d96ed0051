// A compiled function with all of its buffers.

#ifndef REFOPS_TOOLS_REF_RUNNER_CALL_H
#define REFOPS_TOOLS_REF_RUNNER_CALL_H

#include "Support/Tool.h"

namespace refops {

struct Call {
  /// Allocates the results and the workspace. The inputs must outlive it.
  Call(Executable compiled, llvm::ArrayRef<Tensor> inputs);

  void run() {
    orFail(executable.run(plan, inputBuffers, resultBuffers, workspace.data()));
  }

  Executable executable;
  Plan plan;
  std::vector<Tensor> results;
  Buffer workspace;

private:
  std::vector<const void *> inputBuffers;
  std::vector<void *> resultBuffers;
};

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_CALL_H

// A compiled function with all of its buffers.

#ifndef REFOPS_TOOLS_REF_RUNNER_CALL_H
#define REFOPS_TOOLS_REF_RUNNER_CALL_H

#include "Support/Tool.h"

namespace refops {

struct Call {
  /// Allocates the results and the workspace. The inputs must outlive it.
  Call(Executable compiled, llvm::ArrayRef<Tensor> inputs);

  /// Each run starts from the inputs, states too.
  void run();

  /// Copies the states to `results`.
  void fetchStates();

  Executable executable;
  /// The least that the states need.
  int64_t capacity;
  Plan plan;
  std::vector<Tensor> results;
  Buffer workspace;

private:
  llvm::ArrayRef<Tensor> inputs;
  std::vector<Tensor> states;
  std::vector<const void *> inputBuffers;
  std::vector<void *> resultBuffers;
};

} // namespace refops

#endif // REFOPS_TOOLS_REF_RUNNER_CALL_H

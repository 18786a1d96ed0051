#include "ref-runner/Call.h"

#include "Engine/Signatures.h"
#include "Tensor/Limits.h"

using namespace refops;

Call::Call(Executable compiled, llvm::ArrayRef<Tensor> inputs)
    : executable(std::move(compiled)),
      plan(orFail(executable.plan(shapesOf(inputs)))) {
  auto wanted =
      llvm::zip_equal(executable.signature().results, plan.resultShapes());
  // Each might fit alone, and only running would show that they all do not.
  uint64_t bytes = plan.workspaceSize();
  for (auto [info, shape] : wanted)
    bytes = llvm::SaturatingAdd(
        bytes, orFail(tensorBytes(shape, byteWidth(info.type))));
  if (llvm::Error error = checkMemory(bytes))
    fail("the results and the workspace: " + llvm::toString(std::move(error)));

  workspace = orFail(Buffer::allocate(plan.workspaceSize()));
  for (const Tensor &input : inputs)
    inputBuffers.push_back(input.data());
  for (auto [info, shape] : wanted) {
    results.push_back(orFail(Tensor::create(info.type, shape)));
    resultBuffers.push_back(results.back().data());
  }
}

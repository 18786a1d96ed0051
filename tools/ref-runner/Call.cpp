#include "ref-runner/Call.h"

#include "Program/Signatures.h"
#include "Tensor/Limits.h"

using namespace refops;

static int64_t leastCapacity(const Executable &executable,
                             llvm::ArrayRef<Tensor> inputs) {
  Plan roomy = orFail(executable.plan(shapesOf(inputs), INT64_MAX));
  int64_t capacity = 0;
  for (const State &state : executable.states())
    if (state.axis)
      capacity = std::max({capacity, inputs[state.input].shape()[*state.axis],
                           roomy.resultShapes()[state.result][*state.axis]});
  return capacity;
}

Call::Call(Executable compiled, llvm::ArrayRef<Tensor> inputs)
    : executable(std::move(compiled)),
      capacity(leastCapacity(executable, inputs)),
      plan(orFail(executable.plan(shapesOf(inputs), capacity))),
      inputs(inputs) {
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
  for (const State &state : executable.states()) {
    const Tensor &given = inputs[state.input];
    Shape room = given.shape();
    if (state.axis)
      room[*state.axis] = capacity;
    Tensor &buffer =
        states.emplace_back(orFail(Tensor::create(given.type(), room)));
    copyState(state, given, buffer);
    inputBuffers[state.input] = resultBuffers[state.result] = buffer.data();
  }
}

void Call::run() {
  for (auto [state, buffer] : llvm::zip_equal(executable.states(), states))
    if (!state.appends)
      copyState(state, inputs[state.input], buffer);
  orFail(executable.run(plan, inputBuffers, resultBuffers, workspace.data()));
}

void Call::fetchStates() {
  for (auto [state, buffer] : llvm::zip_equal(executable.states(), states))
    copyState(state, buffer, results[state.result]);
}

// Runs a case with some of its results in their inputs' buffers.

#include "Case.h"

#include "Entries/Signatures.h"
#include "Program/ProgramImpl.h"

#include "llvm/ADT/Sequence.h"

using namespace refops;
using namespace refops::differential;

constexpr int64_t kSpareRoom = 3;
constexpr int kDirt = 0xff;

static bool canBeState(const Tensor &input, const Tensor &result) {
  return input.type() == result.type() &&
         input.shape().size() == result.shape().size() &&
         !input.shape().empty() &&
         llvm::count_if(llvm::zip(input.shape(), result.shape()),
                        [](auto sizes) {
                          return std::get<0>(sizes) != std::get<1>(sizes);
                        }) <= 1;
}

static std::vector<std::string> pairsOf(const Signature &signature,
                                        llvm::ArrayRef<Tensor> inputs,
                                        llvm::ArrayRef<Tensor> results) {
  std::vector<std::string> pairs;
  std::vector<bool> isTaken(inputs.size());
  for (auto [result, its] : llvm::zip(results, signature.results))
    for (size_t input : llvm::seq(inputs.size()))
      if (!isTaken[input] && canBeState(inputs[input], result)) {
        isTaken[input] = true;
        pairs.push_back(signature.inputs[input].name + "=" + its.name);
        break;
      }
  return pairs;
}

llvm::Expected<std::vector<Tensor>>
differential::runWithStates(const Case &generated, Program &program,
                            llvm::ArrayRef<Tensor> expected) {
  std::vector<Tensor> results, states;
  CompileOptions options;
  options.threads = generated.threads;
  options.states =
      pairsOf(llvm::cantFail(program.signature()), generated.inputs, expected);
  if (options.states.empty())
    return results;
  if (generated.specializes)
    options.inputShapes = shapesOf(generated.inputs);
  program.getImpl().taskRows = generated.taskRows;
  llvm::Expected<Executable> executable = program.compile(options);
  if (!executable)
    return executable.takeError();

  // With several `?`, which of them changes is a guess.
  for (const State &state : executable->states())
    for (auto [axis, before, after] :
         llvm::enumerate(generated.inputs[state.input].shape(),
                         expected[state.result].shape()))
      if (before != after && state.axis && axis != *state.axis &&
          !state.appends)
        return results;
  int64_t capacity = 0;
  for (const State &state : executable->states())
    if (state.axis)
      capacity = std::max({capacity,
                           generated.inputs[state.input].shape()[*state.axis],
                           expected[state.result].shape()[*state.axis]});
  capacity += kSpareRoom;
  llvm::Expected<Plan> plan =
      executable->plan(shapesOf(generated.inputs), capacity);
  if (!plan)
    return plan.takeError();
  std::vector<const void *> inputs;
  std::vector<void *> outputs;
  inputs.reserve(generated.inputs.size());
  for (const Tensor &input : generated.inputs)
    inputs.push_back(input.data());
  for (auto [like, shape] : llvm::zip(expected, plan->resultShapes()))
    outputs.push_back(
        results
            .emplace_back(llvm::cantFail(Tensor::create(
                like.type(),
                llvm::is_contained(shape, kDynamic) ? like.shape() : shape)))
            .data());
  for (const State &state : executable->states()) {
    const Tensor &input = generated.inputs[state.input];
    Shape room = input.shape();
    if (state.axis)
      room[*state.axis] = capacity;
    Tensor &buffer =
        states.emplace_back(llvm::cantFail(Tensor::create(input.type(), room)));
    std::fill_n(buffer.data<uint8_t>(), buffer.byteSize(), kDirt);
    copyState(state, input, buffer);
    inputs[state.input] = outputs[state.result] = buffer.data();
  }
  Buffer workspace;
  std::vector<void *> places = outputs;
  for (bool isDone = false; !isDone;) {
    workspace = llvm::cantFail(Buffer::allocate(plan->workspaceSize()));
    if (llvm::Error error = executable
                                ->tryRun(*plan, inputs, places,
                                         workspace.data(), workspace.size())
                                .moveInto(isDone))
      return error;
  }
  for (auto [result, own, lent] : llvm::zip(results, outputs, places))
    if (lent != own)
      std::memcpy(own, lent, result.byteSize());
  for (auto [state, buffer] : llvm::zip(executable->states(), states)) {
    Tensor &result = results[state.result];
    copyState(state, buffer, result);
    // What a state keeps is not written again, so a true stays any byte but 0.
    if (result.type() == ElementType::Bool)
      for (size_t i : llvm::seq(result.elementCount()))
        result.set(i, result.get(i));
  }
  return results;
}

// Has a language model continue a prompt, with the likeliest token each time:
//
//   generate model.onnx 200 504 2063 314
//
// prints 200 tokens after those three. The model is a decoder as Optimum
// exports it, for a batch of one. A tokenizer turns text into such numbers, and
// back.

#include "RefOps/Loader/Loader.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>

using refops::Shape;
using refops::Tensor;
using Tokens = std::vector<int64_t>;

static const llvm::ExitOnError check("error: ");

namespace {

class Decoder {
public:
  Decoder(refops::Executable compiled, int64_t capacity)
      : model(std::move(compiled)), capacity(capacity), mask(capacity, 1),
        positions(capacity) {
    std::iota(positions.begin(), positions.end(), 0);
    for (const refops::State &state : model.states())
      states.push_back(check(Tensor::create(signature.inputs[state.input].type,
                                            shapeOf(state, capacity))));
  }

  /// Takes in some tokens, and gives the next. Setting `length` lower would
  /// rewind.
  int64_t step(const Tokens &tokens) {
    auto count = static_cast<int64_t>(tokens.size());
    std::vector<Shape> shapes(signature.inputs.size(), {1, count});
    std::vector<const void *> inputs(shapes.size());
    std::vector<void *> results(signature.results.size());
    for (auto [input, shape, buffer] :
         llvm::zip(signature.inputs, shapes, inputs)) {
      if (input.name == "input_ids")
        buffer = tokens.data();
      else if (input.name == "position_ids")
        buffer = positions.data() + length;
      else if (input.name == "attention_mask")
        std::tie(shape[1], buffer) = std::pair(length + count, mask.data());
    }
    for (auto [state, buffer] : llvm::zip(model.states(), states)) {
      shapes[state.input] = shapeOf(state, length);
      inputs[state.input] = results[state.result] = buffer.data();
    }
    refops::Plan plan = check(model.plan(shapes, capacity));
    int64_t vocabulary = plan.resultShapes()[logitsAt].back();
    logits.resize(count * vocabulary);
    results[logitsAt] = logits.data();
    if (workspace.size() < plan.workspaceSize())
      workspace = check(refops::Buffer::allocate(2 * plan.workspaceSize()));
    check(model.run(plan, inputs, results, workspace.data()));
    length += count;
    auto last = logits.end() - vocabulary;
    return std::max_element(last, logits.end()) - last;
  }

private:
  Shape shapeOf(const refops::State &state, int64_t size) const {
    Shape shape = signature.inputs[state.input].shape;
    std::replace(shape.begin(), shape.end(), refops::kDynamic, int64_t{1});
    if (state.axis)
      shape[*state.axis] = size;
    return shape;
  }

  refops::Executable model;
  const refops::Signature &signature = model.signature();
  size_t logitsAt = check(signature.findResult("logits"));
  int64_t capacity, length = 0;
  Tokens mask, positions;
  std::vector<Tensor> states;
  std::vector<float> logits;
  refops::Buffer workspace;
};

} // namespace

/// Once, for the prompt and for every later length.
static refops::Executable compile(const char *path) {
  refops::LoadOptions reading;
  reading.mapsFiles = true;
  refops::Program program = check(refops::loadProgram(path, reading));
  refops::Signature signature = check(program.signature());
  for (const refops::TensorInfo &input : signature.inputs)
    if (!llvm::StringRef(input.name).starts_with("past_key_values.") &&
        (input.type != refops::ElementType::I64 || input.shape.size() != 2))
      check(llvm::createStringError("input '" + input.name +
                                    "' is not a matrix of i64"));
  if (signature.results[check(signature.findResult("logits"))].type !=
      refops::ElementType::F32)
    check(llvm::createStringError("the logits are not f32"));
  refops::CompileOptions options;
  options.threads = 0;
  options.states = {"past_key_values.*=present.*"};
  return check(program.compile(options));
}

static double seconds() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

int main(int argc, char **argv) {
  Tokens prompt(std::max(argc - 3, 0));
  int32_t count = 0;
  bool isWrong = prompt.empty() ||
                 llvm::StringRef(argv[2]).getAsInteger(10, count) || count < 2;
  for (auto [index, token] : llvm::enumerate(prompt))
    isWrong |= llvm::StringRef(argv[3 + index]).getAsInteger(10, token);
  if (isWrong) {
    std::cerr
        << "usage: generate MODEL COUNT TOKEN...    (a COUNT of 2 or more)\n";
    return 1;
  }
  Decoder decoder(compile(argv[1]),
                  static_cast<int64_t>(prompt.size()) + count);

  double start = seconds();
  int64_t token = decoder.step(prompt);
  double afterPrompt = seconds();
  std::cout << "tokens: " << token;
  for (int32_t done = 1; done < count; ++done) {
    token = decoder.step({token});
    std::cout << " " << token << std::flush;
  }
  std::cout << "\nprompt: "
            << static_cast<double>(prompt.size()) / (afterPrompt - start)
            << " tokens a second\ndecoding: "
            << (count - 1) / (seconds() - afterPrompt) << " tokens a second\n";
}

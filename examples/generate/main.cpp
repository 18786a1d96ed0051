// Has a language model continue a prompt, with the likeliest token each time:
//
//   generate model.onnx 200 504 2063 314
//
// prints 200 tokens after those three. The model is a decoder as Optimum
// exports it, for a batch of one. A tokenizer turns text into such numbers, and
// back.

#include "RefOps/Runtime/Session.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <numeric>

using Tokens = std::vector<int64_t>;

static const llvm::ExitOnError check("error: ");

/// Takes in some tokens, and gives the next.
static int64_t step(const refops::Session &model, refops::SessionState &past,
                    const Tokens &tokens) {
  auto count = static_cast<int64_t>(tokens.size());
  Tokens positions(count), mask(past.length() + count, 1);
  std::iota(positions.begin(), positions.end(), past.length());
  refops::Shape fresh{1, count}, all{1, past.length() + count};
  auto i64 = refops::ElementType::I64;
  std::vector<refops::NamedTensor> inputs{
      {"input_ids", {i64, fresh, tokens.data()}}};
  for (const refops::TensorInfo &input : model.signature().inputs) {
    if (input.name == "position_ids")
      inputs.push_back({input.name, {i64, fresh, positions.data()}});
    if (input.name == "attention_mask")
      inputs.push_back({input.name, {i64, all, mask.data()}});
  }

  refops::Results results = check(model.run(inputs, &past));
  refops::TensorView logits = check(results.find("logits"));
  if (logits.type != refops::ElementType::F32)
    check(llvm::createStringError("the logits are not f32"));
  const float *end = logits.data<float>() + llvm::product_of(logits.shape),
              *last = end - logits.shape.back();
  return std::max_element(last, end) - last;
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
  refops::SessionOptions options;
  options.threads = 0;
  options.mapsFiles = true;
  options.states = {"past_key_values.*=present.*"};
  refops::Session model = check(refops::Session::load(argv[1], options));
  refops::SessionState past = model.newState();

  double start = seconds();
  int64_t token = step(model, past, prompt);
  double afterPrompt = seconds();
  std::cout << "tokens: " << token;
  for (int32_t done = 1; done < count; ++done) {
    token = step(model, past, {token});
    std::cout << " " << token << std::flush;
  }
  std::cout << "\nprompt: "
            << static_cast<double>(prompt.size()) / (afterPrompt - start)
            << " tokens a second\ndecoding: "
            << (count - 1) / (seconds() - afterPrompt) << " tokens a second\n";
}

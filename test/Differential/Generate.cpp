// Draws a whole case: one ref op, or a short chain.

#include "Steps.h"

using namespace refops;
using namespace refops::differential;

static Value drawInput(Writer &writer) {
  Choices &choices = writer.choices;
  ElementType storage = choices.pick(
      {ElementType::F32, ElementType::F32, ElementType::F32, ElementType::F32,
       ElementType::F16, ElementType::BF16, ElementType::I8, ElementType::I8,
       ElementType::U8, ElementType::I16, ElementType::Bool});
  Element element{storage};
  if (!isFloat(storage) && storage != ElementType::Bool)
    element = writer.drawQuantized(storage, kMagnitude);

  Shape shape(choices.pick({2, 2, 2, 3, 3, 3, 4, 5, 1}));
  if (storage == ElementType::Bool && choices.oneIn(10))
    shape.clear();
  int64_t room = writer.work / 32;
  for (auto [back, size] : llvm::enumerate(llvm::reverse(shape))) {
    int64_t most =
        back < 2 ? room : std::min<int64_t>(room, back == 2 ? 70 : 3);
    if (writer.generated.isExact)
      most = std::min(most, kMaxExactDepth);
    size = choices.oneIn(6) ? 1 : writer.drawSize(most);
    room /= std::max<int64_t>(size, 1);
  }
  if (shape.size() >= 2 && shape.back() <= 6 && choices.oneIn(4))
    shape.end()[-2] = shape.back();
  return choices.oneIn(10) ? writer.constant(element, shape, kMagnitude)
                           : writer.argument(element, shape, kMagnitude);
}

static Value refOp(Writer &writer, const Value &x) {
  if (x.element.storage == ElementType::Bool)
    return logicalBinary(writer, x);
  return x.rank() >= 2 && writer.choices.oneIn(2) ? batchMatmul(writer, x)
                                                  : fullyConnected(writer, x);
}

/// Gives one input another size on some axis. Where the type has a `?` there,
/// the program must either agree with the reference or fail as it does.
static void resizeInput(Choices &choices, Case &generated) {
  Tensor &input =
      generated
          .inputs[choices.below(static_cast<int64_t>(generated.inputs.size()))];
  Shape shape = input.shape();
  if (shape.empty())
    return;
  int64_t &size = shape[choices.below(static_cast<int64_t>(shape.size()))];
  size = choices.pick<int64_t>({size + 1, 1, size / 2});
  Tensor resized = llvm::cantFail(Tensor::create(input.type(), shape));
  if (input.elementCount() == 0)
    return;
  for (size_t i = 0; i < resized.elementCount(); ++i)
    resized.set(i, input.get(i % input.elementCount()));
  input = std::move(resized);
  generated.mayFail = true;
}

Case differential::generate(Choices &choices,
                            llvm::ArrayRef<std::string> cpus) {
  Case generated;
  Writer writer(choices, generated);
  generated.cpu = cpus[choices.below(static_cast<int64_t>(cpus.size()))];
  generated.threads = choices.pick({1, 1, 1, 1, 2, 3, 4, 7});
  writer.hasDynamicSizes = choices.oneIn(3);
  generated.specializes = choices.oneIn(4);
  writer.hasInfinities = choices.oneIn(6);
  writer.work = int64_t{1} << choices.pick({16, 18, 20, 20, 22, 22, 24});
  int64_t steps = choices.pick({0, 0, 0, 0, 0, 1, 2, 3, 4, 6});
  generated.isExact = steps == 0 && choices.oneIn(2);

  Value x = drawInput(writer);
  std::string input = x.name;
  std::vector<Value> results;
  if (steps == 0 || choices.oneIn(2))
    x = refOp(writer, x);
  for (int attempt = 0; steps > 0 && attempt < 20; ++attempt) {
    // A rounded value may be 0 or not, and times a new infinity that is NaN or
    // not.
    writer.hasInfinities &= x.name == input;
    Value y =
        choices.pick<Step>({refOp, refOp, refOp, refOp, unary, binary, binary,
                            convert, convert, reduce, softmax, transpose, slice,
                            concat, reshape, loop, branch})(writer, x);
    if (y.name == x.name)
      continue;
    if (choices.oneIn(5))
      results.push_back(x);
    x = y;
    --steps;
  }
  results.push_back(x);
  writer.finish(results);
  if (writer.hasDynamicSizes && !generated.inputs.empty() && choices.oneIn(3))
    resizeInput(choices, generated);
  // Fixed sizes must agree even in code that the reference does not reach.
  if (generated.mayFail && llvm::StringRef(generated.program).contains("scf."))
    generated.specializes = false;
  return generated;
}

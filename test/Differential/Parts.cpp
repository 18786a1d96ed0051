// What --padding and a result's subscript should give, from runs of the plain
// program.

#include "Parts.h"

#include "Entries/Selection.h"
#include "Reference/Evaluator.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace refops;
using namespace refops::differential;

static Shape upTo(int64_t count) {
  return {llvm::seq(count).begin(), llvm::seq(count).end()};
}

/// Those positions along each axis, in a tensor of that shape. A position of -1
/// gives zeros.
static Tensor take(const Tensor &from, llvm::ArrayRef<Shape> positions,
                   const Shape &shape) {
  Tensor part = llvm::cantFail(Tensor::create(from.type(), shape));
  size_t width = byteWidth(from.type());
  for (size_t i : llvm::seq(part.elementCount())) {
    size_t rest = i, at = 0, stride = 1;
    bool isZero = false;
    for (auto [along, size] :
         llvm::reverse(llvm::zip_equal(positions, from.shape()))) {
      int64_t position = along[rest % along.size()];
      isZero |= position < 0;
      at += position * stride;
      stride *= size;
      rest /= along.size();
    }
    if (!isZero)
      std::memcpy(part.data<char>() + i * width, from.data<char>() + at * width,
                  width);
  }
  return part;
}

Subscript differential::drawSubscript(Choices &choices, const Shape &shape) {
  Subscript part;
  std::vector<std::string> items;
  for (int64_t size : shape) {
    if (size > 0 && choices.oneIn(4)) {
      int64_t index = choices.between(-size, size - 1);
      items.push_back(std::to_string(index));
      part.positions.push_back({(index + size) % size});
      continue;
    }
    bool isWhole = !choices.oneIn(2);
    int64_t step = isWhole ? 1 : choices.pick({1, 1, 2, 3, -1, -2});
    // Going forwards, the bounds are a gap's; going back, an element's.
    int64_t least = step > 0 ? 0 : -1, most = size + least;
    std::string text;
    auto bound = [&](int64_t otherwise) {
      int64_t given = choices.between(-size - 2, size + 2);
      bool isGiven = !isWhole && choices.oneIn(2);
      text += (isGiven ? std::to_string(given) : "") + ":";
      return isGiven ? std::clamp(given < 0 ? given + size : given, least, most)
                     : otherwise;
    };
    int64_t at = bound(step > 0 ? least : most);
    int64_t stop = bound(step > 0 ? most : least);
    items.push_back(isWhole ? ":" : text + std::to_string(step));
    for (part.positions.emplace_back(); (stop - at) * step > 0; at += step)
      part.positions.back().push_back(at);
    part.shape.push_back(static_cast<int64_t>(part.positions.back().size()));
  }
  if (auto whole = llvm::find(items, ":");
      whole != items.end() && choices.oneIn(2))
    *whole = "...";
  part.text = "[" + llvm::join(items, ",") + "]";
  return part;
}

static mlir::FailureOr<Expectation> runPlain(mlir::func::FuncOp function,
                                             llvm::ArrayRef<Tensor> inputs,
                                             bool isExact) {
  auto results = reference::evaluate(function, inputs);
  if (failed(results))
    return mlir::failure();
  std::vector<double> tolerances =
      isExact ? std::vector<double>(results->size())
              : reference::measureTolerances(function, inputs, *results);
  return Expectation{std::move(*results), tolerances};
}

/// Each row by itself, as far as its mask goes, and zeros from there on.
static mlir::FailureOr<Expectation> runRows(mlir::func::FuncOp function,
                                            llvm::ArrayRef<Tensor> inputs) {
  const Tensor &mask = inputs[0];
  int64_t rows = mask.shape()[0], padded = mask.shape()[1];
  Expectation all;
  for (int64_t row : llvm::seq(rows)) {
    int64_t length = padded;
    while (length > 0 && mask.get(row * padded + length - 1) == 0)
      --length;
    std::vector<Tensor> own;
    for (auto [index, input] : llvm::enumerate(inputs)) {
      Shape shape = input.shape();
      if (index < kPaddedInputs) {
        shape[0] = 1;
        shape[1] = std::min(std::max<int64_t>(length, 1), padded);
      }
      auto positions = llvm::map_to_vector<0>(shape, upTo);
      if (index < kPaddedInputs)
        positions[0] = {row};
      own.push_back(take(input, positions, shape));
    }
    auto one = runPlain(function, own, /*isExact=*/false);
    if (failed(one))
      return one;
    all.tolerances.resize(one->tensors.size());
    for (auto [index, result] : llvm::enumerate(one->tensors)) {
      auto type =
          llvm::cast<mlir::ShapedType>(function.getResultTypes()[index]);
      Shape shape = result.shape();
      auto positions = llvm::map_to_vector<0>(shape, upTo);
      for (int64_t axis : llvm::seq<int64_t>(1, type.getRank()))
        if (type.isDynamicDim(axis)) {
          positions[axis].resize(length);
          positions[axis].resize(shape[axis] = padded, -1);
        }
      Tensor line = take(result, positions, shape);
      shape[0] = rows;
      if (row == 0)
        all.tensors.push_back(
            llvm::cantFail(Tensor::create(result.type(), shape)));
      std::memcpy(all.tensors[index].data<char>() + row * line.byteSize(),
                  line.data(), line.byteSize());
      all.tolerances[index] =
          std::max(all.tolerances[index], one->tolerances[index]);
    }
  }
  return all;
}

mlir::FailureOr<Expectation>
differential::expectationOf(const Case &generated,
                            llvm::ArrayRef<Tensor> inputs,
                            mlir::func::FuncOp function) {
  auto expected = generated.skipsPadding
                      ? runRows(function, inputs)
                      : runPlain(function, inputs, generated.isExact);
  if (succeeded(expected) && generated.subscript) {
    Tensor &last = expected->tensors.back();
    last =
        take(last, generated.subscript->positions, generated.subscript->shape);
    expected->tensors.erase(expected->tensors.begin(),
                            expected->tensors.end() - 1);
    expected->tolerances = {expected->tolerances.back()};
  }
  return expected;
}

llvm::Error differential::leaveWorkOut(const Case &generated,
                                       mlir::ModuleOp module) {
  auto entry = [&] { return entriesOf(module).front(); };
  std::vector<std::string> results;
  if (generated.subscript) {
    results = {"last" + generated.subscript->text};
    if (llvm::Error error = narrow(entry(), results, {}))
      return error;
  }
  return padAndCut(entry(), results, {}, generated.skipsPadding ? "mask" : "");
}

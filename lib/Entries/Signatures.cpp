#include "Entries/Signatures.h"

#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace refops;
using llvm::formatv;

std::vector<Shape> refops::shapesOf(llvm::ArrayRef<Tensor> tensors) {
  std::vector<Shape> shapes;
  for (const Tensor &tensor : tensors)
    shapes.push_back(tensor.shape());
  return shapes;
}

std::vector<Shape> refops::shapesOf(llvm::ArrayRef<TensorInfo> values) {
  std::vector<Shape> shapes;
  for (const TensorInfo &info : values)
    shapes.push_back(info.shape);
  return shapes;
}

std::vector<Shape> refops::withRanks(const Signature &signature,
                                     llvm::ArrayRef<Shape> given) {
  std::vector<Shape> shapes;
  for (auto [info, shape] : llvm::zip(signature.inputs, given))
    shapes.push_back(info.hasRank ? info.shape : Shape(shape.size(), kDynamic));
  return shapes;
}

std::string refops::describe(const TensorInfo &info) {
  std::vector<std::string> axes;
  for (auto [name, size] : llvm::zip(info.dimensionNames, info.shape))
    axes.push_back(name.empty() ? toString(Shape{size}) : printable(name));
  return toString(info) +
         (axes.empty() ? "" : " [" + llvm::join(axes, ", ") + "]");
}

static llvm::Expected<size_t> find(const Signature &signature,
                                   llvm::StringRef role,
                                   llvm::ArrayRef<TensorInfo> values,
                                   llvm::StringRef name) {
  for (auto [index, info] : llvm::enumerate(values))
    if (info.name == name)
      return index;
  std::string message =
      formatv("'{0}' has no {1} named '{2}'\n{3}", printable(signature.name),
              role, printable(name), listValues(role, values));
  return llvm::createStringError(llvm::StringRef(message).rtrim());
}

llvm::Expected<size_t> Signature::findInput(llvm::StringRef input) const {
  return find(*this, "input", inputs, input);
}

llvm::Expected<size_t> Signature::findResult(llvm::StringRef result) const {
  return find(*this, "result", results, result);
}

void Variable::reset(void *buffer) const {
  size_t bytes = llvm::product_of(info.shape) * byteWidth(info.type);
  for (size_t done = 0; done < bytes; done += initial.size())
    llvm::copy(initial, static_cast<char *>(buffer) + done);
}

llvm::Expected<Tensor> refops::initialValue(const Variable &variable) {
  llvm::Expected<Tensor> value =
      Tensor::create(variable.info.type, variable.info.shape);
  if (value)
    variable.reset(value->data());
  return value;
}

std::string refops::listValues(llvm::StringRef role,
                               llvm::ArrayRef<TensorInfo> values) {
  std::vector<std::string> lines;
  for (auto [index, info] : llvm::enumerate(values))
    lines.push_back(formatv("{0} {1} '{2}': {3}", role, index,
                            printable(info.name), describe(info)));
  return "  " + joinFew(lines, "\n  ");
}

llvm::Error refops::inputError(const Signature &signature,
                               const llvm::Twine &problem) {
  size_t count = signature.inputs.size();
  std::string message =
      formatv("{0}\n'{1}' takes {2} input{3}{4}\n{5}", problem.str(),
              printable(signature.name), count, count == 1 ? "" : "s",
              count ? ":" : "", listValues("input", signature.inputs));
  return llvm::createStringError(llvm::StringRef(message).rtrim());
}

llvm::Error refops::checkShape(const TensorInfo &info, const Shape &given,
                               bool allowDynamic) {
  Shape sizes = given;
  const std::optional<Quantization> &quantization = info.quantization;
  if (allowDynamic)
    for (auto [size, wanted] :
         llvm::zip(sizes, info.hasRank ? info.shape : given))
      if (size == kDynamic && wanted == kDynamic)
        size = 1;
  if (!info.accepts(sizes))
    return llvm::createStringError("shape " + toString(given) +
                                   " does not fit " + toString(info.shape));
  if (quantization && quantization->axis) {
    int64_t size = given[*quantization->axis];
    if (size != kDynamic &&
        static_cast<size_t>(size) != quantization->scales.size())
      return llvm::createStringError(formatv(
          "shape {0} does not fit {1} scales along axis {2}", toString(given),
          quantization->scales.size(), *quantization->axis));
  }
  return tensorBytes(sizes, byteWidth(info.type)).takeError();
}

llvm::Error refops::checkInputShapes(const Signature &signature,
                                     llvm::ArrayRef<Shape> shapes,
                                     bool allowDynamic) {
  if (shapes.size() != signature.inputs.size())
    return inputError(signature,
                      formatv("{0} input shapes are given, not {1}",
                              shapes.size(), signature.inputs.size()));
  for (auto [index, info, shape] : llvm::enumerate(signature.inputs, shapes))
    if (llvm::Error error = checkShape(info, shape, allowDynamic))
      return inputError(signature, formatv("input {0}: {1}", index,
                                           llvm::toString(std::move(error))));
  return llvm::Error::success();
}

llvm::Error refops::withUnequalSizes(llvm::Error error,
                                     llvm::ArrayRef<TensorInfo> inputs,
                                     llvm::ArrayRef<Shape> shapes) {
  llvm::StringMap<std::pair<llvm::StringRef, int64_t>> first;
  for (auto [info, shape] : llvm::zip(inputs, shapes)) {
    for (auto [name, size] : llvm::zip(info.dimensionNames, shape)) {
      if (name.empty() || size == kDynamic)
        continue;
      auto [other, itsSize] =
          first.try_emplace(name, info.name, size).first->second;
      if (itsSize != size)
        return llvm::joinErrors(
            llvm::createStringError(
                formatv("'{0}' is {1} in input '{2}', but {3} in input '{4}'",
                        printable(name), itsSize, printable(other), size,
                        printable(info.name))),
            std::move(error));
    }
  }
  return error;
}

void refops::copyState(const State &state, const Tensor &from, Tensor &to) {
  copyState(state, {from.data<char>(), from.byteSize()}, to);
}

void refops::copyState(const State &state, llvm::ArrayRef<char> from,
                       Tensor &to) {
  if (from.empty() || to.byteSize() == 0)
    return;
  size_t runs = llvm::product_of(
      llvm::ArrayRef(to.shape()).take_front(state.axis.value_or(0)));
  size_t fromRun = from.size() / runs, toRun = to.byteSize() / runs;
  for (size_t run : llvm::seq(runs))
    std::copy_n(from.data() + run * fromRun, std::min(fromRun, toRun),
                to.data<char>() + run * toRun);
}

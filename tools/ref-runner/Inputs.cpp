#include "ref-runner/Inputs.h"

#include "Entries/Signatures.h"
#include "RefOps/Tensor/Npy.h"
#include "Tensor/Convert.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace refops;
using llvm::ArrayRef;
using llvm::formatv;
using llvm::StringRef;

std::vector<std::optional<std::string>>
refops::assign(const cl::list<std::string> &flag, const Signature &signature,
               bool isInput) {
  ArrayRef<TensorInfo> values = isInput ? signature.inputs : signature.results;
  StringRef role = isInput ? "input" : "result";
  auto refuse = [&](const llvm::Twine &problem) {
    if (isInput)
      orFail(inputError(signature, problem));
    fail(problem +
         formatv(", but '{0}' has {1} result(s)\n", printable(signature.name),
                 values.size()) +
         StringRef(listValues(role, values)).rtrim());
  };

  std::vector<std::optional<std::string>> given(values.size());
  std::vector<std::string> unnamed;
  for (StringRef text : flag) {
    // A name may hold a `=` itself, so the longest one that fits is meant.
    std::optional<size_t> named;
    for (auto [index, info] : llvm::enumerate(values))
      if (text.starts_with(info.name + "=") &&
          (!named || info.name.size() > values[*named].name.size()))
        named = index;
    if (!named)
      unnamed.push_back(text.str());
    else if (std::exchange(given[*named],
                           text.substr(values[*named].name.size() + 1).str()))
      fail(formatv("--{0} is given twice for '{1}'", flag.ArgStr,
                   printable(values[*named].name)));
  }

  // Results that are all named may be just some of them.
  if (flag.size() != values.size() && !unnamed.empty())
    refuse(formatv("--{0} is given {1} time(s)", flag.ArgStr, flag.size()));
  auto next = unnamed.begin();
  for (auto [source, info] : llvm::zip(given, values)) {
    if (!source && next != unnamed.end())
      source = *next++;
    if (!source && isInput)
      refuse("no --input is given for '" + printable(info.name) + "'");
  }
  return given;
}

Tensor refops::readTensor(StringRef source) {
  if (!source.contains('=') || source.ends_with_insensitive(".npy") ||
      llvm::sys::fs::exists(source))
    return orFail(loadNpy(source));
  llvm::Expected<Tensor> literal = parseLiteral(source);
  if (!literal)
    fail(printable(source.take_front(60)) + ": " +
         llvm::toString(literal.takeError()));
  return std::move(*literal);
}

static llvm::Expected<Tensor> fit(Tensor tensor, const TensorInfo &info,
                                  bool realValues) {
  if (llvm::Error error =
          checkShape(info, tensor.shape(), /*allowDynamic=*/false))
    return error;
  if (!info.quantization || !isFloat(tensor.type()))
    return convert(std::move(tensor), info.type);
  if (!realValues)
    return llvm::createStringError("add --real-values to quantize floats");
  return quantize(tensor, info.type, *info.quantization);
}

static std::vector<Tensor> readInputs(const RunOptions &options,
                                      const Signature &signature,
                                      ArrayRef<Shape> shapes) {
  std::vector<Tensor> inputs;
  for (auto [index, source] :
       llvm::enumerate(assign(options.inputs, signature, /*isInput=*/true))) {
    // Most likely a misspelt name, since there is no such file.
    if (auto [name, file] = StringRef(*source).split('=');
        !llvm::sys::fs::exists(*source) && llvm::sys::fs::exists(file))
      orFail(signature.findInput(name));
    TensorInfo info = signature.inputs[index];
    if (!shapes.empty() && shapes[index] != info.shape) {
      info.shape = shapes[index];
      info.hasRank = true;
    }
    Tensor given = readTensor(*source);
    std::string held = toString(given.shape(), given.type());
    auto input = fit(std::move(given), info, options.realValues);
    if (!input)
      orFail(inputError(signature,
                        formatv("{0} holds {1}, but input {2} wants {3}: {4}",
                                printable(*source), held, index, describe(info),
                                llvm::toString(input.takeError()))));
    inputs.push_back(std::move(*input));
  }
  return inputs;
}

static Shape settleShape(const TensorInfo &info, Shape shape) {
  if (info.quantization && info.quantization->axis)
    shape[*info.quantization->axis] =
        static_cast<int64_t>(info.quantization->scales.size());
  if (!llvm::is_contained(shape, kDynamic))
    return shape;
  llvm::replace(shape, kDynamic, int64_t(1));
  llvm::errs() << formatv("note: each ? of '{0}' is taken as 1, giving {1}; "
                          "--input-shape or --size sets other sizes\n",
                          printable(info.name), toString(shape));
  return shape;
}

static std::vector<Tensor> randomInputs(const Signature &signature,
                                        ArrayRef<Shape> shapes, uint64_t seed) {
  std::vector<Tensor> inputs;
  uint64_t bytes = 0;
  for (auto [index, info] : llvm::enumerate(signature.inputs)) {
    Shape shape =
        settleShape(info, shapes.empty() ? info.shape : shapes[index]);
    llvm::Expected<Tensor> input = Tensor::create(info.type, shape);
    if (!input)
      orFail(llvm::createFileError(printable(info.name), input.takeError()));
    bytes += input->byteSize();
    inputs.push_back(std::move(*input));
  }
  // Pages are not taken until they are filled, and filling takes its time.
  for (const TensorInfo &result : signature.results)
    if (result.hasStaticShape())
      bytes += orFail(tensorBytes(result.shape, byteWidth(result.type)));
  if (llvm::Error error = checkMemory(bytes))
    fail("the inputs and the results: " + llvm::toString(std::move(error)));
  std::mt19937_64 random(seed);
  for (auto [input, info] : llvm::zip_equal(inputs, signature.inputs))
    fillRandomly(input, info.quantization, random);
  return inputs;
}

std::vector<Tensor> refops::makeInputs(const RunOptions &options,
                                       const Signature &signature,
                                       ArrayRef<Shape> shapes) {
  if (!shapes.empty())
    orFail(checkInputShapes(signature, shapes, /*allowDynamic=*/true));
  return options.inputs.empty() ? randomInputs(signature, shapes, options.seed)
                                : readInputs(options, signature, shapes);
}

// A problem as a program in the ref dialect, run through the embedding API.

#include "Contender.h"

#include "RefOps/Loader/Loader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>

using namespace bench;
using llvm::formatv;
using refops::Shape;
using refops::Tensor;

/// A layer has no batch axis.
static Shape shapeOf(const Problem &problem, const Tensor &operand) {
  return llvm::ArrayRef(operand.shape()).drop_front(problem.isLayer).vec();
}

static std::string tensorType(const Shape &shape, llvm::StringRef element) {
  return formatv("tensor<{0}x{1}>", refops::toString(shape), element);
}

/// Of lhs or the result.
static std::string activationType(const Problem &problem, const Tensor &tensor,
                                  bool dynamicRows) {
  Shape shape = shapeOf(problem, tensor);
  if (dynamicRows)
    shape[shape.size() - 2] = refops::kDynamic;
  if (refops::isFloat(tensor.type()))
    return tensorType(shape, toString(tensor.type()));
  return tensorType(shape, tensor.type() == refops::ElementType::U8
                               ? "!quant.uniform<u8:f32, 1.0>"
                               : "!quant.uniform<i8:f32, 1.0>");
}

static std::string rhsType(const Problem &problem) {
  Shape shape = shapeOf(problem, problem.rhs);
  if (refops::isFloat(problem.rhs.type()))
    return tensorType(shape, toString(problem.rhs.type()));
  std::vector<std::string> scales;
  scales.reserve(problem.n);
  for (double scale : problem.scales)
    scales.push_back(formatv("{0:e9}", scale));
  if (!problem.isLayer)
    return tensorType(shape, "!quant.uniform<i8:f32, " + scales[0] + ">");
  return tensorType(shape, std::string("!quant.uniform<i8:f32:") +
                               (problem.transposeRhs ? "0" : "1") + ", {" +
                               llvm::join(scales, ", ") + "}>");
}

static std::string constant(const Tensor &tensor, llvm::StringRef type) {
  llvm::StringRef bytes(tensor.data<char>(), tensor.byteSize());
  return formatv("arith.constant dense<\"0x{0}\"> : {1}", llvm::toHex(bytes),
                 type);
}

static std::string programText(const Problem &problem,
                               const RefOpsOptions &options) {
  std::string lhs = activationType(problem, problem.lhs, options.dynamicRows);
  std::string rhs = rhsType(problem);
  std::string result =
      activationType(problem, problem.result, options.dynamicRows);
  std::vector<std::string> attributes;
  if (problem.transposeRhs)
    attributes.push_back(problem.isLayer ? "transpose_weights"
                                         : "transpose_rhs");
  if (problem.isLayer)
    attributes.push_back("activation = #ref.activation<relu>");
  if (!options.schedule.empty())
    attributes.push_back("ref.schedule = {" + options.schedule + "}");
  std::string dictionary = "{" + llvm::join(attributes, ", ") + "}";

  std::string text;
  llvm::raw_string_ostream out(text);
  if (problem.isLayer) {
    std::string stored =
        tensorType(shapeOf(problem, problem.rhs), toString(problem.rhs.type()));
    std::string bias = tensorType({problem.n}, toString(problem.bias.type()));
    out << formatv("func.func @main(%x: {0}) -> {1}", lhs, result) << " {\n";
    if (stored == rhs)
      out << "%w = " << constant(problem.rhs, stored) << "\n";
    else
      out << "%bits = " << constant(problem.rhs, stored) << "\n"
          << formatv("%w = quant.scast %bits : {0} to {1}\n", stored, rhs);
    out << "%b = " << constant(problem.bias, bias) << "\n"
        << formatv("%y = ref.fully_connected %x, %w, %b {0} : ({1}, {2}, {3})",
                   dictionary, lhs, rhs, bias);
  } else {
    out << formatv("func.func @main(%x: {0}, %w: {1}) -> {2}", lhs, rhs, result)
        << " {\n"
        << formatv("%y = ref.batch_matmul %x, %w {0} : ({1}, {2})", dictionary,
                   lhs, rhs);
  }
  out << " -> " << result << "\nreturn %y : " << result << "\n}\n";
  return text;
}

Contender bench::compileWithRefOps(Problem &problem,
                                   const RefOpsOptions &options,
                                   double &compileMs) {
  std::string text = programText(problem, options);
  refops::CompileOptions compileOptions;
  compileOptions.threads = options.threads;
  compileOptions.cpu = options.cpu;

  auto start = std::chrono::steady_clock::now();
  auto executable = std::make_shared<refops::Executable>(
      orExit(orExit(refops::parseProgram(text)).compile(compileOptions)));
  compileMs = std::chrono::duration<double, std::milli>(
                  std::chrono::steady_clock::now() - start)
                  .count();

  std::vector<Shape> shapes = {shapeOf(problem, problem.lhs)};
  std::vector<const void *> inputs = {problem.lhs.data()};
  if (!problem.isLayer) {
    shapes.push_back(shapeOf(problem, problem.rhs));
    inputs.push_back(problem.rhs.data());
  }
  refops::Plan plan = orExit(executable->plan(shapes));
  auto workspace = allocate(plan.workspaceSize());
  std::string schedules;
  for (const refops::Kernel &kernel : executable->kernels())
    schedules += kernel.schedule;
  return {schedules, [=, result = problem.result.data()] {
            orExit(executable->run(plan, inputs, result, workspace->data()));
          }};
}

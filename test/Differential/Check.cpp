// Runs a case both ways, and compares.

#include "Case.h"
#include "Emulation.h"
#include "GuardedBuffer.h"
#include "Parts.h"

#include "Entries/Signatures.h"
#include "Program/Specialize.h"
#include "Target/Schedule.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/thread.h"

using namespace refops;
using namespace refops::differential;
using llvm::Error;
using llvm::Expected;

using Results = std::vector<Tensor>;

/// Generated code must make do with this at any size.
constexpr unsigned kStackBytes = 128 << 10;

template <typename... Values>
static Error fault(const char *format, const Values &...values) {
  return llvm::createStringError(llvm::formatv(format, values...));
}

static Expected<Results> runGuarded(const Executable &executable,
                                    const Case &generated,
                                    Placement placement) {
  Expected<Plan> plan = executable.plan(shapesOf(generated.inputs));
  if (!plan)
    return plan.takeError();
  std::vector<GuardedBuffer> buffers;
  auto guard = [&](const Tensor &tensor) -> GuardedBuffer & {
    return buffers.emplace_back(tensor.byteSize(), byteWidth(tensor.type()),
                                placement);
  };
  std::vector<const void *> inputs;
  for (const Tensor &input : generated.inputs) {
    GuardedBuffer &buffer = guard(input);
    inputs.push_back(
        std::memcpy(buffer.data(), input.data(), input.byteSize()));
    buffer.makeReadOnly();
  }
  llvm::ArrayRef<TensorInfo> infos = executable.signature().results;
  std::vector<void *> outputs(infos.size());
  if (!executable.lendsResults())
    for (auto [output, info, shape] :
         llvm::zip_equal(outputs, infos, plan->resultShapes()))
      output = guard(llvm::cantFail(Tensor::create(info.type, shape))).data();

  // Each attempt gets just the bytes that the last one asked for.
  for (bool isDone = false; !isDone;) {
    size_t bytes = plan->workspaceSize();
    void *workspace = buffers.emplace_back(bytes, 1, placement).data();
    std::optional<Error> status;
    llvm::thread(std::optional(kStackBytes), [&] {
      status.emplace(executable.tryRun(*plan, inputs, outputs, workspace, bytes)
                         .moveInto(isDone));
    }).join();
    for (auto [number, buffer] : llvm::enumerate(buffers))
      if (!buffer.surroundingsAreIntact())
        llvm::reportFatalUsageError("a write outside buffer " +
                                    llvm::Twine(number));
    if (*status)
      return std::move(*status);
    if (!isDone)
      buffers.pop_back();
  }
  Results results;
  for (auto [output, info, shape] :
       llvm::zip_equal(outputs, infos, plan->resultShapes())) {
    Tensor &result =
        results.emplace_back(llvm::cantFail(Tensor::create(info.type, shape)));
    std::memcpy(result.data(), output, result.byteSize());
  }
  return results;
}

namespace {

/// What a case's results may be.
struct Allowed {
  const Case &generated;
  Expectation plain;
  /// With finite inputs, if keys are hidden. A NaN may go unread only where the
  /// result does not depend on that element, and so is this one.
  std::optional<Expectation> ifFinite = {};

  bool admits(double got, size_t result, size_t element) const {
    auto isNear = [&](const Expectation &expected) {
      double wanted = expected.tensors[result].get(element);
      return got == wanted ||
             std::fabs(got - wanted) <= expected.tolerances[result];
    };
    double wanted = plain.tensors[result].get(element);
    if (std::isnan(got))
      return std::isnan(wanted) ||
             (generated.patch != 0 && std::isinf(wanted)) ||
             generated.spreadsNaN;
    return isNear(plain) ||
           (std::isnan(wanted) && ifFinite && isNear(*ifFinite));
  }
};

} // namespace

static Error compare(const Tensor &got, const Allowed &allowed, size_t number) {
  const Tensor &expected = allowed.plain.tensors[number];
  if (got.shape() != expected.shape() || got.type() != expected.type())
    return fault("result {0} is {1}, not {2}", number,
                 toString(got.shape(), got.type()),
                 toString(expected.shape(), expected.type()));
  auto value = [&](size_t i) -> double {
    return got.type() == ElementType::Bool ? got.data<uint8_t>()[i]
                                           : got.get(i);
  };
  size_t wrong = 0, first = 0;
  for (size_t i = 0; i < got.elementCount(); ++i)
    if (!allowed.admits(value(i), number, i) && wrong++ == 0)
      first = i;
  if (wrong == 0)
    return Error::success();
  return fault("result {0}: {1} of {2} elements are off by more than {3:e2}; "
               "element {4} is {5:e8}, not {6:e8}",
               number, wrong, got.elementCount(),
               allowed.plain.tolerances[number], first, value(first),
               expected.get(first));
}

/// An infinity becomes large enough to saturate a tanh, as it did.
static llvm::SmallVector<Tensor, 0> madeFinite(const Results &inputs) {
  return llvm::map_to_vector<0>(inputs, [](const Tensor &input) {
    Tensor finite = llvm::cantFail(input.clone());
    for (size_t i : llvm::seq(input.elementCount()))
      if (!std::isfinite(input.get(i)))
        finite.set(i, std::copysign(20, input.get(i)));
    return finite;
  });
}

static std::optional<size_t> firstOtherBits(const Tensor &a, const Tensor &b) {
  size_t width = byteWidth(a.type());
  for (size_t i = 0; i < a.elementCount(); ++i)
    if (std::memcmp(a.data<char>() + i * width, b.data<char>() + i * width,
                    width) != 0)
      return i;
  return std::nullopt;
}

static CompileOptions optionsOf(const Case &generated) {
  CompileOptions options;
  options.cpu = generated.cpu;
  options.threads = generated.threads;
  options.optimize = generated.optimize;
  if (generated.specializes)
    options.inputShapes = shapesOf(generated.inputs);
  return options;
}

static bool usesThreads(const Executable &executable) {
  return !llvm::all_of(executable.kernels(), [](const Kernel &kernel) {
    return llvm::StringRef(kernel.schedule).contains("threads = 1 ");
  });
}

static Expected<Results> compileAndRun(Program &program,
                                       const Case &generated) {
  CompileOptions options = optionsOf(generated);
  std::optional<Results> first;
  for (unsigned threads : llvm::SetVector<unsigned>(
           llvm::from_range, std::array{generated.threads, 1U})) {
    program.getImpl().module->walk([&](mlir::Operation *op) {
      if (auto schedule = mlir::ref::Schedule::of(op); schedule.threads) {
        schedule.threads = threads;
        schedule.writeTo(op);
      }
    });
    options.threads = threads;
    // The threads decide on groups, so the bits must not depend on those.
    program.getImpl().taskRows =
        threads == generated.threads ? generated.taskRows : 0;
    Expected<Executable> executable = needsEmulation(options.cpu)
                                          ? emulate(program, options)
                                          : program.compile(options);
    if (!executable)
      return executable.takeError();
    for (Placement placement :
         {Placement::End, Placement::Start, Placement::Misaligned}) {
      Expected<Results> results = runGuarded(*executable, generated, placement);
      if (!results)
        return results.takeError();
      if (!first) {
        first = std::move(*results);
        continue;
      }
      for (auto [number, a, b] : llvm::enumerate(*first, *results))
        if (std::optional<size_t> i = firstOtherBits(a, b))
          return fault("result {0} has other bits in other memory or on other "
                       "threads ({1} here): element {2} is {3:e8} and {4:e8}",
                       number, threads, *i, a.get(*i), b.get(*i));
    }
    if (!usesThreads(*executable))
      break;
  }
  return std::move(*first);
}

Program differential::prepareHost() {
  Program host = llvm::cantFail(parseMlir(R"(
      func.func @main(%x: tensor<?x?xf32>, %w: tensor<?x1xf32>) -> tensor<?x1xf32> {
        %y = ref.batch_matmul %x, %w : (tensor<?x?xf32>, tensor<?x1xf32>) -> tensor<?x1xf32>
        return %y : tensor<?x1xf32>
      })",
                                          "<case>"));
  CompileOptions options;
  options.threads = 1;
  llvm::cantFail(host.compile(options));
  host.getImpl().verifiesPasses = true;
  return host;
}

static Error compareWithReference(const Case &generated, Program &host) {
  mlir::MLIRContext &context = host.getImpl().context;
  std::string complaint;
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &said) { complaint = said.str(); });
  OwnedModule &module = host.getImpl().module;
  module = mlir::parseSourceString<mlir::ModuleOp>(generated.program, &context);
  if (!module)
    return fault("the generator wrote a bad program: {0}", complaint);

  auto function = module->lookupSymbol<mlir::func::FuncOp>("main");
  mlir::FailureOr<Expectation> expected = mlir::failure();
  // As in ref-runner, an input must fit its type even if nothing reads it.
  if (Error error =
          checkInputShapes(llvm::cantFail(signatureOf(function)),
                           shapesOf(generated.inputs), /*allowDynamic=*/false))
    complaint = llvm::toString(std::move(error));
  else
    expected = expectationOf(generated, generated.inputs, function);
  if (failed(expected) && !generated.mayFail)
    return fault("the reference failed: {0}", complaint);
  std::optional<Expectation> ifFinite;
  if (succeeded(expected) && generated.hidesKeys)
    ifFinite = expectationOf(generated, madeFinite(generated.inputs), function);
  if (Error error = leaveWorkOut(generated, *module))
    return error;
  Expected<Results> got = compileAndRun(host, generated);
  if (failed(expected)) {
    if (got)
      return fault("no error, where the reference says: {0}", complaint);
    llvm::consumeError(got.takeError());
    return Error::success();
  }
  if (!got)
    return got.takeError();

  Allowed allowed{generated, std::move(*expected), std::move(ifFinite)};
  auto compareAll = [&](const Results &results) -> Error {
    for (auto [number, result] : llvm::enumerate(results))
      if (Error error = compare(result, allowed, number))
        return error;
    return Error::success();
  };
  if (Error error = compareAll(*got);
      error || !generated.triesStates || generated.mayBeRefused)
    return error;
  got = runWithStates(generated, host, allowed.plain.tensors);
  if (Error error = got ? compareAll(*got) : got.takeError())
    return fault("with states: {0}", llvm::toString(std::move(error)));
  return Error::success();
}

Error differential::check(const Case &generated, Program &host) {
  if (Error error = compareWithReference(generated, host))
    return error;
  if (generated.mayFail || !generated.triesBackend ||
      !needsEmulation(generated.cpu))
    return Error::success();
  return compileForCpu(std::move(host), optionsOf(generated));
}

// Compiles a program for this machine, runs it, and checks or times it.

#include "Entries/Signatures.h"
#include "Inspect/Profile.h"
#include "Inspect/ReferenceRun.h"
#include "Inspect/Trace.h"
#include "Program/Specialize.h"
#include "RefOps/Tensor/Npy.h"
#include "Runtime/Cache.h"
#include "Support/Main.h"
#include "Support/OutputFiles.h"
#include "Tensor/Compare.h"
#include "Tensor/Convert.h"
#include "Tensor/Text.h"
#include "ref-runner/Call.h"
#include "ref-runner/Inputs.h"
#include "ref-runner/Reports.h"
#include "ref-runner/TraceFolder.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <deque>

using namespace refops;
using llvm::formatv;

namespace {
class Runner {
public:
  explicit Runner(const RunOptions &options);
  void describe();
  void run();
  void finish();

private:
  SessionOptions settings(bool profile = false) const;
  void trace() const;
  ReferenceResults evaluate(bool withTolerances) const;
  void computeResults();
  void measure();
  void compareWithReference();
  void compareWithExpected(size_t index, llvm::StringRef source, Tensor given);
  void dequantizeResults();

  const RunOptions &options;
  std::unique_ptr<Report> report;
  OutputFiles files;
  std::optional<Program> program;
  Signature signature;
  std::vector<Tensor> inputs;
  /// Apart, since a profile's clock readings would slow the benchmark.
  std::optional<Call> call, profiledCall;
  ReferenceResults reference;
  std::deque<Tensor> dequantized;
  /// What is shown, written and compared: from one of the three above.
  std::vector<const Tensor *> results;
  Benchmark benchmark;
};
} // namespace

Runner::Runner(const RunOptions &options)
    : options(options), files(options.program.path) {
  // With a result on standard output, nothing else may go there.
  bool isTaken = llvm::any_of(options.outputs, [](llvm::StringRef path) {
    return path == "-" || path.ends_with("=-");
  });
  llvm::raw_ostream &out = isTaken ? llvm::errs() : llvm::outs();
  report = options.json ? createJsonReport(out) : createTextReport(out);
  Stopwatch watch;
  program = options.program.load();
  benchmark.loadSeconds = watch.seconds();
}

void Runner::describe() {
  std::vector<std::string> names = program->entries();
  if (!options.program.entry.empty())
    names = {options.program.entry};
  report->entries(llvm::map_to_vector<0>(names, [&](const std::string &name) {
    return orFail(summaryOf(*program, name));
  }));
}

SessionOptions Runner::settings(bool profile) const {
  SessionOptions all{{}, options.program.compileOptions(options.threads)};
  all.profile = profile;
  all.seed = options.seed;
  all.inputShapes = options.noSpecialize
                        ? withRanks(signature, shapesOf(inputs))
                        : shapesOf(inputs);
  all.cache = options.cache;
  all.cacheBytes = options.cacheLimit;
  return all;
}

void Runner::trace() const {
  Program traced = options.program.load(/*tracesLayers=*/true);
  std::vector<TensorInfo> layers =
      orFail(traced.signature(signature.name)).results;
  ReferenceResults plain;
  if (options.reference || options.check)
    plain = orFail(runReference(traced, signature.name, inputs, options.check,
                                options.seed));
  std::optional<Call> compiled;
  if (!options.reference || options.check) {
    SessionOptions stateless = settings();
    stateless.states.clear();
    compiled.emplace(traced, stateless, inputs).run();
    layers = compiled->last.code->signature().results;
  }
  llvm::ArrayRef<Tensor> given =
      options.reference ? plain.tensors : compiled->results;
  if (!options.trace.empty())
    writeTrace(options.trace, layers, given);

  std::vector<ExpectedTensor> expected;
  for (auto [tensor, tolerance] : llvm::zip(plain.tensors, plain.tolerances))
    expected.push_back({&tensor, tolerance, 0});
  if (options.check) {
    llvm::Error error =
        compareLayers(layers, compiled->results, expected, "the reference");
    if (error && options.program.lowersPrecision())
      llvm::errs() << "note: " << llvm::toString(std::move(error)) << "\n";
    else
      orFail(std::move(error));
  }
  if (options.expectedTrace.empty())
    return;
  std::vector<std::optional<Tensor>> others =
      readTrace(options.expectedTrace, layers);
  expected.clear();
  for (const std::optional<Tensor> &other : others)
    expected.push_back({other ? &*other : nullptr, options.atol, options.rtol});
  orFail(
      compareLayers(layers, given, expected, printable(options.expectedTrace)));
  report->match("the expected trace");
}

ReferenceResults Runner::evaluate(bool withTolerances) const {
  return orFail(runReference(*program, signature.name, inputs, withTolerances,
                             options.seed));
}

void Runner::compareWithReference() {
  for (auto [info, result, wanted, tolerance] :
       llvm::zip_equal(signature.results, call->results, reference.tensors,
                       reference.tolerances))
    if (llvm::Error error = compare(result, wanted, tolerance, 0))
      fail(formatv("'{0}' differs from the reference: {1}",
                   printable(info.name), llvm::toString(std::move(error))));
  for (auto [info, result] : llvm::zip_equal(signature.results, call->results))
    if (size_t count = countNaNs(result))
      llvm::errs() << formatv("note: {0} of {1} elements of '{2}' are NaN on "
                              "both sides, which counts as a match\n",
                              count, result.elementCount(),
                              printable(info.name));
}

void Runner::computeResults() {
  // A session would take the sizes of the call.
  if (options.noSpecialize &&
      !orFail(summaryOf(*program, signature.name)).refusal.empty())
    orFail(program->compile(settings()));
  Stopwatch watch;
  if (!options.reference || options.check)
    call.emplace(*program, settings(), inputs);
  benchmark.compileSeconds = watch.seconds();
  if (options.profile)
    profiledCall.emplace(*program, settings(/*profile=*/true), inputs);
  if (options.reference || options.check)
    reference = evaluate(options.check && !options.program.lowersPrecision());
  // The program holds a second copy of the weights.
  if (!options.reference)
    program.reset();
  if (call) {
    call->run();
    call->fetchStates();
  }
  if (options.check && !options.program.lowersPrecision())
    compareWithReference();
  for (const Tensor &result :
       options.reference ? reference.tensors : call->results)
    results.push_back(&result);
}

void Runner::dequantizeResults() {
  for (auto [info, result] : llvm::zip_equal(signature.results, results))
    if (info.quantization)
      result = &dequantized.emplace_back(
          orFail(dequantize(*result, *info.quantization)));
}

void Runner::compareWithExpected(size_t index, llvm::StringRef source,
                                 Tensor given) {
  const TensorInfo &info = signature.results[index];
  bool isReal = info.quantization && isFloat(given.type());
  llvm::Expected<Tensor> wanted =
      convert(std::move(given), results[index]->type());
  if (!wanted)
    fail(formatv("{0} cannot be compared with '{1}': {2}{3}", printable(source),
                 printable(info.name), llvm::toString(wanted.takeError()),
                 isReal ? "; --real-values dequantizes results" : ""));
  if (llvm::Error error =
          compare(*results[index], *wanted, options.atol, options.rtol))
    fail(formatv("'{0}' differs from {1}: {2}", printable(info.name),
                 printable(source), llvm::toString(std::move(error))));
}

void Runner::measure() {
  if (options.printSchedule)
    report->schedules(call->last.code->kernels());
  auto runProfiled = [&] {
    profiledCall->run();
    return profiledCall->last.times;
  };
  if (options.profile) {
    auto times = medianTimes(runProfiled, options.seconds);
    report->profile(profiledCall->last.code->kernels(), times);
  }
  if (!options.benchmark)
    return;
  benchmark.times = options.reference
                        ? timeCalls([&] { evaluate(/*withTolerances=*/false); },
                                    options.seconds)
                        : timeCalls([&] { call->run(); }, options.seconds);
  report->benchmark(benchmark);
}

void Runner::run() {
  signature = orFail(program->signature(options.program.entry));
  inputs = makeInputs(options, signature,
                      options.program.compileOptions(1).inputShapes);
  auto paths = assign(options.outputs, signature, /*isInput=*/false);
  auto sources = assign(options.expected, signature, /*isInput=*/false);
  std::vector<std::optional<Tensor>> expected(sources.size());
  std::vector<llvm::raw_ostream *> streams(paths.size());
  for (auto [tensor, source] : llvm::zip(expected, sources))
    if (source)
      tensor = readTensor(*source);
  for (auto [stream, path] : llvm::zip(streams, paths))
    stream = path ? &files.open(*path) : nullptr;

  options.program.noteUselessOptions();
  if (!options.cache.empty())
    if (llvm::Error error = checkCacheFolder(options.cache))
      llvm::errs() << "note: " << llvm::toString(std::move(error)) << "\n";
  if (!options.trace.empty() || !options.expectedTrace.empty())
    trace();
  computeResults();
  if (options.realValues)
    dequantizeResults();
  for (auto [index, tensor] : llvm::enumerate(expected))
    if (tensor)
      compareWithExpected(index, *sources[index], std::move(*tensor));
  for (auto [index, result] : llvm::enumerate(results)) {
    if (options.outputs.empty())
      report->result(signature.results[index].name, *result);
    else if (streams[index])
      writeNpy(*result, *streams[index]);
  }
  if (options.check && options.program.lowersPrecision())
    for (auto [info, result, wanted] :
         llvm::zip_equal(signature.results, call->results, reference.tensors))
      report->distance(info.name, distanceOf(result, wanted));
  else if (options.check)
    report->match("the reference");
  if (!options.expected.empty())
    report->match("the expected values");
  measure();
}

void Runner::finish() {
  report->finish();
  files.commit();
}

static void checkFlags(const RunOptions &options) {
  for (const cl::opt<double> *flag :
       {&options.atol, &options.rtol, &options.seconds})
    if (!std::isfinite(*flag) || *flag < 0)
      fail("--" + flag->ArgStr + " must be a finite number, 0 or more");
  if (options.expected.empty() && options.expectedTrace.empty() &&
      (options.atol != 0 || options.rtol != 0))
    fail(
        "--atol and --rtol apply to --expect; --check finds its own tolerance");
  if (options.reference && (options.profile || options.printSchedule))
    fail("the reference has no kernels for --profile or --print-schedule");
  if (options.reference && options.program.lowersPrecision())
    fail("the reference computes as the program says, without --weights or "
         "--compute; --check shows how far they move the results");
  if (options.describe &&
      !(options.outputs.empty() && options.expected.empty()))
    fail("--describe runs nothing, so it has no use for --output or --expect");
}

int refops::runnerMain(int argc, const char *const *argv) {
  startTool();
  RunOptions options;
  cl::ParseCommandLineOptions(
      argc, argv,
      "Compiles a program (.mlir, MLIR bytecode, .tflite, .circle, .onnx, or - "
      "for\nstandard input) for this machine, and runs it.\n");
  checkFlags(options);
  if (options.json && !options.profile && !options.printSchedule)
    options.benchmark = true;

  Runner runner(options);
  if (options.describe)
    runner.describe();
  else
    runner.run();
  runner.finish();
  return 0;
}

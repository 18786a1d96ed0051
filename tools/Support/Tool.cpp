#include "Support/Tool.h"

#include "Entries/States.h"
#include "Loader/Open.h"
#include "Program/ProgramImpl.h"
#include "Program/Settings.h"
#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <new>

using namespace refops;
namespace cl = llvm::cl;

void refops::fail(const llvm::Twine &message) {
  llvm::outs().flush();
  llvm::errs() << "error: " << message << "\n";
  llvm::sys::RunInterruptHandlers();
  std::_Exit(1);
}

void refops::flushStandardOutput() {
  llvm::outs().flush();
  if (llvm::outs().has_error())
    fail("standard output: " + llvm::outs().error().message());
}

/// The file being read, if any, which is then the likely cause of a failure.
static std::string culprit;

[[noreturn]] static void failInside(const char *reason) {
  fail(culprit + llvm::Twine(reason));
}

void refops::startTool() {
  std::vector<cl::Option *> foreign;
  for (auto &[name, option] : cl::getRegisteredOptions())
    if (!llvm::is_contained({"h", "help", "help-hidden", "version"}, name))
      foreign.push_back(option);
  for (cl::Option *option : foreign)
    option->removeArgument();
  cl::SetVersionPrinter([](llvm::raw_ostream &out) {
    out << "RefOps " REFOPS_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
  });

  std::set_new_handler([] { failInside("out of memory"); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { failInside("out of memory"); });
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { failInside(reason); });
  // A closed pipe or a quota then fails the write, which is reported. Blocking,
  // unlike ignoring, is not undone when LLVM sets its own handlers.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

static Program loadFileOrInput(llvm::StringRef path,
                               const LoadOptions &options) {
  if (path != "-")
    return orFail(openFile(path, options));
  // A trace loads it a second time.
  static auto input = llvm::MemoryBuffer::getSTDIN();
  if (!input)
    fail("standard input: " + input.getError().message());
  return orFail(openProgram((*input)->getBuffer(), "<stdin>", options));
}

Program ProgramOptions::load(bool tracesLayers) const {
  LoadOptions options;
  options.tracesLayers = tracesLayers;
  options.mapsFiles = true;
  options.padding = padding;
  options.results.assign(results.begin(), results.end());
  keepStates(options.results, states);
  for (llvm::StringRef text : sizes) {
    auto [name, number] = text.rsplit('=');
    if (number.trim().getAsInteger(10, options.sizes[name.trim().str()]))
      fail("--size takes a name and a number, such as batch=4, not '" +
           printable(text) + "'");
  }

  culprit = printable(path) + ": ";
  Program program = loadFileOrInput(path, options);
  culprit.clear();
  program.getImpl().lendsFiles = true;
  return program;
}

CompileOptions ProgramOptions::compileOptions(unsigned threads) const {
  CompileOptions options;
  options.entry = entry;
  options.cpu = cpu;
  options.features = llvm::join(features, ",");
  options.threads = threads;
  options.states.assign(states.begin(), states.end());
  options.stateType = stateType;
  options.weights = weights;
  options.compute = compute;
  options.optimize = optimize;
  for (const std::string &text : inputShapes) {
    llvm::Expected<Shape> shape = parseShape(text);
    if (!shape)
      fail("--input-shape: " + llvm::toString(shape.takeError()));
    options.inputShapes.push_back(*shape);
  }
  return options;
}

void ProgramOptions::noteUselessOptions(llvm::StringRef triple) const {
  if (asksForUselessBF16(compileOptions(1), triple))
    llvm::errs() << "note: this CPU cannot multiply bf16, so --compute bf16 "
                    "would gain nothing; products stay f32\n";
}

// How a command starts, reads its program, and fails.

#ifndef REFOPS_TOOLS_SUPPORT_TOOL_H
#define REFOPS_TOOLS_SUPPORT_TOOL_H

#include "RefOps/Engine/Program.h"

#include "llvm/Support/CommandLine.h"

namespace refops {

/// Call it before any option is constructed: it drops LLVM's own options. From
/// then on, even running out of memory is a message and exit status 1.
void startTool();

/// Prints the message, removes unfinished files, and exits with status 1.
[[noreturn]] void fail(const llvm::Twine &message);

inline void orFail(llvm::Error error) {
  if (error)
    fail(llvm::toString(std::move(error)));
}

template <typename T>
T orFail(llvm::Expected<T> value) {
  orFail(value.takeError());
  return std::move(*value);
}

/// Fails if standard output has not taken all that was printed.
void flushStandardOutput();

/// The options that both commands have.
struct ProgramOptions {
  llvm::cl::opt<std::string> path{llvm::cl::Positional, llvm::cl::Required,
                                  llvm::cl::desc("PROGRAM")};
  llvm::cl::opt<std::string> entry{
      "entry", llvm::cl::value_desc("NAME"),
      llvm::cl::desc("The function (default: main, or the only public one)")};
  llvm::cl::list<std::string> inputShapes{
      "input-shape", llvm::cl::value_desc("4x640"),
      llvm::cl::desc("An argument's sizes; once for each argument")};
  llvm::cl::list<std::string> sizes{
      "size", llvm::cl::value_desc("batch=4"),
      llvm::cl::desc("Fixes every dimension of that name")};
  llvm::cl::list<std::string> results{
      "result", llvm::cl::value_desc("NAME"),
      llvm::cl::desc("Once for each tensor wanted, in place of the program's "
                     "results;\n'NAME[:, -1]' is a part of one")};
  llvm::cl::opt<std::string> padding{
      "padding", llvm::cl::value_desc("INPUT"),
      llvm::cl::desc("A mask of batch by length; positions past a row's "
                     "last\nnon-zero are not computed")};
  llvm::cl::opt<std::string> cpu{
      "cpu", llvm::cl::value_desc("NAME"),
      llvm::cl::desc("An LLVM CPU name (default: the host's)")};
  llvm::cl::list<std::string> features{
      "mattr", llvm::cl::value_desc("+avx2,-fma"),
      llvm::cl::desc("LLVM features to add to the CPU's, or to take from it")};
  llvm::cl::list<std::string> states{
      "state", llvm::cl::value_desc("IN=OUT"),
      llvm::cl::desc("Result OUT is argument IN of the next call, and is "
                     "updated\nin place; * pairs many")};
  llvm::cl::opt<StateType> stateType{
      "state-type",
      llvm::cl::desc("Store f32 states that append so; changes results"),
      llvm::cl::values(
          clEnumValN(StateType::F16, "f16", "The default for GGUF"),
          clEnumValN(StateType::F32, "f32", "The default for all else"))};
  llvm::cl::opt<Precision> weights{
      "weights",
      llvm::cl::desc("Store the float weights of products so; changes results"),
      llvm::cl::values(
          clEnumValN(Precision::Int8, "int8", "A scale for each column"),
          clEnumValN(Precision::Int4, "int4", "In blocks of 32"))};
  llvm::cl::opt<Precision> compute{
      "compute",
      llvm::cl::desc("How float products may be computed; changes results"),
      llvm::cl::values(
          clEnumValN(Precision::BF16, "bf16",
                     "Where the CPU has instructions for it"),
          clEnumValN(Precision::Int8, "int8",
                     "In products with constant weights"),
          clEnumValN(Precision::Fast, "fast",
                     "Larger forms of convolutions, which err more"),
          clEnumValN(Precision::Direct, "direct",
                     "Convolutions as plain sums, which keep infinities"))};
  llvm::cl::opt<Goal> optimize{
      "optimize", llvm::cl::desc("What matters most"),
      llvm::cl::values(
          clEnumValN(Goal::Speed, "speed", "The default"),
          clEnumValN(Goal::Size, "size", "Of code, constants and workspace"))};

  /// Reads the file, or standard input for `-`.
  Program load(bool tracesLayers = false) const;

  CompileOptions compileOptions(unsigned threads) const;

  bool lowersPrecision() const {
    return weights != Precision::AsGiven ||
           (compute != Precision::AsGiven && compute != Precision::Direct);
  }

  /// Says so where an option gains nothing on the CPU.
  void noteUselessOptions(llvm::StringRef triple = "") const;
};

} // namespace refops

#endif // REFOPS_TOOLS_SUPPORT_TOOL_H

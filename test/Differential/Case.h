// A generated program, with its inputs and the way to compile it.

#ifndef REFOPS_TEST_DIFFERENTIAL_CASE_H
#define REFOPS_TEST_DIFFERENTIAL_CASE_H

#include "Choices.h"
#include "RefOps/Engine/Program.h"
#include "RefOps/Tensor/Tensor.h"

namespace refops::differential {

/// A part of a tensor, as in `[:,-1]`.
struct Subscript {
  std::string text;
  /// What it takes along each axis, and the shape of that.
  std::vector<Shape> positions;
  Shape shape;
};

Subscript drawSubscript(Choices &choices, const Shape &shape);

/// The mask and the sequences, which come first.
constexpr size_t kPaddedInputs = 2;

struct Case {
  std::string program;
  std::vector<Tensor> inputs;
  /// Empty for the host's.
  std::string cpu;
  /// If more than one, the bits must be those of one thread.
  unsigned threads = 1;
  /// If not 0, every run of ops that can be a group is one, with tasks of this
  /// many rows. Most cases are too small to have groups otherwise.
  unsigned taskRows = 0;
  /// If not 0, every convolution that can takes Winograd's form with patches of
  /// this size. Most are too small for it otherwise.
  int patch = 0;
  bool specializes = false;
  Goal optimize = Goal::Speed;
  /// No float sum rounds in any order, so the tolerance is 0.
  bool isExact = false;
  /// An input's `?` was changed after the program was written around it.
  bool mayFail = false;
  /// Has a hand-written schedule, which may not suit the CPU or the types.
  bool mayBeRefused = false;
  /// Whether code that runs by emulation also goes through its own CPU's
  /// backend, which takes as long as all the rest.
  bool triesBackend = false;
  /// Whether to run once more, with results as the states of inputs that suit
  /// them.
  bool triesStates = false;
  /// Whether the input named `mask` is given as --padding.
  bool skipsPadding = false;
  /// Whether attention has a mask, whose hidden keys need not be read.
  bool hidesKeys = false;
  /// Whether a patch is so large that a NaN in it may reach other windows.
  bool spreadsNaN = false;
  /// If there is one, only that part of the result named `last` is asked for.
  std::optional<Subscript> subscript;
};

enum class Kind : uint8_t { Op, Chain, Blocks, Encoder, Images, Padded };

/// What cases are drawn from.
struct Menu {
  std::vector<std::string> cpus;
  /// Empty for all.
  std::optional<Kind> kind;
};

Case generate(Choices &choices, const Menu &menu);

/// A program whose context has been through one compilation. Setting up
/// MLIR and LLVM takes longer than most cases do.
Program prepareHost();

/// Runs the case with each result that can be one as an input's state. Gives no
/// results if none can.
llvm::Expected<std::vector<Tensor>>
runWithStates(const Case &generated, Program &program,
              llvm::ArrayRef<Tensor> expected);

/// Compiles and runs the case in `host`, which it uses up, and fails if it
/// differs from the reference. A stray access ends the process.
llvm::Error check(const Case &generated, Program &host);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_CASE_H

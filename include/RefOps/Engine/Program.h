// A verified program, ready to compile. Errors are values, but for the few
// that docs/limits.md lists. To open a file, see RefOps/Loader/Loader.h.

#ifndef REFOPS_ENGINE_PROGRAM_H
#define REFOPS_ENGINE_PROGRAM_H

#include "RefOps/Engine/Executable.h"
#include "RefOps/Pipelines/Choices.h"
#include "RefOps/Tensor/Tensor.h"

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace refops {

struct CompileOptions {
  /// Empty for `main`, or else the only entry.
  std::string entry;
  /// An LLVM CPU name. Empty for the host's.
  std::string cpu;
  /// Threads that share one call; 0 for the cores that this process may use.
  unsigned threads = 1;
  /// None, or one for each input, to compile for those sizes only. A size may
  /// stay kDynamic.
  std::vector<Shape> inputShapes;
  /// Time each kernel; see Executable::kernelTimes.
  bool profile = false;
  /// Each is "INPUT=RESULT", by name: that result is that input of the next
  /// call, and is updated in place. A `*` in both pairs many. See State.
  std::vector<std::string> states = {};
  /// Int8 or Int4 stores the constant float weights of products so.
  Precision weights = Precision::AsGiven;
  /// BF16 or Int8 lets float products round their operands so. Fast lets
  /// convolutions use forms that err more, and Direct keeps them plain sums.
  Precision compute = Precision::AsGiven;
  /// LLVM features to add to the CPU's or to take from it: "+avx2,-fma".
  std::string features = {};
  /// A folder that keeps compiled code for later processes. Empty for none.
  std::string cache = {};
  /// Past this size, the cache drops what has been unused for longest.
  uint64_t cacheBytes = uint64_t{8} << 30;
  /// Size gives the least code, constants and workspace, at some cost in speed.
  Goal optimize = Goal::Speed;
  /// F16 stores the f32 states that append so, as is usual for GGUF alone. An
  /// executable's signature then has that type; a session's keeps f32.
  StateType stateType = StateType::Usual;
};

/// A copy is the same program. Threads may share it; their calls take turns.
class Program {
public:
  struct Impl;
  explicit Program(std::shared_ptr<Impl> impl) : impl(std::move(impl)) {}

  /// Copies the module. Neither it nor its context is changed or kept.
  static llvm::Expected<Program> fromModule(mlir::ModuleOp module);

  /// The names of the public functions.
  std::vector<std::string> entries() const;

  /// An empty name means what it does in CompileOptions.
  llvm::Expected<Signature> signature(llvm::StringRef entry = "") const;

  llvm::Expected<Executable> compile(const CompileOptions &options = {}) const;

  Impl &getImpl() const { return *impl; }

private:
  std::shared_ptr<Impl> impl;
};

} // namespace refops

#endif // REFOPS_ENGINE_PROGRAM_H

// A function compiled for this process.

#ifndef REFOPS_ENGINE_EXECUTABLE_H
#define REFOPS_ENGINE_EXECUTABLE_H

#include "RefOps/Tensor/Signature.h"

#include <memory>

namespace refops {

/// One call of a generated kernel: an op, with the ops fused into it.
struct Kernel {
  /// "file:line:column", or the name of an imported layer.
  std::string location;
  /// What it computes, and its loop sizes: "product 196x128x640".
  std::string description;
  /// The attribute that it was generated from.
  std::string schedule;

  struct Layer {
    /// As `location`.
    std::string name;
    /// Such as "MatMul". Empty unless the layer was imported.
    std::string type;
  };
  /// All that it does some work of; the one at `location` first.
  std::vector<Layer> layers = {};
};

struct KernelTime {
  int64_t nanoseconds = 0;
  /// Arithmetic operations; a multiply-add is two.
  int64_t operations = 0;
};

/// What calls with one set of input shapes need. Threads may share it.
class Plan {
public:
  /// A size that depends on values is kDynamic until `tryRun` succeeds.
  const std::vector<Shape> &resultShapes() const { return shapes; }
  size_t workspaceSize() const { return workspaceBytes; }

private:
  friend class Executable;
  Plan() = default;

  std::weak_ptr<void> code;
  std::vector<int64_t> sizes;
  std::vector<Shape> shapes;
  /// For each input, then each result: whether its buffer may be null.
  std::vector<bool> isEmpty;
  size_t workspaceBytes = 0;
};

/// Owns its code and weights, and does not need the Program that made it. Any
/// number of threads may use it at once, each with its own workspace.
class Executable {
public:
  struct Impl;
  explicit Executable(std::unique_ptr<Impl> impl);
  Executable(Executable &&) noexcept;
  Executable &operator=(Executable &&) noexcept;
  ~Executable();

  /// With each `?` that compiling settled filled in.
  const Signature &signature() const;

  /// Takes a shape for each input, or none if no input has a `?`. Sizes that
  /// disagree are an error that names the op.
  llvm::Expected<Plan> plan(llvm::ArrayRef<Shape> inputShapes = {}) const;

  /// For states that can grow. One that would outgrow the capacity is an error.
  llvm::Expected<Plan> plan(llvm::ArrayRef<Shape> inputShapes,
                            int64_t capacity) const;

  llvm::ArrayRef<State> states() const;

  /// Buffers are dense, row-major and aligned for their elements, and results
  /// overlap nothing. The workspace may have any address and contents.
  /// `results` ends with a buffer for each variable, which the call updates.
  /// Allocates nothing unless it fails, and then leaves each state as it was.
  /// The same seed draws the same random numbers.
  llvm::Error run(const Plan &plan, llvm::ArrayRef<const void *> inputs,
                  llvm::ArrayRef<void *> results, void *workspace,
                  uint64_t seed = 0) const;

  /// Whether sizes depend on values. Such code needs `tryRun`.
  bool grows() const;
  /// Whether a result's do. All results but states then lie in the workspace.
  bool lendsResults() const;

  /// As `run`, on a workspace of `bytes`. Gives false if that was too few:
  /// grow it to the plan's new size at least, and try again. With true, the
  /// plan has the results' shapes, and `results` the addresses of lent ones.
  llvm::Expected<bool> tryRun(Plan &plan, llvm::ArrayRef<const void *> inputs,
                              llvm::MutableArrayRef<void *> results,
                              void *workspace, size_t bytes,
                              uint64_t seed = 0) const;

  /// In program order.
  llvm::ArrayRef<Kernel> kernels() const;

  /// What each of `kernels()` took in the last run on this workspace. Empty
  /// unless compiled with `profile`.
  std::vector<KernelTime> kernelTimes(const void *workspace) const;

private:
  llvm::Expected<int32_t> call(const Plan &plan,
                               llvm::ArrayRef<const void *> inputs,
                               llvm::ArrayRef<void *> results, void *workspace,
                               uint64_t seed) const;

  std::unique_ptr<Impl> impl;
};

} // namespace refops

#endif // REFOPS_ENGINE_EXECUTABLE_H

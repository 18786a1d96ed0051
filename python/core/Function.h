// A compiled function, with the plan and the workspaces of its calls.

#ifndef REFOPS_PYTHON_CORE_FUNCTION_H
#define REFOPS_PYTHON_CORE_FUNCTION_H

#include "Arrays.h"
#include "RefOps/Tensor/Tensor.h"

namespace refops::python {

/// A state's buffer, and how much of it is in use.
struct Window {
  nb::object buffer;
  Shape shape;
};

/// The interpreter's lock guards its members.
class Function {
public:
  explicit Function(Executable compiled);

  /// Gives the results that are no state, by name. `out` is None, or has arrays
  /// for some of them. `windows` has one for each state, which it updates.
  nb::dict call(const nb::tuple &positional, const nb::dict &named,
                nb::handle out, nb::handle windows, int64_t capacity);

  /// Of the last call, if it was compiled for that.
  std::vector<KernelTime> kernelTimes() const;

  const Executable executable;

private:
  struct Planned {
    std::vector<Shape> inputShapes;
    int64_t capacity;
    Plan plan;
    std::vector<nb::tuple> resultShapes;
  };

  std::shared_ptr<const Planned>
  planFor(llvm::ArrayRef<llvm::ArrayRef<int64_t>> shapes, int64_t capacity);
  Buffer takeWorkspace(size_t bytes);
  void checkNames(const nb::dict &out) const;

  Inputs inputs;
  std::vector<Slot> results;
  std::vector<bool> isState;
  std::shared_ptr<const Planned> last;
  /// As many as there have been calls at once.
  std::vector<Buffer> idleWorkspaces;
};

} // namespace refops::python

#endif // REFOPS_PYTHON_CORE_FUNCTION_H

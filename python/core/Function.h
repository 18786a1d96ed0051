// A session, called with Python's arrays.

#ifndef REFOPS_PYTHON_CORE_FUNCTION_H
#define REFOPS_PYTHON_CORE_FUNCTION_H

#include "Arrays.h"

#include "llvm/ADT/DenseSet.h"

namespace refops::python {

/// The interpreter's lock guards its members.
struct Function {
  Function(Session session, bool mayCompile);

  /// Gives the results that are no state, by name. `out` is None, or has arrays
  /// for some of them. `first` is None, or has the values of a new state.
  nb::dict call(const nb::tuple &positional, const nb::dict &named,
                nb::handle out, SessionState *state, nb::handle first,
                KernelTimes *profile = nullptr);

  const Session session;
  const Inputs inputs;

private:
  void checkNames(const nb::dict &out) const;

  bool mayCompile;
  /// Of the last call.
  std::vector<std::shared_ptr<const Slot>> results;
  llvm::SmallDenseSet<size_t> stateResults;
};

} // namespace refops::python

#endif // REFOPS_PYTHON_CORE_FUNCTION_H

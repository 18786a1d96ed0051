// Calling RefOps from Python: its errors become exceptions, and other threads
// run meanwhile.

#ifndef REFOPS_PYTHON_CORE_CALLS_H
#define REFOPS_PYTHON_CORE_CALLS_H

#include "llvm/Support/Error.h"

#include <nanobind/nanobind.h>

#include <stdexcept>

namespace refops::python {
namespace nb = nanobind;

/// Becomes the class of that name in refops.errors.
struct Failure : std::runtime_error {
  Failure(const char *kind, const llvm::Twine &message)
      : runtime_error(message.str()), kind(kind) {}
  const char *kind;
};

constexpr const char *kError = "Error", *kInputError = "InputError";

inline void orThrow(llvm::Error error, const char *kind = kError) {
  if (error)
    throw Failure(kind, llvm::toString(std::move(error)));
}

template <typename T>
T orThrow(llvm::Expected<T> value, const char *kind = kError) {
  orThrow(value.takeError(), kind);
  return std::move(*value);
}

/// From then on, every C++ exception and fatal error of LLVM's is an Error.
void translateFailures();

/// The interpreter's lock, which the thread has at the start and at the end.
class Interpreter {
public:
  ~Interpreter() { hold(); }
  void release() { thread = thread ? thread : PyEval_SaveThread(); }
  void hold();

private:
  PyThreadState *thread = nullptr;
};

template <typename Work>
auto withoutInterpreter(Work work) {
  Interpreter interpreter;
  interpreter.release();
  return work();
}

nb::str toPython(llvm::StringRef text);

} // namespace refops::python

#endif // REFOPS_PYTHON_CORE_CALLS_H

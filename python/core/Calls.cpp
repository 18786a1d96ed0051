#include "Calls.h"

#include "Tensor/Text.h"

#include <unistd.h>

namespace refops::python {

nb::str toPython(llvm::StringRef text) {
  std::string valid = toUtf8(text);
  return nb::str(valid.data(), valid.size());
}

static void raise(const char *kind, llvm::StringRef message) {
  // Such as the KeyboardInterrupt that has cancelled the work.
  if (!PyErr_Occurred())
    PyErr_SetObject(nb::module_::import_("refops.errors").attr(kind).ptr(),
                    toPython(message).ptr());
}

void translateFailures() {
  // The LLVM within this module is its own, so no other library is affected.
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    throw Failure(kError, "internal error: " + llvm::Twine(reason));
  });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { throw std::bad_alloc(); });
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Failure &failure) {
          raise(failure.kind, failure.what());
        } catch (const std::bad_alloc &) {
          raise(kError, "out of memory");
        }
      });
}

void Interpreter::hold() {
  try {
    if (thread)
      PyEval_RestoreThread(std::exchange(thread, nullptr));
  } catch (...) {
    // An interpreter that is shutting down unwinds its daemon threads, whose
    // destructors would then use it.
    for (;;)
      pause();
  }
}

} // namespace refops::python

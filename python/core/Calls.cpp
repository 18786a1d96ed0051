#include "Calls.h"

#include "Tensor/Text.h"

#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace refops::python {

nb::str toPython(llvm::StringRef text) {
  std::string valid = toUtf8(text);
  return nb::str(valid.data(), valid.size());
}

static void raise(const char *kind, llvm::StringRef message) {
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

void withoutInterpreter(llvm::function_ref<void()> work) {
  PyThreadState *thread = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // An interpreter that is shutting down unwinds its daemon threads, whose
    // destructors would then use it.
    for (;;)
      pause();
  }
  if (failure)
    std::rethrow_exception(failure);
}

bool survives(llvm::function_ref<void()> work) {
  // The answer comes through a pipe, since the host may reap children itself.
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    orThrow(llvm::errorCodeToError(llvm::errnoAsErrorCode()));
  char answer = 0;
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    close(STDERR_FILENO);
    for (int fault : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV})
      std::ignore = std::signal(fault, SIG_DFL);
    try {
      work();
    } catch (...) {
      _exit(1);
    }
    _exit(write(ends[1], &answer, 1) != 1);
  }
  std::error_code refusal =
      child < 0 ? llvm::errnoAsErrorCode() : std::error_code();
  close(ends[1]);
  bool hasAnswered =
      llvm::sys::RetryAfterSignal(-1, read, ends[0], &answer, 1) == 1;
  close(ends[0]);
  orThrow(llvm::errorCodeToError(refusal));
  llvm::sys::RetryAfterSignal(-1, waitpid, child, nullptr, 0);
  return hasAnswered;
}

} // namespace refops::python

#include "Export/SharedLibrary.h"

#include "Tensor/Text.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

/// $CC, or else the name that distributions give the target's compiler.
static SmallVector<std::string> compilerFor(const Triple &triple) {
  SmallVector<StringRef> words;
  SplitString(getenv("CC"), words);
  if (!words.empty())
    return {words.begin(), words.end()};
  Triple host(sys::getProcessTriple());
  if (triple.getArch() == host.getArch() && triple.getOS() == host.getOS())
    return {"cc"};
  return {(Triple::getArchTypeName(triple.getArch()) + "-" +
           triple.getOSAndEnvironmentName() + "-gcc")
              .str()};
}

static Error writeFile(const std::string &path,
                       function_ref<Error(raw_pwrite_stream &)> fill) {
  std::error_code code;
  raw_fd_ostream out(path, code);
  if (code)
    return createFileError(path, code);
  Error error = fill(out);
  out.close();
  if (out.has_error())
    error = joinErrors(std::move(error), createFileError(path, out.error()));
  out.clear_error();
  return error;
}

Error refops::linkSharedLibrary(
    function_ref<Error(raw_pwrite_stream &)> writeObject, const Triple &triple,
    bool needsOpenMP, raw_ostream &out) {
  SmallVector<std::string> command = compilerFor(triple);
  ErrorOr<std::string> compiler = sys::findProgramByName(command[0]);
  if (!compiler)
    return createStringError(
        "a shared library needs a C compiler to link it, and there is no '" +
        printable(command[0]) + "'; set CC to one for " + triple.str() +
        ", or write an object file");
  SmallString<128> folder;
  if (std::error_code code = sys::fs::createUniqueDirectory("refops", folder))
    return createStringError("cannot make a temporary folder: " +
                             code.message());
  scope_exit removal(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string object = (folder + "/model.o").str(),
              library = (folder + "/model.so").str(),
              log = (folder + "/log").str();
  if (Error error = writeFile(object, writeObject))
    return error;

  command.append({"-shared", object, "-o", library, "-lm"});
  // The name that programs load it by: most systems have no libomp.so in reach.
  if (needsOpenMP)
    command.emplace_back("-l:libomp.so.5");
  std::string failure;
  int status = sys::ExecuteAndWait(
      *compiler, SmallVector<StringRef>(command.begin(), command.end()),
      std::nullopt, {"", log, log}, 0, 0, &failure);
  auto bytes = MemoryBuffer::getFile(status == 0 ? library : log);
  if (status != 0 || !bytes)
    return createStringError("'" + printable(command[0]) +
                             "' cannot link the shared library: " + failure +
                             (bytes ? (*bytes)->getBuffer().rtrim() : ""));
  out << (*bytes)->getBuffer();
  return Error::success();
}

// Compiles a program ahead of time, for any target, as ref-compile does.

#ifndef REFOPS_ENGINE_OBJECT_H
#define REFOPS_ENGINE_OBJECT_H

#include "RefOps/Engine/Program.h"

#include "llvm/Support/raw_ostream.h"

namespace refops {

enum class CodeFormat : uint8_t { LLVM, Assembly, Object, SharedLibrary };

struct ObjectOptions {
  /// Its `cpu` may be a list, with commas.
  CompileOptions compile;
  /// Empty for the host's.
  std::string triple;
  /// The function's name in C. Empty for the entry's if C allows that, and
  /// otherwise "model".
  std::string name;
  CodeFormat format = CodeFormat::Object;
};

/// Writes the code, and gives the text of its header for C and C++. After an
/// error, what `out` has is of no use. Move the program in, and its weights are
/// freed before the code is generated.
llvm::Expected<std::string> emitCode(Program program,
                                     const ObjectOptions &options,
                                     llvm::raw_pwrite_stream &out);

} // namespace refops

#endif // REFOPS_ENGINE_OBJECT_H

// Opens a program in any format that this build reads: MLIR text or bytecode,
// TFLite, Circle or ONNX.

#ifndef REFOPS_LOADER_LOADER_H
#define REFOPS_LOADER_LOADER_H

#include "RefOps/Engine/Program.h"

#include <map>

namespace refops {

struct LoadOptions {
  /// The tensors to give in place of the program's own results. In a model they
  /// may be inner ones, and a layer that none of them needs is not read.
  /// NumPy's integers and slices pick a part of one: "logits[:, -1]". A `*`
  /// picks many of the program's own.
  std::vector<std::string> results;

  /// Fixes every input dimension that has one of these names.
  std::map<std::string, int64_t> sizes;

  /// Bytecode is checked in a child process. Off, it is an error.
  bool allowsBytecode = true;

  /// Has loadProgram map a model's files, and not copy them, so that weights
  /// are in memory only once. See docs/limits.md for files that change.
  bool mapsFiles = false;

  /// Gives the result of every layer that the results need, in the order that
  /// they are computed, in place of the results alone.
  bool tracesLayers = false;

  /// If not empty, an input that is a mask of batch by length. Positions past a
  /// row's last non-zero are not computed, and are zeros in the results.
  std::string padding = {};
};

/// An entry is refused if it cannot be imported, lacks one of the results or
/// cannot take the sizes. This fails only if all are; otherwise, to use that
/// entry does.
llvm::Expected<Program> loadProgram(llvm::StringRef path,
                                    const LoadOptions &options = {});

/// Does not keep the bytes. `path` names them in messages, and tells an ONNX
/// model's format and the folder of its external data.
llvm::Expected<Program> parseProgram(llvm::StringRef bytes,
                                     llvm::StringRef path = "<memory>",
                                     const LoadOptions &options = {});

} // namespace refops

#endif // REFOPS_LOADER_LOADER_H

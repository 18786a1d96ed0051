// What stands behind a Program.

#ifndef REFOPS_LIB_PROGRAM_PROGRAMIMPL_H
#define REFOPS_LIB_PROGRAM_PROGRAMIMPL_H

#include "Program/Constants.h"
#include "RefOps/Engine/Program.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

#include <mutex>

namespace refops {

class InputFiles;

using OwnedModule = mlir::OwningOpRef<mlir::ModuleOp>;

struct Program::Impl {
  /// Stands in messages for a location that is unknown.
  std::string path;
  /// Guards the context, which is single-threaded.
  std::mutex mutex;
  mlir::MLIRContext context{mlir::MLIRContext::Threading::DISABLED};
  OwnedModule module;

  // For the cache's key.

  /// Names the content of the files that the program was made from.
  std::function<std::string()> digestOfFiles;
  /// Those of a model, if they may be mapped.
  std::shared_ptr<const InputFiles> files;
  /// The options that it was loaded with.
  std::vector<std::string> selection;

  /// The declarations of the entries that cannot be imported or selected.
  OwnedModule refused;
  /// For a model: imports an entry again, for these sizes. Shapes then fold
  /// before any layer sees them, and may decide a rank or a branch.
  std::function<llvm::Expected<OwnedModule>(
      llvm::StringRef entry, llvm::ArrayRef<Shape> inputShapes, bool mayAssume)>
      importForSizes;
  /// Whether executables may read a model's mapped files, for as long as they
  /// live.
  bool lendsFiles = false;
  /// The constants of the executables that were made from it.
  std::vector<std::weak_ptr<const Constants>> linked;
  /// Whether it will be compiled for many sizes, and so with no assumption; see
  /// kSharedPanelsAttr.
  bool sharesPanels = false;
  /// For a model: makes another such program, without reading a file.
  std::function<llvm::Expected<Program>()> reopen;
  /// The same from the file, if there is one. It holds none of its bytes.
  std::function<llvm::Expected<Program>()> reread;
  /// For tests: whether the verifier runs after each pass.
  bool verifiesPasses = false;
  /// For tests, if not 0: every group is made, with tasks of this many rows.
  unsigned taskRows = 0;
};

/// Makes a program of the module that `read` builds, if it is valid and within
/// the limits. `read` fails with an error, or with a diagnostic and no module.
llvm::Expected<Program> readProgram(
    llvm::StringRef path,
    llvm::function_ref<llvm::Expected<OwnedModule>(Program::Impl &)> read);

/// Reads MLIR text or bytecode.
llvm::Expected<Program> parseMlir(llvm::StringRef bytes, llvm::StringRef path);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_PROGRAMIMPL_H

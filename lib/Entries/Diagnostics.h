// Turns MLIR's diagnostics into errors that are values.

#ifndef REFOPS_LIB_ENTRIES_DIAGNOSTICS_H
#define REFOPS_LIB_ENTRIES_DIAGNOSTICS_H

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/Error.h"

namespace refops {

/// "file:line:column", a layer's name, or else `fallback`.
std::string describeLocation(mlir::Location location, llvm::StringRef fallback);

/// While it lives, keeps the context's errors and drops its warnings.
class Diagnostics {
public:
  Diagnostics(mlir::MLIRContext &context, llvm::StringRef path);

  bool hasErrors() const { return count != 0; }

  /// The errors so far, a line each. Never a success.
  llvm::Error takeError();

private:
  void record(const mlir::Diagnostic &diagnostic, llvm::StringRef kind);

  std::string path;
  std::string lines;
  size_t count = 0;
  mlir::ScopedDiagnosticHandler handler;
};

} // namespace refops

#endif // REFOPS_LIB_ENTRIES_DIAGNOSTICS_H

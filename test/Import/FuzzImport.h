// What the importers' fuzz targets share.

#ifndef REFOPS_TEST_IMPORT_FUZZIMPORT_H
#define REFOPS_TEST_IMPORT_FUZZIMPORT_H

#include "RefOps/Import/Import.h"

#include "mlir/IR/MLIRContext.h"

/// Any bytes must give a module, or an error that names the file and is not the
/// importer's own mistake. The folder of `path` does not exist, so no external
/// data is read.
inline void fuzzImport(llvm::StringRef bytes, llvm::StringRef path) {
  // A context is slow to make, but keeps every constant that it has seen.
  static std::optional<mlir::MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % 256 == 0)
    context.emplace(mlir::MLIRContext::Threading::DISABLED);

  std::string message = llvm::toString(
      mlir::ref::importModel(bytes, path, &*context).takeError());
  if (message.empty())
    return;
  auto [name, reason] = llvm::StringRef(message).split(": ");
  if (!name.contains(path) ||
      reason.starts_with("the imported program is not valid"))
    llvm::report_fatal_error(message.c_str());
}

#endif // REFOPS_TEST_IMPORT_FUZZIMPORT_H

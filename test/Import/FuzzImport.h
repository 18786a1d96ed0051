// What the importers' fuzz targets share.

#ifndef REFOPS_TEST_IMPORT_FUZZIMPORT_H
#define REFOPS_TEST_IMPORT_FUZZIMPORT_H

#include "RefOps/Engine/Program.h"
#include "RefOps/Import/Import.h"

#include "mlir/IR/MLIRContext.h"
#include "mlir/Support/DebugStringHelper.h"

#include <set>

/// Whether no earlier module had these ops and types. Most mutations change
/// only a weight or a name, and compiling is far slower than importing.
inline bool isNewProgram(mlir::ModuleOp module) {
  static std::set<size_t> seen;
  llvm::hash_code hash(0);
  module.walk([&](mlir::Operation *op) {
    hash = llvm::hash_combine(hash, op->getName().getStringRef());
    for (mlir::Type type : op->getResultTypes())
      hash = llvm::hash_combine(hash, mlir::debugString(type));
  });
  return seen.insert(hash).second;
}

/// The compiler may refuse a program, for its size say, but not fail on it.
inline void fuzzCompile(mlir::ModuleOp module) {
  auto check = [](llvm::Error error) {
    std::string message = llvm::toString(std::move(error));
    for (llvm::StringRef sign : {"internal error", "' op ", "failed to "})
      if (llvm::StringRef(message).contains(sign))
        llvm::report_fatal_error(message.c_str());
  };
  llvm::Expected<refops::Program> program = refops::Program::fromModule(module);
  if (!program)
    return check(program.takeError());
  for (const std::string &entry : program->entries()) {
    refops::CompileOptions options;
    options.entry = entry;
    check(program->compile(options).takeError());
  }
}

/// Any bytes must give a module, or an error that names the file and is not the
/// importer's own mistake. The folder of `path` does not exist, so no external
/// data is read.
inline void fuzzImport(llvm::StringRef bytes, llvm::StringRef path) {
  // A context is slow to make, but keeps every constant that it has seen.
  static std::optional<mlir::MLIRContext> context;
  static unsigned runs = 0;
  if (runs++ % 256 == 0)
    context.emplace(mlir::MLIRContext::Threading::DISABLED);

  auto module = mlir::ref::importModel(bytes, path, &*context);
  if (module) {
    if (isNewProgram(**module))
      fuzzCompile(**module);
    return;
  }
  std::string message = llvm::toString(module.takeError());
  auto [name, reason] = llvm::StringRef(message).split(": ");
  if (!name.contains(path) ||
      reason.starts_with("the imported program is not valid"))
    llvm::report_fatal_error(message.c_str());
}

#endif // REFOPS_TEST_IMPORT_FUZZIMPORT_H

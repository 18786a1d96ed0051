// A program's code comes in units, which threads can work on side by side.

#ifndef REFOPS_LIB_BACKEND_CODEUNIT_H
#define REFOPS_LIB_BACKEND_CODEUNIT_H

#include "Target/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace refops {

/// Some functions in LLVM IR, with all that LLVM cannot share among threads.
struct CodeUnit {
  static llvm::Expected<std::unique_ptr<CodeUnit>>
  create(const mlir::ref::Target &target);

  /// What LLVM has complained of.
  std::string errors;
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> module;
};

using CodeUnits = llvm::ArrayRef<std::unique_ptr<CodeUnit>>;

/// Lets the first unit call the kernels of the others, and spares it the
/// arguments that they do not read.
void connectUnits(CodeUnits units);

/// An object file for each.
llvm::Expected<std::vector<std::string>> generateObjects(CodeUnits units);

/// One module, in which the kernels are internal.
llvm::Expected<std::unique_ptr<llvm::Module>>
joinUnits(CodeUnits units, llvm::LLVMContext &context);

} // namespace refops

#endif // REFOPS_LIB_BACKEND_CODEUNIT_H

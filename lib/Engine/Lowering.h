// From a program to LLVM IR: the part that the JIT and ref-compile share.

#ifndef REFOPS_LIB_ENGINE_LOWERING_H
#define REFOPS_LIB_ENGINE_LOWERING_H

#include "Engine/CompiledEntry.h"
#include "Engine/ProgramImpl.h"
#include "Engine/Weights.h"

#include "mlir/Pass/PassManager.h"

#include "llvm/IR/Module.h"

namespace refops {

/// The entry's symbol, whatever the program calls it.
constexpr llvm::StringLiteral kEntrySymbol = "refops_entry";
/// What follows it in the symbols of the functions that a caller sees.
constexpr llvm::StringLiteral kEntrySuffixes[] = {
    "", mlir::ref::kPlanSuffix, mlir::ref::kWorkspaceSizeSuffix};

struct Lowered {
  CompiledEntry entry;
  /// In the LLVM dialect, with only declarations of the weights and the
  /// kernels.
  OwnedModule module;
  std::unique_ptr<Weights> weights;
  /// In batches, which `translate` takes through the rest of the pipeline.
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> kernels;
  std::unique_ptr<mlir::PassManager> codeHalf;
};

/// The caller holds the program's lock for as long as it has the result.
llvm::Expected<Lowered> lower(Program::Impl &program,
                              const CompileOptions &options,
                              llvm::StringRef triple);

/// Gives LLVM IR. `optimize` is called on each part before they are linked.
llvm::Expected<std::unique_ptr<llvm::Module>>
translate(Program::Impl &program, Lowered &lowered, llvm::LLVMContext &context,
          llvm::function_ref<void(llvm::Module &)> optimize);

} // namespace refops

#endif // REFOPS_LIB_ENGINE_LOWERING_H

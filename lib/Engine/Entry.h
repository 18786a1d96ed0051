// Choosing the function to compile, and describing it.

#ifndef REFOPS_LIB_ENGINE_ENTRY_H
#define REFOPS_LIB_ENGINE_ENTRY_H

#include "Engine/ProgramImpl.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops {

std::vector<mlir::func::FuncOp> entriesOf(mlir::ModuleOp module);

/// An empty name means `main`, or else the only entry.
llvm::Expected<mlir::func::FuncOp> findEntry(const Program::Impl &program,
                                             llvm::StringRef name);

/// Fails for a type that no buffer can hold.
llvm::Expected<Signature> signatureOf(mlir::func::FuncOp entry);

/// A copy of the program with one entry, and what that calls.
struct Specialized {
  OwnedModule module;
  mlir::func::FuncOp entry;
};

/// The copy's arguments have the given shapes, if there are any.
llvm::Expected<Specialized> specialize(const Program::Impl &program,
                                       llvm::StringRef entry,
                                       llvm::ArrayRef<Shape> inputShapes);

} // namespace refops

#endif // REFOPS_LIB_ENGINE_ENTRY_H

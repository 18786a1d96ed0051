// Choosing the function to compile, and describing it.

#ifndef REFOPS_LIB_PROGRAM_SPECIALIZE_H
#define REFOPS_LIB_PROGRAM_SPECIALIZE_H

#include "Program/ProgramImpl.h"
#include "Program/Summary.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops {

std::vector<mlir::func::FuncOp> entriesOf(mlir::ModuleOp module);
/// With those of a model that are refused.
std::vector<mlir::func::FuncOp> entriesOf(const Program::Impl &program);

/// Fails for an entry of a model that is refused, unless fixed sizes may yet
/// change that.
llvm::Error checkImported(const Program::Impl &program,
                          mlir::func::FuncOp entry, bool mayGetSizes);

/// An empty name means `main`, or else the only entry.
llvm::Expected<mlir::func::FuncOp> findEntry(const Program::Impl &program,
                                             llvm::StringRef name);

/// Gives a copy to change, which takes the entry's place. Its callers keep the
/// function as it was.
mlir::func::FuncOp detachFromCallers(mlir::func::FuncOp entry);

/// Fixes the `?` sizes of the entry's arguments. The body keeps its types.
void setShapes(mlir::func::FuncOp entry, llvm::ArrayRef<Shape> shapes);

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

#endif // REFOPS_LIB_PROGRAM_SPECIALIZE_H

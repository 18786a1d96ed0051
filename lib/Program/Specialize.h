// Choosing the function to compile, and describing it.

#ifndef REFOPS_LIB_PROGRAM_SPECIALIZE_H
#define REFOPS_LIB_PROGRAM_SPECIALIZE_H

#include "Entries/Selection.h"
#include "Entries/Summary.h"
#include "Program/ProgramImpl.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace refops {

/// The entries, with those of a model that are refused.
std::vector<mlir::func::FuncOp> entriesOf(const Program::Impl &program);

/// Fails for an entry of a model that is refused, unless fixed sizes may yet
/// change that.
llvm::Error checkImported(const Program::Impl &program,
                          mlir::func::FuncOp entry, bool mayGetSizes);

/// An empty name means `main`, or else the only entry.
llvm::Expected<mlir::func::FuncOp> findEntry(const Program::Impl &program,
                                             llvm::StringRef name);

llvm::Expected<Summary> summaryOf(const Program &program,
                                  llvm::StringRef entry);

/// An entry that lacks one of the results, or cannot take the sizes, is
/// refused. It keeps its name, so that no other is taken for it.
void select(Program::Impl &program, llvm::ArrayRef<std::string> results,
            const std::map<std::string, int64_t> &sizes);

/// A copy of the program with one entry, and what that calls.
struct Specialized {
  OwnedModule module;
  mlir::func::FuncOp entry;
};

/// The copy's arguments have the given shapes, if there are any. Without
/// `mayAssume`, a model is imported again, for any call.
llvm::Expected<Specialized> specialize(const Program::Impl &program,
                                       llvm::StringRef entry,
                                       llvm::ArrayRef<Shape> inputShapes,
                                       bool mayAssume = true);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_SPECIALIZE_H

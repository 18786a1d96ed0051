// Narrows the entries of an MLIR program by name, as importing does for a
// model.

#ifndef REFOPS_LIB_PROGRAM_SELECTION_H
#define REFOPS_LIB_PROGRAM_SELECTION_H

#include "Program/ProgramImpl.h"

#include <map>

namespace refops {

/// An entry that lacks one of the results, or cannot take the sizes, is
/// refused. It keeps its name, so that no other is taken for it.
void select(Program::Impl &program, llvm::ArrayRef<std::string> results,
            const std::map<std::string, int64_t> &sizes);

} // namespace refops

#endif // REFOPS_LIB_PROGRAM_SELECTION_H

// A choice between two graphs.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H
#define REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// Builds the branch for a true or a false condition. It refuses through `log`,
/// and gives null for a result that is not wanted.
using BranchFn = function_ref<Values(bool holds)>;

/// Builds only the branch that is taken, if that is known. A model may be meant
/// for other sizes in one branch, so one that is refused fails just the calls
/// that take it. What a branch reads from outside must be there already.
Values branch(GraphBuilder &b, LayerLog &log, Value condition, BranchFn build);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_BRANCH_H

// Einstein's summation, as products.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_EINSUM_H
#define REFOPS_LIB_IMPORT_BUILDERS_EINSUM_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

Value einsum(GraphBuilder &b, StringRef equation, ArrayRef<Value> operands);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_EINSUM_H

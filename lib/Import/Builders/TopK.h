// The greatest or least elements along an axis.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_TOPK_H
#define REFOPS_LIB_IMPORT_BUILDERS_TOPK_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// Their values and their i64 positions, the best first. Equal elements keep
/// their order, and NaN is above every number.
Values topK(GraphBuilder &b, Value x, Size k, int64_t axis, bool largest);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_TOPK_H

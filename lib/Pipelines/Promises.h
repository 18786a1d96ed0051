// What each stage promises to those after it, checked in tests.

#ifndef REFOPS_LIB_PIPELINES_PROMISES_H
#define REFOPS_LIB_PIPELINES_PROMISES_H

#include "mlir/Pass/Pass.h"

namespace mlir::ref {

/// Checks the promise of the stage that has just ended.
std::unique_ptr<Pass> createCheckPromisePass(StringRef stage = "");

} // namespace mlir::ref

#endif // REFOPS_LIB_PIPELINES_PROMISES_H

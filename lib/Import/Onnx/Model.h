// Reads an ONNX model.

#ifndef REFOPS_LIB_IMPORT_ONNX_MODEL_H
#define REFOPS_LIB_IMPORT_ONNX_MODEL_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ref::importer {

/// Adds `main` to the module. External data is looked for beside `path`.
void importOnnx(StringRef bytes, StringRef path, ModuleOp module);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_MODEL_H

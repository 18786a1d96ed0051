// Reads a TFLite or Circle model.

#ifndef REFOPS_LIB_IMPORT_TFLITE_MODEL_H
#define REFOPS_LIB_IMPORT_TFLITE_MODEL_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::ref::importer {

/// Adds `main` to the module, and a function for each signature.
void importTFLite(StringRef bytes, ModuleOp module);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_TFLITE_MODEL_H

// Turns .tflite, .circle and .onnx files into programs. docs/importing.md lists
// the ops that are read.

#ifndef REFOPS_IMPORT_IMPORT_H
#define REFOPS_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace mlir::ref {

/// Whether a file's first bytes, or else its extension, are those of a model
/// rather than of MLIR. It may still be damaged.
bool isModelFile(StringRef bytes, StringRef path);

/// Returns a verified module with a public function for each entry: `main`, and
/// one named after each signature of a TFLite or Circle file. An entry that
/// cannot be imported is left out, and is an error if no other is left. The
/// module keeps no pointer into `bytes`, and the dialects that it needs are
/// loaded.
///
/// Every error names `path`, whose folder is also where ONNX external data is
/// looked for. A build with REFOPS_IMPORTERS off refuses every model.
llvm::Expected<OwningOpRef<ModuleOp>>
importModel(StringRef bytes, StringRef path, MLIRContext *context);

} // namespace mlir::ref

#endif // REFOPS_IMPORT_IMPORT_H

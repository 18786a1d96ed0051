// Which kind of model a file holds.

#ifndef REFOPS_LIB_IMPORT_FORMAT_H
#define REFOPS_LIB_IMPORT_FORMAT_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace mlir::ref::importer {

/// Circle counts as TFLite: one reader serves both.
enum class Format : uint8_t { None, TFLite, Onnx, Gguf, Other };

bool isCircle(llvm::StringRef bytes);
bool hasTFLiteIdentifier(llvm::StringRef bytes);

/// What a file of a format that RefOps does not read is, and what to give it
/// instead. Empty if the bytes tell no such format.
llvm::StringRef describeOtherFormat(llvm::StringRef bytes);

Format formatOf(llvm::StringRef bytes, llvm::StringRef path);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_FORMAT_H

#include "Import/Format.h"

#include "RefOps/Import/Import.h"

using namespace mlir;
using namespace mlir::ref;

bool importer::hasTFLiteIdentifier(StringRef bytes) {
  StringRef identifier = bytes.substr(4, 4);
  return identifier == "TFL3" || identifier == "CIR0";
}

importer::Format importer::formatOf(StringRef bytes, StringRef path) {
  if (hasTFLiteIdentifier(bytes))
    return Format::TFLite;
  // ONNX has no identifier, but writers put ir_version first, and no MLIR file
  // starts with that field's tag.
  if (bytes.starts_with("\x08") || path.ends_with_insensitive(".onnx"))
    return Format::Onnx;
  if (path.ends_with_insensitive(".tflite") ||
      path.ends_with_insensitive(".circle"))
    return Format::TFLite;
  return Format::None;
}

bool ref::isModelFile(StringRef bytes, StringRef path) {
  return importer::formatOf(bytes, path) != importer::Format::None;
}

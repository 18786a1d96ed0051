#include "Import/Format.h"

#include "RefOps/Import/Import.h"

using namespace mlir;
using namespace mlir::ref;

bool importer::isCircle(StringRef bytes) {
  return bytes.substr(4, 4) == "CIR0";
}

bool importer::hasTFLiteIdentifier(StringRef bytes) {
  return bytes.substr(4, 4) == "TFL3" || isCircle(bytes);
}

StringRef importer::describeOtherFormat(StringRef bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    return "this is a Git LFS pointer, not the model; run `git lfs pull`";
  if (bytes.substr(4, 4) == "ORTM")
    return "this is ONNX Runtime's own .ort format; give the .onnx file that "
           "it "
           "was converted from";
  if (bytes.starts_with("PK\x03\x04"))
    return "this is a zip archive, as PyTorch and Keras save; export the model "
           "to .onnx or .tflite";
  if (bytes.starts_with("\x89HDF"))
    return "this is an HDF5 file, as Keras saves; convert the model to .tflite "
           "or .onnx";
  // The header of a safetensors file is its length in 64 bits, then JSON.
  if (bytes.substr(4, 6) == StringRef("\0\0\0\0{\"", 6))
    return "this safetensors file holds weights, but no graph; export the "
           "model to .onnx or .gguf";
  return "";
}

importer::Format importer::formatOf(StringRef bytes, StringRef path) {
  if (hasTFLiteIdentifier(bytes))
    return Format::TFLite;
  if (bytes.starts_with("GGUF"))
    return Format::Gguf;
  if (!describeOtherFormat(bytes).empty())
    return Format::Other;
  // ONNX has no identifier, but writers put ir_version first, and no MLIR file
  // starts with that field's tag.
  if (bytes.starts_with("\x08") || path.ends_with_insensitive(".onnx"))
    return Format::Onnx;
  if (path.ends_with_insensitive(".tflite") ||
      path.ends_with_insensitive(".circle"))
    return Format::TFLite;
  return path.ends_with_insensitive(".gguf") ? Format::Gguf : Format::None;
}

bool ref::isModelFile(StringRef bytes, StringRef path) {
  return importer::formatOf(bytes, path) != importer::Format::None;
}

// Reads an ONNX model.

#ifndef REFOPS_LIB_IMPORT_ONNX_MODEL_H
#define REFOPS_LIB_IMPORT_ONNX_MODEL_H

#include "Import/Model.h"
#include "Tensor/InputFiles.h"

namespace mlir::ref::importer {

/// External data is looked for beside the file.
std::shared_ptr<Model> openOnnx(const File &file, refops::InputFiles &files);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_MODEL_H

// Reads a language model in llama.cpp's format.

#ifndef REFOPS_LIB_IMPORT_GGUF_MODEL_H
#define REFOPS_LIB_IMPORT_GGUF_MODEL_H

#include "Import/Model.h"
#include "Tensor/InputFiles.h"

namespace mlir::ref::importer {

std::shared_ptr<Model> openGguf(const File &file, refops::InputFiles &files);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_GGUF_MODEL_H

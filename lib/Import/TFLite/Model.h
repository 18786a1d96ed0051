// Reads a TFLite or Circle model.

#ifndef REFOPS_LIB_IMPORT_TFLITE_MODEL_H
#define REFOPS_LIB_IMPORT_TFLITE_MODEL_H

#include "Import/Model.h"

namespace mlir::ref::importer {

/// Its entries are `main`, and one for each signature.
std::shared_ptr<Model> openTFLite(const File &file);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_TFLITE_MODEL_H

// A GGUF file has no graph. This builds its decoder's.

#ifndef REFOPS_LIB_IMPORT_GGUF_DECODER_H
#define REFOPS_LIB_IMPORT_GGUF_DECODER_H

#include "Import/Gguf/Design.h"

namespace mlir::ref::importer::gguf {

/// "past_key_values.3.key", for that prefix and layer.
std::string nameOfState(StringRef prefix, int64_t layer, bool isKey);

/// The inputs are the tokens, and then each layer's past keys and values. The
/// tensors that can be asked for go into the builder's `layerResults`.
void buildDecoder(GraphBuilder &b, const Archive &archive, const Design &design,
                  ArrayRef<Value> inputs);

} // namespace mlir::ref::importer::gguf

#endif // REFOPS_LIB_IMPORT_GGUF_DECODER_H

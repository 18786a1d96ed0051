// Activations that an op names in its attributes.

#ifndef REFOPS_LIB_IMPORT_ONNX_ACTIVATIONS_H
#define REFOPS_LIB_IMPORT_ONNX_ACTIVATIONS_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

using ActivationFn = std::function<Value(Value)>;

/// Takes the parameters that the function has from the front of the lists, or
/// its defaults once they run out.
ActivationFn takeActivation(GraphBuilder &b, StringRef name,
                            ArrayRef<float> &alphas, ArrayRef<float> &betas);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_ACTIVATIONS_H

// ONNX's element types, and the data of its constants.

#ifndef REFOPS_LIB_IMPORT_ONNX_TENSORS_H
#define REFOPS_LIB_IMPORT_ONNX_TENSORS_H

#include "Import/Builders/GraphBuilder.h"

namespace onnx {
class TensorProto;
class TypeProto;
} // namespace onnx

namespace mlir::ref::importer {

/// For a TensorProto.DataType.
Type onnxElementType(Builder &b, int64_t code);

RankedTensorType onnxTensorType(Builder &b, const onnx::TypeProto &type);

/// External data must lie in `folder` or below.
TypedAttr onnxData(Builder &b, const onnx::TensorProto &tensor,
                   StringRef folder);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_TENSORS_H

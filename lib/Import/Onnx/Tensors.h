// ONNX's element types, and the data of its constants.

#ifndef REFOPS_LIB_IMPORT_ONNX_TENSORS_H
#define REFOPS_LIB_IMPORT_ONNX_TENSORS_H

#include "Import/Builders/Known.h"
#include "Import/Model.h"
#include "Import/Onnx/Messages.h"

namespace mlir::ref::importer {

/// For a TensorProto.DataType.
Type onnxElementType(Builder &b, int64_t code);

RankedTensorType onnxTensorType(Builder &b, const onnx::ValueInfo &info);

/// Reads constants from the model's file, and external data once, on first use.
class OnnxConstants {
public:
  explicit OnnxConstants(File file) : file(std::move(file)) {}

  Value read(GraphBuilder &b, const onnx::Tensor &tensor);

  StringRef fileBytes() const { return file.bytes(); }

  /// Adds the very bytes that `read` gives, if they lie in another file.
  void addExternalData(Builder &b, refops::Digest &digest,
                       const onnx::Tensor &tensor);

private:
  const FileBytes &bytesOf(Builder &b, const onnx::Tensor &tensor);

  File file;
  DenseMap<const onnx::Tensor *, FileBytes> loaded;
};

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_TENSORS_H

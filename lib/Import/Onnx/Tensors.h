// ONNX's element types, and the data of its constants.

#ifndef REFOPS_LIB_IMPORT_ONNX_TENSORS_H
#define REFOPS_LIB_IMPORT_ONNX_TENSORS_H

#include "Import/Builders/Known.h"
#include "Import/Model.h"
#include "Import/Onnx/Messages.h"
#include "Tensor/InputFiles.h"

#include <map>

namespace mlir::ref::importer {

/// For a TensorProto.DataType.
Type onnxElementType(Builder &b, int64_t code);

RankedTensorType onnxTensorType(Builder &b, const onnx::ValueInfo &info);

/// Reads constants from the model's file and its data files.
class OnnxConstants {
public:
  explicit OnnxConstants(File file) : file(std::move(file)) {}

  Value read(GraphBuilder &b, const onnx::Tensor &tensor);

  StringRef fileBytes() const { return file.bytes(); }

  /// Comes before `read`, so that all files are of one time. One that cannot be
  /// opened is refused only if a layer needs it.
  void openData(refops::InputFiles &files, const onnx::Tensor &tensor);

  void addContent(refops::Digest &digest) const;

private:
  struct DataFile {
    refops::SharedFile bytes;
    std::string refusal = "its data file was not opened";
  };

  FileBytes externalData(const onnx::Tensor &tensor, RankedTensorType type);
  FileBytes load(const onnx::Tensor &tensor, RankedTensorType type);
  const FileBytes &bytesOf(Builder &b, const onnx::Tensor &tensor);

  File file;
  std::map<StringRef, DataFile> dataFiles;
  DenseMap<const onnx::Tensor *, FileBytes> loaded;
};

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_TENSORS_H

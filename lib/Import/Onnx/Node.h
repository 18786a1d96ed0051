// One node of an ONNX graph, as the import of its op sees it.

#ifndef REFOPS_LIB_IMPORT_ONNX_NODE_H
#define REFOPS_LIB_IMPORT_ONNX_NODE_H

#include "Import/Builders/GraphBuilder.h"

namespace onnx {
class NodeProto;
} // namespace onnx

namespace mlir::ref::importer {

struct Node {
  GraphBuilder &b;
  const onnx::NodeProto &proto;
  int64_t opset;
  /// The model's.
  StringRef folder;
  /// Null where one is left out.
  Values operands;

  Value input(size_t index) const;
  Value optionalInput(size_t index) const;
  /// One at least, and none left out.
  Values inputs() const;
  int64_t outputCount() const;

  // Attributes. One without a default is required.

  bool has(StringRef name) const;
  int64_t integer(StringRef name) const;
  int64_t integer(StringRef name, int64_t otherwise) const;
  bool flag(StringRef name, bool otherwise = false) const;
  double real(StringRef name, double otherwise) const;
  StringRef text(StringRef name, StringRef otherwise) const;
  Integers integers(StringRef name) const;
  /// A tensor, a number or a list of numbers, as a constant.
  Value tensor(StringRef name) const;

  /// An operand that is an attribute in early opsets and an input in later
  /// ones. Null if it is neither.
  Value attributeOrInput(StringRef name, size_t index) const;
  /// The same, for constant integers. Empty if it is neither.
  Integers integers(StringRef name, size_t index) const;
};

struct OnnxOp {
  llvm::StringLiteral name;
  Values (*import)(const Node &);
};

ArrayRef<OnnxOp> onnxMathOps();
ArrayRef<OnnxOp> onnxQuantizedOps();
ArrayRef<OnnxOp> onnxShapeOps();

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_ONNX_NODE_H

#include "Import/Onnx/Tensors.h"

#include "Import/Builders/Known.h"
#include "Tensor/Limits.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <onnx/onnx_pb.h>

namespace mlir::ref::importer {

using onnx::TensorProto;

Type onnxElementType(Builder &b, int64_t code) {
  switch (code) {
  case TensorProto::FLOAT:
    return b.getF32Type();
  case TensorProto::DOUBLE:
    return b.getF64Type();
  case TensorProto::FLOAT16:
    return b.getF16Type();
  case TensorProto::BFLOAT16:
    return b.getBF16Type();
  case TensorProto::BOOL:
    return b.getI1Type();
  case TensorProto::INT8:
    return b.getI8Type();
  case TensorProto::INT16:
    return b.getI16Type();
  case TensorProto::INT32:
    return b.getI32Type();
  case TensorProto::INT64:
    return b.getI64Type();
  case TensorProto::UINT8:
    return b.getIntegerType(8, /*isSigned=*/false);
  case TensorProto::UINT16:
    return b.getIntegerType(16, /*isSigned=*/false);
  case TensorProto::UINT32:
    return b.getIntegerType(32, /*isSigned=*/false);
  case TensorProto::UINT64:
    return b.getIntegerType(64, /*isSigned=*/false);
  case TensorProto::STRING:
    refuse("strings are not supported");
  case TensorProto::COMPLEX64:
  case TensorProto::COMPLEX128:
    refuse("complex numbers are not supported");
  default:
    // These are newer than the library's enumeration.
    require(code < 17 || code > 20, "8-bit floats are not supported");
    require(code < 21 || code > 23, "4-bit values are not supported");
    refuse("element type {0} is not supported", code);
  }
}

RankedTensorType onnxTensorType(Builder &b, const onnx::TypeProto &type) {
  require(type.has_tensor_type(), "it is not a dense tensor");
  require(type.tensor_type().has_shape(), "its rank is not given");
  Integers shape;
  // Some exporters write -1 for a size that they do not know.
  for (const auto &size : type.tensor_type().shape().dim())
    shape.push_back(size.has_dim_value() && size.dim_value() >= 0
                        ? size.dim_value()
                        : ShapedType::kDynamic);
  return tensorType(shape, onnxElementType(b, type.tensor_type().elem_type()));
}

/// Links are resolved first, so that none leads out of the folder.
static std::string externalPath(StringRef folder, StringRef location) {
  namespace path = llvm::sys::path;
  SmallString<256> root, file(location), real;
  path::remove_dots(file, /*remove_dot_dot=*/true);
  const char *outside = "its data file {0} is outside the model's folder";
  require(!file.empty() && !location.contains('\0'),
          "the name of its data file is damaged");
  require(path::is_relative(file) && *path::begin(file) != "..", outside,
          quoted(location));
  std::error_code error = llvm::sys::fs::real_path(folder, root);
  if (!error)
    error = llvm::sys::fs::real_path(root + "/" + file, real);
  require(!error, "cannot read its data file {0}: {1}", quoted(location),
          error.message());
  require(real.starts_with((root.str().rtrim('/') + "/").str()), outside,
          quoted(location));
  return real.str().str();
}

static TypedAttr externalData(const TensorProto &tensor, RankedTensorType type,
                              uint64_t length, StringRef folder) {
  StringRef location;
  uint64_t offset = 0, declared = length;
  for (const auto &entry : tensor.external_data()) {
    StringRef key = entry.key(), value = entry.value();
    if (key == "location")
      location = value;
    else if (key == "offset" || key == "length")
      require(!value.getAsInteger(10, key == "offset" ? offset : declared),
              "the {0} of its data is {1}, not a number", key, quoted(value));
  }
  require(declared == length, "it has {0} bytes in {1}, but {2} needs {3}",
          declared, quoted(location), describe(type), length);

  std::string path = externalPath(folder, location);
  llvm::sys::fs::file_status status;
  require(!llvm::sys::fs::status(path, status) &&
              llvm::sys::fs::is_regular_file(status),
          "its data file {0} is not a regular file", quoted(location));
  require(offset <= status.getSize() && length <= status.getSize() - offset,
          "its data file {0} has {1} bytes, too few for {2} from byte {3} on",
          quoted(location), status.getSize(), length, offset);
  require(refops::checkMemory(length));
  auto file = llvm::MemoryBuffer::getFileSlice(path, length, offset);
  require(!file.getError(), "cannot read its data file {0}: {1}",
          quoted(location), file.getError().message());
  return constantData(type, {(*file)->getBufferStart(), length});
}

/// The low `width` bytes of each number.
template <typename Numbers>
static SmallVector<char> lowBytes(const Numbers &numbers, size_t width) {
  SmallVector<char> bytes;
  for (const auto &number : numbers) {
    const char *first = reinterpret_cast<const char *>(&number);
    bytes.append(first, first + width);
  }
  return bytes;
}

/// Narrow types, 16-bit floats among them, keep their bits in wider fields.
static SmallVector<char> typedData(const TensorProto &tensor, size_t width) {
  switch (tensor.data_type()) {
  case TensorProto::FLOAT:
    return lowBytes(tensor.float_data(), width);
  case TensorProto::DOUBLE:
    return lowBytes(tensor.double_data(), width);
  case TensorProto::INT64:
    return lowBytes(tensor.int64_data(), width);
  case TensorProto::UINT32:
  case TensorProto::UINT64:
    return lowBytes(tensor.uint64_data(), width);
  default:
    return lowBytes(tensor.int32_data(), width);
  }
}

TypedAttr onnxData(Builder &b, const TensorProto &tensor, StringRef folder) {
  Integers shape(tensor.dims().begin(), tensor.dims().end());
  require(!llvm::is_contained(shape, ShapedType::kDynamic),
          "a size is negative");
  RankedTensorType type =
      tensorType(shape, onnxElementType(b, tensor.data_type()));
  size_t width = llvm::divideCeil(type.getElementTypeBitWidth(), 8);
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return externalData(tensor, type, type.getNumElements() * width, folder);
  const std::string &raw = tensor.raw_data();
  if (!raw.empty())
    return constantData(type, {raw.data(), raw.size()});
  return constantData(type, typedData(tensor, width));
}

} // namespace mlir::ref::importer

// Memory and tensors that the host owns.

#ifndef REFOPS_TENSOR_TENSOR_H
#define REFOPS_TENSOR_TENSOR_H

#include "RefOps/Tensor/TensorInfo.h"

#include "llvm/Support/Error.h"

#include <memory>

namespace refops {

/// Zeroed bytes at a multiple of 64, on huge pages from 1 MiB on. Generated
/// code takes any memory, but is fastest on this.
class Buffer {
public:
  Buffer() = default;

  /// Fails if the process cannot have that much more memory.
  static llvm::Expected<Buffer> allocate(size_t size);

  char *data() { return bytes.get(); }
  const char *data() const { return bytes.get(); }
  size_t size() const { return bytes.get_deleter().size; }

private:
  struct Release {
    size_t size;
    void operator()(char *bytes) const;
  };
  std::unique_ptr<char, Release> bytes;
};

/// A dense row-major array. Moves, and copies only through `clone`.
class Tensor {
public:
  /// A tensor of zeros. Fails past the limits on rank, bytes and memory.
  static llvm::Expected<Tensor> create(ElementType type,
                                       llvm::ArrayRef<int64_t> shape);
  llvm::Expected<Tensor> clone() const;

  ElementType type() const { return elementType; }
  const Shape &shape() const { return sizes; }
  size_t elementCount() const { return byteSize() / byteWidth(elementType); }
  size_t byteSize() const { return buffer.size(); }

  template <typename T = void>
  T *data() {
    return reinterpret_cast<T *>(buffer.data());
  }
  template <typename T = void>
  const T *data() const {
    return reinterpret_cast<const T *>(buffer.data());
  }

  /// The element at a row-major position, of whatever type.
  double get(size_t position) const;

  /// Rounds to the nearest value of the type, ties to even. Integers saturate,
  /// and take NaN as 0.
  void set(size_t position, double value);

private:
  Tensor() = default;

  ElementType elementType = ElementType::F32;
  Shape sizes;
  Buffer buffer;
};

} // namespace refops

#endif // REFOPS_TENSOR_TENSOR_H

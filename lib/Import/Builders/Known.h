// Tensors whose elements are known while importing: constants, and small ones
// made of sizes or positions. The latter are tensor.from_elements ops. Layers
// compute on their scalars, which fold to constants as soon as the inputs'
// sizes are fixed.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H
#define REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// The largest tensor that is computed on as scalars.
constexpr int64_t kMaxKnownElements = 64;

/// Bytes of a model file, which a constant may point into.
struct FileBytes {
  ArrayRef<char> bytes;
  std::shared_ptr<const void> owner;
  /// Different for each constant of a model.
  uint64_t number = 0;
};

/// The storage values of a constant, from little-endian bytes; one byte for a
/// boolean. Refuses bytes of the wrong length.
TypedAttr constantData(RankedTensorType type, ArrayRef<char> bytes);
/// The same, without a copy.
TypedAttr constantData(RankedTensorType type, const FileBytes &file);

Value constant(GraphBuilder &b, TypedAttr data, Type element);
Value constant(GraphBuilder &b, RankedTensorType type, ArrayRef<char> bytes);

/// A constant of rank 1, of floats or signed integers.
template <typename Number>
Value vectorOf(GraphBuilder &b, ArrayRef<Number> numbers) {
  Type element = std::is_same_v<Number, float> ? Type(b.getF32Type())
                 : std::is_same_v<Number, double>
                     ? Type(b.getF64Type())
                     : b.getIntegerType(8 * sizeof(Number));
  return constant(b, tensorType(static_cast<int64_t>(numbers.size()), element),
                  {reinterpret_cast<const char *>(numbers.data()),
                   numbers.size() * sizeof(Number)});
}

/// A tensor of rank 0, of a float or plain integer type.
Value scalar(GraphBuilder &b, Type element, double value);

/// The storage values of a constant, or null.
TypedAttr dataOf(Value tensor);

/// The elements of a constant. `role` names the tensor in a refusal.
Integers integersOf(Value tensor, StringRef role);
int64_t integerOf(Value tensor, StringRef role);
SmallVector<double> realsOf(Value tensor, StringRef role);

/// The value of a float constant that has one element.
std::optional<double> singleReal(Value tensor);

/// Static, with kMaxKnownElements at most.
bool isShort(RankedTensorType type);

/// Whether it is short, and elementsOf can take it apart. A few run-time
/// integers count too, since they may be positions.
bool isKnown(Value tensor);
Values elementsOf(GraphBuilder &b, Value known);
Value fromElements(GraphBuilder &b, ArrayRef<Size> shape, Type element,
                   ValueRange scalars);

/// The one element of a tensor, as storage.
Value onlyElementOf(GraphBuilder &b, Value tensor);

/// The row-major positions that a view of `shape` reads.
Integers positionsOf(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                     int64_t offset = 0);

/// The storage of a view of a known tensor, or of a constant of any size. Null
/// for any other tensor.
Value foldView(GraphBuilder &b, Value x, ArrayRef<int64_t> shape,
               ArrayRef<int64_t> strides, int64_t offset = 0);

/// Builds scalar ops, and folds them.
Value foldScalars(GraphBuilder &b, function_ref<Value()> build);

/// The elements of an integer tensor that is constant or made of sizes.
Shape sizesOf(GraphBuilder &b, Value tensor, StringRef role);
Value vectorOfSizes(GraphBuilder &b, ArrayRef<Size> sizes, Type element);

/// An i64 of rank 0.
Value scalarOfSize(GraphBuilder &b, Size size);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H

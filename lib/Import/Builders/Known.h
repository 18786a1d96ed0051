// Tensors whose elements are known while importing: constants, and short
// vectors made of sizes. The latter are tensor.from_elements ops. Layers
// compute on their scalars, which fold to constants as soon as the inputs'
// sizes are fixed.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H
#define REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// The longest vector that is computed on as scalars.
constexpr int64_t kMaxKnownElements = 64;

/// The storage values of a constant, from little-endian bytes; one byte for a
/// boolean. Refuses bytes of the wrong length.
TypedAttr constantData(RankedTensorType type, ArrayRef<char> bytes);

Value constant(GraphBuilder &b, TypedAttr data, Type element);
Value constant(GraphBuilder &b, RankedTensorType type, ArrayRef<char> bytes);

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

/// A scalar, or a vector of kMaxKnownElements at most.
bool isShort(RankedTensorType type);

/// Whether it is short, and elementsOf can take it apart.
bool isKnown(Value tensor);
Values elementsOf(GraphBuilder &b, Value known);
Value fromElements(GraphBuilder &b, ArrayRef<Size> shape, Type element,
                   ValueRange scalars);

/// Builds scalar ops, and folds them.
Value foldScalars(GraphBuilder &b, function_ref<Value()> build);

/// The elements of an integer tensor that is constant or made of sizes.
Shape sizesOf(GraphBuilder &b, Value tensor, StringRef role);
Value vectorOfSizes(GraphBuilder &b, ArrayRef<Size> sizes, Type element);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_KNOWN_H

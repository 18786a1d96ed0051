// Layers that rearrange all the elements of their inputs.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_SHAPES_H
#define REFOPS_LIB_IMPORT_BUILDERS_SHAPES_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// Gives `moved`, which was made from the storage of `source`, its type back.
Value withTypeOf(GraphBuilder &b, Value moved, Value source);

void requireSameElements(ArrayRef<Value> tensors);

/// Copies nothing.
Value reshape(GraphBuilder &b, Value x, ArrayRef<Size> shape);

/// To a shape from the model, in which one size may be -1 for what is left.
Value reshapeInferring(GraphBuilder &b, Value x, Shape shape);

/// A matrix whose rows are the axes before `axis`.
Value flatten(GraphBuilder &b, Value x, int64_t axis);

/// Without axes, drops every static size of 1.
Value squeeze(GraphBuilder &b, Value x, ArrayRef<int64_t> axes);

/// The axes are positions in the result.
Value unsqueeze(GraphBuilder &b, Value x, ArrayRef<int64_t> axes);

/// Appends axes of size 1 up to `rank`, to broadcast along an earlier axis.
Value padRank(GraphBuilder &b, Value x, int64_t rank);

Value transpose(GraphBuilder &b, Value x, ArrayRef<int64_t> permutation);
Value moveAxis(GraphBuilder &b, Value x, int64_t from, int64_t to);
Value concat(GraphBuilder &b, ArrayRef<Value> inputs, int64_t axis);

/// The transpose of a constant or a known tensor; null for any other.
Value foldTranspose(GraphBuilder &b, Value x, ArrayRef<int64_t> order);

/// The constant that `x` is dequantized or widened from, or null.
Value compressedSource(Value x);

/// The one element of an integer tensor of any rank, as a size.
Size onlySizeOf(GraphBuilder &b, Value tensor, StringRef role);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_SHAPES_H

// Layers that lengthen axes.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_PADDING_H
#define REFOPS_LIB_IMPORT_BUILDERS_PADDING_H

#include "Import/Builders/GraphBuilder.h"

namespace mlir::ref::importer {

/// What lies before `abc`.
enum class Padding : uint8_t {
  Constant,
  Edge,      ///< aaa
  Reflect,   ///< bcb
  Symmetric, ///< cba
  Wrap,      ///< abc
};

/// A negative amount cuts. `fill` has one element, or is null for 0.
Value pad(GraphBuilder &b, Value x, ArrayRef<Size> before, ArrayRef<Size> after,
          Padding mode = Padding::Constant, Value fill = {});
Value padAlong(GraphBuilder &b, Value x, int64_t axis, Size before, Size after,
               Value fill = {});

Value tile(GraphBuilder &b, Value x, ArrayRef<Size> repeats);

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_PADDING_H

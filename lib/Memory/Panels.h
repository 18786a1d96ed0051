// Writes a constant matrix as IR/PanelLayout.h lays it out.

#ifndef REFOPS_LIB_MEMORY_PANELS_H
#define REFOPS_LIB_MEMORY_PANELS_H

#include "IR/MixedWeights.h"
#include "IR/PanelLayout.h"
#include "Support/Constants.h"

namespace mlir::ref {

/// How much of a mapped file may be in memory beside its packed copy.
constexpr int64_t kMostResidentBytes = 8 << 20;

/// Within a constant, in elements.
struct Matrix {
  ConstantBytes bytes;
  int64_t origin = 0, n = 0, k = 0, columnStride = 0, depthStride = 0;

  int64_t indexOf(int64_t column, int64_t depth) const {
    return origin + column * columnStride + depth * depthStride;
  }
  const char *at(int64_t column, int64_t depth) const {
    return bytes.element(indexOf(column, depth));
  }
};

/// Into zeroed memory.
void writePanels(const PanelLayout<int64_t> &layout, const Matrix &from,
                 char *packed);

/// All the matrices, each `k` by `n`: of f32, or of i16 from bytes.
void writePanels(const MixedWeights &weights,
                 const PanelLayout<int64_t> &layout, int64_t n, int64_t k,
                 char *packed);

} // namespace mlir::ref

#endif // REFOPS_LIB_MEMORY_PANELS_H

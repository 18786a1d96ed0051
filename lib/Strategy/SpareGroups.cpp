#include "Strategy/SpareGroups.h"

#include "IR/PanelLayout.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ref;

constexpr int64_t kSteps = 4;

bool ref::canHaveSpares(const Product &product) {
  int64_t k = staticSizeOf(product.op, product.k);
  auto type = cast<ShapedType>(product.rhs.operand->get().getType());
  return product.sum.getType().isInteger(32) &&
         ConstantBytes::of(product.rhs.operand->get()) &&
         type.hasStaticShape() && type.getNumElements() > 0 && k >= kSteps &&
         k <= INT32_MAX;
}

SpareGroups ref::countSpareGroups(const Product &product, int64_t columns) {
  Value rhs = product.rhs.operand->get();
  ConstantBytes weights = *ConstantBytes::of(rhs);
  unsigned nAxis = product.rhs.axisOf(product.n),
           kAxis = product.rhs.axisOf(product.k);
  int64_t n = cast<ShapedType>(rhs.getType()).getDimSize(nAxis);
  int64_t k = cast<ShapedType>(rhs.getType()).getDimSize(kAxis);
  SmallVector<int64_t> matrices(cast<ShapedType>(rhs.getType()).getShape());
  SmallVector<int64_t> strides = computeStrides(matrices);
  matrices[nAxis] = matrices[kAxis] = 1;
  int64_t columnStride = strides[nAxis], depthStride = strides[kAxis];
  // Unsigned weights will be shifted down by 128.
  char flip = product.rhs.isSigned ? '\0' : '\x80';
  auto at = [&](int64_t index) {
    return static_cast<int8_t>(*weights.element(index) ^ flip);
  };
  auto needsSpare = [&](int64_t origin, int64_t panel, int64_t group) {
    int64_t end = std::min(k, (group + 1) * kSteps);
    for (int64_t depth = group * kSteps; depth + 1 < end; depth += 2)
      for (int64_t column :
           llvm::seq(panel * columns, std::min(n, (panel + 1) * columns)))
        if (int64_t first =
                origin + column * columnStride + depth * depthStride;
            canSaturate(at(first), at(first + depthStride)))
          return true;
    return false;
  };

  int64_t panels = llvm::divideCeilSigned(n, columns),
          groups = llvm::divideCeilSigned(k, kSteps);
  SmallVector<int64_t> counts(llvm::product_of(matrices) * panels);
  for (int64_t matrix : llvm::seq(llvm::product_of(matrices))) {
    int64_t origin =
        linearize(mlir::delinearize(matrix, computeStrides(matrices)), strides);
    for (int64_t turn : llvm::seq(panels * groups)) {
      // In the order of memory.
      auto [panel, group] = nAxis < kAxis
                                ? std::pair(turn / groups, turn % groups)
                                : std::pair(turn % panels, turn / panels);
      counts[matrix * panels + panel] +=
          needsSpare(origin, panel, group) ? 1 : 0;
    }
  }
  return {*llvm::max_element(counts),
          static_cast<double>(llvm::sum_of(counts)) /
              static_cast<double>(counts.size() * groups)};
}

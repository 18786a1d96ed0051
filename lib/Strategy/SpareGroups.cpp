#include "Strategy/SpareGroups.h"

#include "IR/PanelLayout.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::ref;

constexpr int64_t kSteps = 4, kMostLanes = 16;

bool ref::canHaveSpares(const Product &product) {
  int64_t k = staticSizeOf(product.op, product.k);
  auto type = cast<ShapedType>(product.rhs.operand->get().getType());
  return product.sum.getType().isInteger(32) &&
         ConstantBytes::of(product.rhs.operand->get()) &&
         type.hasStaticShape() && type.getNumElements() > 0 && k >= kSteps &&
         k <= INT32_MAX;
}

std::array<SpareGroups, 2> ref::countSpareGroups(const Product &product,
                                                 int64_t lanes) {
  Value rhs = product.rhs.operand->get();
  ConstantBytes weights = *ConstantBytes::of(rhs);
  unsigned nAxis = product.rhs.axisOf(product.n),
           kAxis = product.rhs.axisOf(product.k);
  SmallVector<int64_t> matrices(cast<ShapedType>(rhs.getType()).getShape());
  SmallVector<int64_t> strides = computeStrides(matrices);
  if (weights.isSplat)
    llvm::fill(strides, 0);
  int64_t n = std::exchange(matrices[nAxis], 1),
          k = std::exchange(matrices[kAxis], 1);
  int64_t columnStride = strides[nAxis], depthStride = strides[kAxis];
  // Unsigned weights will be shifted down by 128.
  char flip = product.rhs.isSigned ? '\0' : '\x80';
  // As it will be packed, with zeros past the matrix.
  auto groupAt = [=](const char *matrix, int64_t column, int64_t depth) {
    std::array<int8_t, kSteps * kMostLanes> group{};
    int64_t width = std::min(lanes, n - column);
    for (int64_t step = 0; step < kSteps && depth + step < k; ++step) {
      const char *from =
          matrix + column * columnStride + (depth + step) * depthStride;
      for (int64_t lane = 0; lane < width; ++lane)
        group[lane * kSteps + step] =
            static_cast<int8_t>(from[lane * columnStride] ^ flip);
    }
    return group;
  };

  int64_t vectors = llvm::divideCeilSigned(n, lanes),
          pairs = llvm::divideCeilSigned(k, 2 * kSteps);
  SmallVector<int64_t> alone(llvm::product_of(matrices) * vectors),
      paired = alone;
  for (int64_t matrix : llvm::seq(llvm::product_of(matrices))) {
    const char *origin = weights.element(linearize(
        mlir::delinearize(matrix, computeStrides(matrices)), strides));
    bool runsAlongK = nAxis < kAxis;
    // In the order of memory.
    for (int64_t outer : llvm::seq(runsAlongK ? vectors : pairs)) {
      for (int64_t inner : llvm::seq(runsAlongK ? pairs : vectors)) {
        int64_t vector = runsAlongK ? outer : inner,
                depth = (runsAlongK ? inner : outer) * 2 * kSteps;
        auto even = groupAt(origin, vector * lanes, depth),
             odd = groupAt(origin, vector * lanes, depth + kSteps);
        if (!canSaturate({even.data(), odd.data()}, lanes * kSteps))
          continue;
        int64_t own = int64_t{canSaturate({even.data()}, lanes * kSteps)} +
                      int64_t{canSaturate({odd.data()}, lanes * kSteps)};
        alone[matrix * vectors + vector] += own;
        paired[matrix * vectors + vector] += own + 1;
      }
    }
  }
  auto summarize = [&](ArrayRef<int64_t> counts) {
    return SpareGroups{
        *llvm::max_element(counts),
        static_cast<double>(llvm::sum_of(counts)) /
            static_cast<double>(counts.size() *
                                llvm::divideCeilSigned(k, kSteps))};
  };
  return {summarize(alone), summarize(paired)};
}

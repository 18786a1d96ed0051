#include "IR/Scratch.h"

#include "IR/Loops.h"
#include "IR/PanelLayout.h"
#include "IR/Strips.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::ref;

/// Their memory is set aside before a group's task knows its rows.
constexpr int64_t kMostWaitingTiles = 128;

constexpr llvm::StringLiteral kBoundAttr = "ref.bound";

Value ref::boundedSize(OpsBuilder &b, const Index &size, const Index &most) {
  Value own = size.build(b);
  auto least = arith::MinSIOp::create(b, own, most.build(b));
  least->setAttr(kBoundAttr, b.getUnitAttr());
  return least;
}

static Index boundOf(OpsBuilder &b, OpFoldResult size) {
  auto value = dyn_cast<Value>(size);
  Operation *op = value ? value.getDefiningOp() : nullptr;
  return {b, op && op->hasAttr(kBoundAttr)
                 ? getAsOpFoldResult(op->getOperand(1))
                 : size};
}

int64_t ref::panelsPerBlock(const ProductSchedule &schedule) {
  return llvm::divideCeilSigned(*schedule.blockColumns, *schedule.columns);
}

std::optional<int64_t> ref::tilesPerBlock(const ProductSchedule &schedule) {
  std::optional<int64_t> tiles;
  if (*schedule.blockRows != 0)
    tiles = llvm::divideCeilSigned(*schedule.blockRows, *schedule.rows);
  if (schedule.blockDepth > 0)
    tiles = std::min(tiles.value_or(kMostWaitingTiles), kMostWaitingTiles);
  return tiles;
}

int64_t ref::lanesPerTile(const ProductSchedule &schedule) {
  return static_cast<int64_t>(
             llvm::alignTo(*schedule.rows, infoOf(*schedule.dot).rows)) *
         *schedule.columns * schedule.lanesPerColumn.value_or(1);
}

static Index panelsOfTask(OpsBuilder &b, const Product &product,
                          const ProductSchedule &schedule) {
  Index n = boundOf(b, cast<linalg::LinalgOp>(*product.op)
                           .createLoopRanges(b, b.getLoc())[product.n]
                           .size);
  return min(ceilDiv(n, *schedule.columns), panelsPerBlock(schedule));
}

int64_t ref::widenedPanelBytes(const Product &product,
                               const ProductSchedule &schedule) {
  Strips strips = product.strips(schedule);
  return *schedule.columns * strips.blocks * strips.format.size() *
         partsOfLevel(strips.format, *schedule.dot);
}

Index ref::waitingElements(OpsBuilder &b, const Product &product) {
  auto elementsFor = [&](const ProductSchedule &schedule) -> Index {
    if (schedule.blockDepth.value_or(0) == 0)
      return 0;
    int64_t tiles = *tilesPerBlock(schedule);
    if (int64_t rows = schedule.mostRows.value_or(
            staticSizeOf(product.op, product.rowLoops()));
        ShapedType::isStatic(rows))
      tiles = std::min(tiles, llvm::divideCeilSigned(rows, *schedule.rows));
    return panelsOfTask(b, product, schedule) * tiles * lanesPerTile(schedule);
  };
  ProductSchedule own = ProductSchedule::of(product.op);
  Index most = elementsFor(own);
  for (const ProductSchedule &variant : own.variants())
    most = max(most, elementsFor(variant));
  return most;
}

Index ref::scratchElements(OpsBuilder &b, const Product &product) {
  ProductSchedule schedule = ProductSchedule::of(product.op);
  if (product.blockSize() != 0 && product.op.getPacked() &&
      schedule.widenPacked == true)
    return panelsOfTask(b, product, schedule) *
           widenedPanelBytes(product, schedule);
  if (!*schedule.pack || product.op.getPacked())
    return 0;
  auto sizeOf = [&](unsigned loop) {
    return boundOf(b, memref::getMixedSize(b, b.getLoc(),
                                           product.rhs.operand->get(),
                                           product.rhs.axisOf(loop)));
  };
  Index n = sizeOf(product.n);
  Index taps = 1;
  for (unsigned loop : product.tapLoops())
    taps = taps * sizeOf(loop);
  PanelLayout<Index> layout(schedule, n, sizeOf(product.k), taps);
  return layout.panelSize() *
         (product.sum.getRepack()
              ? layout.panels
              : min(layout.panels, panelsPerBlock(schedule)));
}

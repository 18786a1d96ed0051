#include "Strategy/TileModel.h"

namespace mlir::ref {

// Cycles to enter and leave a tile, to finish and store one of its vectors, and
// to add neighbouring lanes of one.
constexpr double kTileOverhead = 16;
constexpr double kFinishVector = 1.5;
constexpr double kFoldVector = 0.5;

ProductModel::ProductModel(const Product &product, const Target &target)
    : product(product), target(target), isConstant(product.hasWeights()) {
  ProductOp op = product.op;
  auto sizeOf = [&](ArrayRef<unsigned> loops) {
    return static_cast<int64_t>(
        std::clamp(assumedSizeOf(op, loops), 1.0, 0x1p40));
  };
  auto [batchGroups, rowLoops] = product.batchAndRows();
  for (const LoopGroup &group : batchGroups)
    batch *= sizeOf(group);
  m = sizeOf(rowLoops);
  n = sizeOf(product.n);
  k = sizeOf(product.k);
  hasStaticRows = ShapedType::isStatic(staticSizeOf(op, rowLoops));

  auto runsAlong = [&](const Product::Factor &factor, unsigned loop) {
    return runsAlongLastAxis(op, factor.operand, loop) ||
           staticSizeOf(op, loop) == 1;
  };
  lhsRunsAlongK = runsAlong(product.lhs, product.k);
  rhsRunsAlongK = runsAlong(product.rhs, product.k);
  rhsRunsAlongN = runsAlong(product.rhs, product.n);
}

bool ProductModel::rhsIsAsWideAsSums() const {
  return product.rhs.elementType() == product.sum.getType();
}

bool ProductModel::widensPairs() const {
  return dot == Dot::Fma && product.rhs.elementType().isBF16();
}

/// Instructions to make a loaded vector of weights into an operand.
double ProductModel::wideningOps(int64_t vectors) const {
  if (rhsIsAsWideAsSums())
    return 0;
  if (dot != Dot::Fma)
    return rhsBytes < lhsBytes || dot == Dot::Mla ? 1 : 0;
  if (widensPairs())
    return vectors % 2 == 0 ? 1 : 2;
  if (product.rhs.elementType().isFloat())
    return 1;
  return product.rhs.zero ? 3 : 2;
}

bool ProductModel::addsSeparately() const {
  return infoOf(dot).addsSeparately ||
         (dot == Dot::Fma && !target.fusesMultiplyAdd);
}

int64_t ProductModel::registersOf(const TileShape &tile) const {
  // The sums of a stacked tile are finished one at a time.
  if (tile.rowsPerVector > 1)
    return ceilDiv(tile.rows * k, tile.lanes) + k + 2;
  // A pair of bf16 vectors stays loaded while its first half is in use.
  bool holdsPair = widensPairs() && tile.rows < tile.vectors;
  int64_t others = std::min(tile.rows, tile.vectors) + 1 +
                   (addsSeparately() || holdsPair ? 1 : 0);
  // A product of i64 is three products of their halves.
  if (product.rhs.elementType().isInteger(64))
    others *= 2;
  return tile.rows * tile.vectors * tile.splits + others;
}

double ProductModel::tileCycles(const TileShape &tile, int64_t rows,
                                int64_t vectors) const {
  if (tile.rowsPerVector > 1) {
    // Each multiply-add needs a shuffle, and so does each row of the rhs.
    auto sums = static_cast<double>(ceilDiv(rows, tile.rowsPerVector));
    return static_cast<double>(k) * (2 * sums + 1) / 3 + sums * kFinishVector +
           kTileOverhead;
  }
  auto sums = static_cast<double>(rows * vectors);
  auto loads = static_cast<double>(rows + vectors);
  auto width = static_cast<double>(vectors);
  auto splits = static_cast<double>(tile.splits);
  int64_t steps = infoOf(dot).steps * tile.lanes / tile.columnsPerVector();
  double latency = infoOf(dot).addsSeparately ? 1 : target.rates.latency;
  double fromL2 =
      width * static_cast<double>(tile.lanes * infoOf(dot).steps * rhsBytes) /
      static_cast<double>(target.vectorBytes);
  double widening = width * wideningOps(vectors);
  double step =
      std::max({(sums + widening / 4) / target.rates.multiplies,
                (sums * (addsSeparately() ? 2 : 1) + widening + loads) /
                    target.rates.vectorOps,
                loads / target.rates.loads, latency / splits,
                fromL2 / target.rates.vectorsFromL2});
  // Near a limit the core falls short of it, so slack is worth something.
  step += 0.05 * loads + 0.12 * fromL2 +
          0.1 * std::max(0.0, 2.5 * latency - sums * splits);

  double finish = 0;
  for (int64_t left = tile.lanesPerColumn; left > 1; left /= 2) {
    vectors = ceilDiv(vectors, 2);
    finish += static_cast<double>(rows * vectors * (tile.lanesPerColumn - 1)) *
              kFoldVector;
  }
  finish += static_cast<double>(rows * vectors) * kFinishVector +
            sums * 0.5 * (splits - 1);
  if (tile.alongK)
    finish += static_cast<double>(rows) * target.rates.latency * 2;
  return static_cast<double>(ceilDiv(k, steps)) * step + finish + kTileOverhead;
}

double ProductModel::cyclesOf(const TileShape &tile) const {
  int64_t tiles = ceilDiv(m, tile.rows);
  int64_t height = hasStaticRows ? m / tiles : tile.rows;
  int64_t taller = hasStaticRows ? m % tiles : 0;
  auto panelCycles = [&](int64_t vectors) {
    double total =
        static_cast<double>(tiles - taller) *
            tileCycles(tile, height, vectors) +
        static_cast<double>(taller) * tileCycles(tile, height + 1, vectors);
    auto vectorsMoved = static_cast<double>(
        vectors * ceilDiv(k, infoOf(dot).steps * tile.lanesPerColumn));
    if (tile.pack && !isConstant)
      total += vectorsMoved * (rhsRunsAlongN ? 1 : 2) + kTileOverhead;
    // Unless it fits L1, an unpacked rhs is read in short, scattered pieces.
    if (!tile.pack && !tile.alongK && n > tile.columns() &&
        k * n * rhsBytes > target.l1Bytes)
      total += vectorsMoved * static_cast<double>(tiles) * 0.3;
    return total;
  };
  int64_t whole = n / tile.columns(), rest = n % tile.columns();
  return static_cast<double>(whole) * panelCycles(tile.vectors) +
         (rest == 0 ? 0 : panelCycles(ceilDiv(rest, tile.columnsPerVector())));
}

} // namespace mlir::ref

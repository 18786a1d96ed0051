#include "Strategy/TileModel.h"

namespace mlir::ref {

// Cycles to enter and leave a tile, to finish and store one of its vectors, and
// to add neighbouring lanes of one.
constexpr double kTileOverhead = 16;
constexpr double kFinishVector = 1.5;
constexpr double kFoldVector = 0.5;
/// To scale a vector of sums at the end of a block of weights.
constexpr double kFinishBlock = 2;
/// To fetch a vector.
constexpr int64_t kCyclesFromMemory = 4;

ProductModel::ProductModel(const Product &product, const Target &target,
                           const ProductSchedule &schedule)
    : product(product), target(target), isConstant(product.hasWeights()),
      dot(*schedule.dot), together(schedule.pairedGroups == true ? 2 : 1) {
  ProductOp op = product.op;
  auto sizeOf = [&](ArrayRef<unsigned> loops) {
    return static_cast<int64_t>(
        std::clamp(assumedSizeOf(op, loops), 1.0, 0x1p40));
  };
  auto [batchGroups, rowGroups] = product.batchAndRows();
  LoopGroup rowLoops;
  for (const LoopGroup &group : rowGroups)
    rowLoops.append(group);
  for (const LoopGroup &group : batchGroups)
    batch *= sizeOf(group);
  m = std::min(sizeOf(rowLoops), schedule.mostRows.value_or(INT64_MAX));
  n = sizeOf(product.n);
  SmallVector<unsigned> summed = product.tapLoops();
  taps = sizeOf(summed);
  summed.push_back(product.k);
  k = sizeOf(summed);
  isDepthwise = product.isDepthwise();
  hasStaticRows = ShapedType::isStatic(staticSizeOf(op, rowLoops));
  if (schedule.mostRows == kAnyRows)
    std::tie(m, hasStaticRows) = std::pair(kAssumedSize, false);

  auto runsAlong = [&](const Product::Factor &factor, unsigned loop) {
    return runsAlongLastAxis(op, factor.operand, loop) ||
           staticSizeOf(op, loop) == 1;
  };
  lhsRunsAlongK = runsAlong(product.lhs, product.k);
  rhsRunsAlongK = runsAlong(product.rhs, product.k);
  rhsRunsAlongN = runsAlong(product.rhs, product.n);

  rhsBytes =
      schedule.widenPacked == true ? 2 : bytesOf(product.rhs.elementType());
  if (dot == Dot::Fma || rhsIsAsWideAsSums())
    lhsBytes = bytesOf(product.sum.getType());
  else
    lhsBytes = infoOf(dot).steps == 4 ? 1 : 2;
  if (product.blockSize() != 0) {
    format = packedFormat(product.format(), dot);
    isWidened = schedule.widenPacked == true;
    rhsBytes = isWidened ? partsOfLevel(*format, dot) : 1;
  }
}

bool ProductModel::readsPast() const {
  return !isConstant && m <= kMostFewRows &&
         ShapedType::isDynamic(
             staticSizeOf(product.op, {product.n, product.k}));
}

bool ProductModel::rhsIsAsWideAsSums() const {
  return product.rhs.elementType() == product.sum.getType();
}

bool ProductModel::widensPairs() const {
  return dot == Dot::Fma && product.rhs.elementType().isBF16() && !isDepthwise;
}

double ProductModel::wideningOps(int64_t vectors) const {
  if (rhsIsAsWideAsSums() || isWidened)
    return 0;
  if (format && dot == Dot::Fma)
    return (format->bits < 8 ? 3 : 2) + (format->zero || format->subs ? 1 : 0);
  if (format) {
    // Each run of bits is shifted, masked, and joined to the others.
    auto runs = static_cast<double>(format->codes.runs.size()) *
                static_cast<double>(format->codes.unit) /
                static_cast<double>(format->size());
    return (format->bits < 8 ? 3 * runs - 1.5 : 0) +
           3 * static_cast<double>(partsOfLevel(*format, dot) - 1);
  }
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

int64_t ProductModel::zippedVectors(const TileShape &tile) const {
  return tile.pack || tile.alongK ? 1 : infoOf(dot).steps;
}

int64_t ProductModel::registersOf(const TileShape &tile) const {
  // The sums of a stacked tile are finished one at a time.
  if (tile.rowsPerVector > 1)
    return ceilDiv(tile.rows * k, tile.lanes) + k + 2;
  // What one step of a window loads, the next rows' steps use again.
  if (isDepthwise && !target.isScalar())
    return tile.rows * tile.vectors * (tile.splits + 1) + tile.vectors + 2;
  // A pair of bf16 vectors stays loaded while its first half is in use.
  int64_t rows = ceilDiv(tile.rows, infoOf(dot).rows);
  bool holdsPair = widensPairs() && rows < tile.vectors;
  int64_t held = tile.stepsPerLoad > 1 ? rows : std::min(rows, tile.vectors);
  // The rows of a pair are loaded apart, and so are two vectors of the rhs.
  held += 2 * (infoOf(dot).rows - 1);
  int64_t others = held + 2 * zippedVectors(tile) - 1 +
                   (addsSeparately() || holdsPair ? 1 : 0) +
                   (infoOf(dot).saturates ? 1 : 0);
  // Both groups of the rhs stay, beside one row's sums of 16 bits.
  if (together > 1)
    others = 3 * tile.vectors + 2;
  // The totals of the blocks may wait on the stack, unless a few rows need them
  // often.
  if (product.blockSize() != 0)
    others += 2 + (rows <= 2 ? rows * tile.vectors : 0);
  // A product of i64 is three products of their halves.
  if (product.rhs.elementType().isInteger(64))
    others *= 2;
  return rows * tile.vectors * tile.splits + others;
}

double ProductModel::tileCycles(const TileShape &tile, int64_t rows,
                                int64_t vectors) const {
  if (tile.rowsPerVector > 1) {
    // Each multiply-add needs a shuffle, and so does each row of the rhs.
    auto sums = static_cast<double>(ceilDiv(rows, tile.rowsPerVector));
    return static_cast<double>(k) * (2 * sums + 1) / 3 + sums * kFinishVector +
           kTileOverhead;
  }
  int64_t operands = ceilDiv(rows, infoOf(dot).rows);
  auto sums = static_cast<double>(operands * vectors);
  double loads =
      static_cast<double>(rows) / static_cast<double>(tile.stepsPerLoad) +
      static_cast<double>(vectors);
  auto width = static_cast<double>(vectors);
  if (isDepthwise)
    loads = sums / 2 + 2 * width;
  auto splits = static_cast<double>(tile.splits);
  int64_t steps = infoOf(dot).steps * tile.lanes / tile.columnsPerVector();
  double latency = infoOf(dot).addsSeparately ? 1 : target.rates.latency;
  double fromL2 =
      width * static_cast<double>(tile.lanes * infoOf(dot).steps * rhsBytes) /
      static_cast<double>(target.vectorBytes);
  double shuffles =
      width * (wideningOps(vectors) + llvm::Log2_64(zippedVectors(tile)));
  // NEON has no load that fills every lane, or half of them, by itself.
  if (target.multipliesByLane && !tile.alongK && tile.stepsPerLoad == 1)
    shuffles += static_cast<double>(operands);
  double multiplies =
      format ? sums * static_cast<double>(partsOfLevel(*format, dot))
      : infoOf(dot).saturates ? sums + sums / static_cast<double>(together)
                              : sums;
  double step = std::max(
      {(multiplies + shuffles * target.rates.shuffleCost) /
           target.rates.multiplies,
       (multiplies + (addsSeparately() ? format ? multiplies : sums : 0) +
        shuffles + loads) /
           target.rates.vectorOps,
       loads / target.rates.loads, latency / splits,
       fromL2 / target.rates.vectorsFromL2});
  // Near a limit the core falls short of it, so slack is worth something.
  step += 0.1 * loads / target.rates.loads +
          0.105 * fromL2 / target.rates.vectorsFromL2 +
          0.1 * std::max(0.0, 2.5 * latency - sums * splits);

  if (product.blockSize() != 0)
    step += (sums * kFinishBlock + loads) * static_cast<double>(steps) /
            static_cast<double>(product.blockSize());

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
  return static_cast<double>(taps * ceilDiv(k / taps, steps)) * step + finish +
         kTileOverhead;
}

double ProductModel::cyclesOf(const TileShape &tile) const {
  int64_t tiles = ceilDiv(m, tile.rows);
  int64_t height = hasStaticRows ? m / tiles : tile.rows;
  int64_t taller = hasStaticRows ? m % tiles : 0;
  auto panelCycles = [&](int64_t vectors) {
    vectors = ceilDiv(vectors, zippedVectors(tile)) * zippedVectors(tile);
    double total =
        static_cast<double>(tiles - taller) *
            tileCycles(tile, height, vectors) +
        static_cast<double>(taller) * tileCycles(tile, height + 1, vectors);
    auto vectorsMoved = static_cast<double>(
        vectors * ceilDiv(k, infoOf(dot).steps * tile.lanesPerColumn));
    // Each step of a group is a load of its own, and a transposition takes more
    // shuffles for each vector the more lanes it has.
    int64_t packCycles = rhsRunsAlongN ? infoOf(dot).steps
                                       : std::max<int64_t>(2, tile.lanes / 4);
    // No multiplies hide the wait for memory then.
    if (readsPast())
      packCycles += kCyclesFromMemory;
    if (tile.pack && !isConstant)
      total += vectorsMoved * static_cast<double>(packCycles) + kTileOverhead;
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

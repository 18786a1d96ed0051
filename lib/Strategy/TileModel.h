// A small model of a core, which gives the cost of a product's register tile.

#ifndef REFOPS_LIB_STRATEGY_TILEMODEL_H
#define REFOPS_LIB_STRATEGY_TILEMODEL_H

#include "IR/BlockFormat.h"
#include "Strategy/Strategy.h"

namespace mlir::ref {

/// So few rows wait for their weights, rather than for their own work.
constexpr int64_t kMostFewRows = 8;

/// As a schedule's most rows: the model takes even known rows for a `?`.
constexpr int64_t kAnyRows = INT64_MAX;

/// A candidate register tile. It has `vectors` sums in each row.
struct TileShape {
  bool alongK = false, pack = false;
  int64_t lanesPerColumn = 1, rowsPerVector = 1;
  int64_t lanes = 0, rows = 0, vectors = 0, splits = 1;
  int64_t stepsPerLoad = 1;

  int64_t columnsPerVector() const {
    return alongK ? 1 : lanes / lanesPerColumn;
  }
  int64_t columns() const { return vectors * columnsPerVector(); }
};

/// A product as the model sees it. A `?` counts as kAssumedSize, but rows as no
/// more than the schedule is for. That has its dot.
struct ProductModel {
  ProductModel(const Product &product, const Target &target,
               const ProductSchedule &schedule);

  const Product &product;
  const Target &target;
  /// Here k counts the steps of all the taps.
  int64_t batch = 1, m = 1, n = 1, k = 1, taps = 1;
  bool isDepthwise = false;
  bool hasStaticRows = true, isConstant = false;
  /// Along which loops the operands lie in memory.
  bool lhsRunsAlongK = false, rhsRunsAlongK = false, rhsRunsAlongN = false;

  Dot dot = Dot::Fma;
  /// Of an element as the tile reads it.
  int64_t lhsBytes = 0, rhsBytes = 0;
  /// Of weights in blocks, as they are packed.
  std::optional<BlockFormat> format;
  bool isWidened = false;
  /// How many groups are added in 16 bits, before they join the sums.
  int64_t together = 1;

  /// Whether to spend code and workspace on blocks, streams and prefetching.
  bool mindsCaches() const { return !target.savesSpace && !target.isScalar(); }
  /// Whether a few rows read an rhs of any length, as a token does its past.
  bool readsPast() const;
  bool rhsIsAsWideAsSums() const;
  /// Whether bf16 weights are loaded two vectors at a time, to become f32.
  bool widensPairs() const;
  /// Instructions to make a loaded vector of weights into an operand.
  double wideningOps(int64_t vectors) const;
  /// A tile has a multiple of this many vectors, which are loaded together.
  int64_t zippedVectors(const TileShape &tile) const;
  int64_t registersOf(const TileShape &tile) const;
  /// For one matrix of the batch.
  double cyclesOf(const TileShape &tile) const;

private:
  bool addsSeparately() const;
  double tileCycles(const TileShape &tile, int64_t rows, int64_t vectors) const;
};

/// Completes a schedule that has its dot, and gives the cycles for one matrix.
/// The error says why it cannot be obeyed.
llvm::Expected<double> chooseTile(const Product &product, const Target &target,
                                  ProductSchedule &schedule);

inline int64_t ceilDiv(int64_t x, int64_t y) {
  return llvm::divideCeilSigned(x, y);
}

} // namespace mlir::ref

#endif // REFOPS_LIB_STRATEGY_TILEMODEL_H

// How a product's tiles are gathered into tasks, for the caches and the
// threads.

#include "Strategy/TileModel.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

class BlockScheduler : ProductModel {
public:
  BlockScheduler(const Product &product, const Target &target,
                 ProductSchedule &schedule)
      : ProductModel(product, target, schedule), schedule(schedule) {}

  double cycles() const {
    TileShape tile{*schedule.lanesAlongK,
                   *schedule.pack,
                   schedule.lanesPerColumn.value_or(1),
                   schedule.rowsPerVector.value_or(1),
                   *schedule.lanes,
                   *schedule.rows};
    tile.vectors = *schedule.columns / tile.columnsPerVector();
    tile.splits = *schedule.splits;
    tile.stepsPerLoad = schedule.stepsPerLoad.value_or(1);
    return cyclesOf(tile) * static_cast<double>(batch);
  }

  /// What a row waits for weights that come from memory, for each of the rows
  /// that a `?` is taken to be.
  double cyclesFromMemory() const {
    constexpr double kBytesInCycle = 4;
    double bytes = format ? static_cast<double>(format->bytes) /
                                static_cast<double>(format->size())
                          : static_cast<double>(rhsBytes);
    return bytes / kBytesInCycle * static_cast<double>(batch) *
           static_cast<double>(n) * static_cast<double>(k) *
           static_cast<double>(hasStaticRows ? 1 : m);
  }

  void run(int64_t sharers, int64_t weightBytes) {
    threads = sharers;
    if (mindsCaches())
      choosePrefetch(weightBytes);
    chooseBlocks();
  }

private:
  void choosePrefetch(int64_t weightBytes) {
    // Else the first tile of each block would wait for all of it.
    schedule.prefetchBlock = schedule.prefetchBlock.value_or(
        product.op.getPacked() && !format && m > *schedule.rows &&
        weightBytes > target.l3Bytes);
    // Where a row or a matrix starts, the hardware's prefetcher starts afresh.
    double operandBytes =
        static_cast<double>(batch) * static_cast<double>(k) *
        static_cast<double>(m * lhsBytes + (isConstant ? 0 : n * rhsBytes));
    bool hasLoadsToSpare =
        !*schedule.lanesAlongK && m > 2 * *schedule.rows && n > *schedule.lanes;
    schedule.prefetchNext = schedule.prefetchNext.value_or(
        hasLoadsToSpare && product.isPlain() &&
        operandBytes > static_cast<double>(target.l2Bytes) / 2);
  }

  /// The largest block, at most `most` units, that gives every thread the same
  /// number of tasks, or so many that one more does not matter.
  int64_t balanced(int64_t units, int64_t most, int64_t otherTasks) const {
    for (int64_t blocks = ceilDiv(units, most); blocks < units; ++blocks) {
      int64_t size = ceilDiv(units, blocks),
              tasks = ceilDiv(units, size) * otherTasks;
      if (tasks % threads == 0 || tasks >= 16 * threads)
        return size;
    }
    return 1;
  }

  void chooseBlocks() {
    int64_t rows = *schedule.rows, columns = *schedule.columns;
    int64_t tiles = ceilDiv(m, rows), panels = ceilDiv(n, columns);
    int64_t panelBytes = k * columns * rhsBytes,
            tileBytes = k * rows * lhsBytes;
    bool packsAtRunTime = (*schedule.pack && !isConstant) || isWidened;

    // A block of the rhs stays in L2 while every tile of rows passes over it.
    // One that is fetched ahead shares L2 with the next, and the lhs.
    int64_t depth =
        schedule.blockDepth > 0 ? std::min(k, *schedule.blockDepth) : k;
    int64_t blockPanels = std::clamp<int64_t>(
        target.l2Bytes / (schedule.prefetchBlock == true ? 8 : 2) /
            (depth * columns * rhsBytes),
        1, panels);
    if (target.savesSpace && packsAtRunTime)
      blockPanels = 1;
    int64_t blockTiles = tiles;
    // Threads that keep their own rows keep them from one layer to the next.
    bool splitsRows = tiles >= 2 * threads && !packsAtRunTime &&
                      (tiles * tileBytes >= panels * panelBytes ||
                       panels * panelBytes <= target.l2Bytes);
    if (!hasStaticRows && threads > 1 && !packsAtRunTime)
      blockTiles = 8;
    else if (splitsRows)
      blockTiles = balanced(tiles, tiles, batch);
    if (!splitsRows || !hasStaticRows)
      blockPanels = balanced(panels, blockPanels, batch);
    if (!splitsRows && blockTiles == tiles)
      blockTiles = balanced(tiles, tiles, batch * ceilDiv(panels, blockPanels));

    schedule.blockRows = schedule.blockRows.value_or(
        blockTiles == tiles ? 0 : blockTiles * rows);
    schedule.blockColumns = schedule.blockColumns.value_or(
        std::min(blockPanels * columns, kMaxBlockColumns));
  }

  ProductSchedule &schedule;
  int64_t threads = 1;
};

} // namespace

double ref::productCycles(const Product &product, const Target &target) {
  ProductSchedule schedule = ProductSchedule::of(product.op);
  return BlockScheduler(product, target, schedule).cycles();
}

void ref::scheduleBlocks(const Product &product, const Target &target,
                         int64_t threads, int64_t weightBytes) {
  ProductSchedule schedule = ProductSchedule::of(product.op);
  BlockScheduler own(product, target, schedule);
  bool isCold = product.op.getPacked() && weightBytes > target.l3Bytes;
  chooseThreads(schedule, product.op,
                std::max(own.cycles(), isCold ? own.cyclesFromMemory() : 0),
                threads);
  own.run(*schedule.threads, weightBytes);
  if (schedule.fewRows)
    for (ProductSchedule &variant : *schedule.fewRows)
      BlockScheduler(product, target, variant)
          .run(*schedule.threads, weightBytes);
  schedule.writeTo(product.op);
}

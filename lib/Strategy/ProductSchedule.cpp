// Schedules for products. Every register tile that fits is costed with a small
// model of a core; the blocks then follow from the caches and the threads.

#include "Strategy/Strategy.h"

#include "Support/Constants.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ref;

// The core: what it does in a cycle, and how long a sum waits for the last.
constexpr double kMultipliesPerCycle = 2;
constexpr double kLoadsPerCycle = 2;
constexpr double kVectorOpsPerCycle = 4;
constexpr double kL2VectorsPerCycle = 0.875;
constexpr double kLatency = 4;
// Cycles to enter and leave a tile, and to finish and store one of its vectors.
constexpr double kTileOverhead = 16;
constexpr double kFinishVector = 1.5;
/// How many multiply-adds the K loop should hold, to hide its own counting.
constexpr int64_t kUnrolledMultiplies = 48;

constexpr int64_t kStreams = 2;
constexpr int64_t kLeastStreamBytes = 8192;
/// About what memory delivers while one request is under way.
constexpr int64_t kPrefetchBytes = 2048;

static int64_t ceilDiv(int64_t x, int64_t y) {
  return llvm::divideCeilSigned(x, y);
}

static int64_t bytesOf(Type type) { return type.getIntOrFloatBitWidth() / 8; }

namespace {

/// A candidate register tile. It has `vectors` sums in each row.
struct TileShape {
  bool alongK = false, pack = false;
  int64_t lanes = 0, rows = 0, vectors = 0, splits = 1;

  int64_t columns() const { return alongK ? vectors : vectors * lanes; }
};

class ProductScheduler {
public:
  ProductScheduler(const Product &product, const Target &target)
      : product(product), op(product.op), target(target),
        schedule(Schedule::of(op)), n(sizeOf(product.n)), k(sizeOf(product.k)),
        isConstant(ConstantBytes::of(product.rhs.operand->get()).has_value()) {
    auto [batchGroups, rowLoops] = product.batchAndRows();
    m = sizeOf(rowLoops);
    hasStaticRows = ShapedType::isStatic(staticSizeOf(op, rowLoops));
    for (const LoopGroup &group : batchGroups)
      batch *= sizeOf(group);
  }

  LogicalResult run(int64_t threads) {
    if (failed(chooseDot()) || failed(chooseTile()))
      return failure();
    chooseThreads(schedule, op, cycles * static_cast<double>(batch), threads);
    chooseBlocks();
    choosePrefetch();
    schedule.writeTo(op);
    return success();
  }

private:
  int64_t sizeOf(ArrayRef<unsigned> loops) {
    return static_cast<int64_t>(
        std::clamp(assumedSizeOf(op, loops), 1.0, 0x1p40));
  }

  InFlightDiagnostic refuse() {
    return emitError(op.getLoc(), "the schedule cannot be obeyed: ");
  }

  bool fitsTypes(Dot candidate) const {
    Type lhs = product.lhs.elementType(), rhs = product.rhs.elementType();
    if (product.sum.getType().isFloat())
      return candidate == Dot::Fma ||
             (candidate == Dot::Vdpbf16 && lhs.isBF16() && rhs.isBF16());
    if (candidate == Dot::Fma || candidate == Dot::Vdpbf16)
      return false;
    if (stepsOf(candidate) == 4)
      return lhs.isInteger(8) && rhs.isInteger(8);
    return candidate == Dot::Mla || product.laneType().isInteger(32);
  }

  LogicalResult chooseDot() {
    auto usable = llvm::filter_to_vector(
        target.dots, [&](Dot each) { return fitsTypes(each); });
    if (schedule.dot && !llvm::is_contained(usable, *schedule.dot))
      return refuse() << "dot is \"" << nameOf(*schedule.dot)
                      << "\", but for these "
                      << "types " << target.cpu << " has \""
                      << llvm::join(llvm::map_range(usable, nameOf), "\", \"")
                      << "\"";
    dot = *(schedule.dot = schedule.dot.value_or(usable.front()));
    lhsBytes = dot == Dot::Fma ? 4 : stepsOf(dot) == 4 ? 1 : 2;
    rhsBytes = bytesOf(product.rhs.elementType());

    // Widening byte weights ahead doubles their size, and pays with many rows.
    bool canWiden =
        product.sum.getType().isInteger(32) && rhsBytes == 1 && lhsBytes == 2;
    if (schedule.widenPacked == true && !canWiden)
      return refuse()
             << "widen_packed needs 8-bit weights, 32-bit sums and a dot "
                "of 16-bit operands";
    if (canWiden && !schedule.widenPacked)
      schedule.widenPacked = dot != Dot::Mla && hasStaticRows && m >= 32;
    if (schedule.widenPacked == true)
      rhsBytes = 2;
    return success();
  }

  bool widensPairs() const {
    return dot == Dot::Fma && product.rhs.elementType().isBF16();
  }

  /// Instructions to make a loaded vector of weights into an operand.
  double wideningOps(int64_t vectors) const {
    if (dot != Dot::Fma)
      return rhsBytes < lhsBytes || dot == Dot::Mla ? 1 : 0;
    if (widensPairs())
      return vectors % 2 == 0 ? 1 : 2;
    if (product.rhs.elementType().isFloat())
      return rhsBytes == 4 ? 0 : 1;
    return product.rhs.zero ? 3 : 2;
  }

  bool addsSeparately() const {
    return dot == Dot::Pmaddwd || dot == Dot::Mla ||
           (dot == Dot::Fma && !target.fusesMultiplyAdd);
  }

  int64_t registersOf(const TileShape &tile) const {
    // A pair of bf16 vectors stays loaded while its first half is in use.
    bool holdsPair = widensPairs() && tile.rows < tile.vectors;
    return tile.rows * tile.vectors * tile.splits +
           std::min(tile.rows, tile.vectors) + 1 +
           (addsSeparately() || holdsPair ? 1 : 0);
  }

  double tileCycles(const TileShape &tile, int64_t rows,
                    int64_t vectors) const {
    auto sums = static_cast<double>(rows * vectors);
    auto loads = static_cast<double>(rows + vectors);
    auto width = static_cast<double>(vectors);
    int64_t steps = stepsOf(dot) * (tile.alongK ? tile.lanes : 1);
    double latency = dot == Dot::Pmaddwd || dot == Dot::Mla ? 1 : kLatency;
    double fromL2 = width *
                    static_cast<double>(tile.lanes * stepsOf(dot) * rhsBytes) /
                    static_cast<double>(target.vectorBytes);
    double widening = width * wideningOps(vectors);
    double step = std::max(
        {(sums + widening / 4) / kMultipliesPerCycle,
         (sums * (addsSeparately() ? 2 : 1) + widening + loads) /
             kVectorOpsPerCycle,
         loads / kLoadsPerCycle, latency / static_cast<double>(tile.splits),
         fromL2 / kL2VectorsPerCycle});
    // Near a limit the core falls short of it, so slack is worth something.
    step += 0.05 * loads + 0.12 * fromL2 +
            0.1 * latency / static_cast<double>(tile.splits);
    double finish =
        sums * (kFinishVector + 0.5 * static_cast<double>(tile.splits - 1));
    if (tile.alongK)
      finish += static_cast<double>(rows) * kLatency * 2;
    return static_cast<double>(ceilDiv(k, steps)) * step + finish +
           kTileOverhead;
  }

  /// For one matrix of the batch.
  double cyclesOf(const TileShape &tile) const {
    int64_t tiles = ceilDiv(m, tile.rows);
    int64_t height = hasStaticRows ? m / tiles : tile.rows;
    int64_t taller = hasStaticRows ? m % tiles : 0;
    auto panelCycles = [&](int64_t vectors) {
      double total =
          static_cast<double>(tiles - taller) *
              tileCycles(tile, height, vectors) +
          static_cast<double>(taller) * tileCycles(tile, height + 1, vectors);
      auto vectorsMoved =
          static_cast<double>(vectors * ceilDiv(k, stepsOf(dot)));
      if (tile.pack && !isConstant)
        total += vectorsMoved * (runsAlongN() ? 1 : 2) + kTileOverhead;
      // Unless it fits L1, an unpacked rhs is read in short, scattered pieces.
      if (!tile.pack && !tile.alongK && k * n * rhsBytes > target.l1Bytes)
        total += vectorsMoved * static_cast<double>(tiles) * 0.3;
      return total;
    };
    int64_t whole = n / tile.columns(), rest = n % tile.columns();
    return static_cast<double>(whole) * panelCycles(tile.vectors) +
           (rest == 0
                ? 0
                : panelCycles(tile.alongK ? rest : ceilDiv(rest, tile.lanes)));
  }

  bool runsAlong(const Product::Factor &factor, unsigned loop) const {
    return runsAlongLastAxis(op, factor.operand, loop) ||
           staticSizeOf(op, loop) == 1;
  }
  bool runsAlongN() const { return runsAlong(product.rhs, product.n); }

  /// The ways to read the rhs: packed, as it is, or along K.
  SmallVector<TileShape> layouts() const {
    SmallVector<TileShape> all;
    bool isPlainAsked = schedule.pack == false && schedule.lanesAlongK != true;
    if (schedule.pack != false && schedule.lanesAlongK != true)
      all.push_back({/*alongK=*/false, /*pack=*/true});
    if (schedule.pack != true && schedule.lanesAlongK != true &&
        stepsOf(dot) == 1 && (isPlainAsked || (runsAlongN() && !isConstant)))
      all.push_back({/*alongK=*/false, /*pack=*/false});
    // Constants lose nothing by packing, unless they are too narrow for a
    // vector.
    bool suitsK = runsAlong(product.rhs, product.k) &&
                  runsAlong(product.lhs, product.k) &&
                  (!isConstant || n * 4 < target.vectorBytes);
    if (schedule.pack != true && schedule.lanesAlongK != false &&
        (schedule.lanesAlongK == true || suitsK || all.empty()))
      all.push_back({/*alongK=*/true, /*pack=*/false});
    return all;
  }

  SmallVector<int64_t> laneCounts() const {
    SmallVector<int64_t> counts;
    // The narrowest first, so that it wins a tie.
    for (int64_t bytes = 16; bytes <= target.vectorBytes; bytes *= 2)
      counts.push_back(bytes / bytesOf(product.laneType()));
    return counts;
  }

  /// Just the written value if there is one, else all from 1 to `most`.
  static auto choices(std::optional<int64_t> written, int64_t most) {
    return llvm::seq_inclusive(written.value_or(1), written.value_or(most));
  }

  void consider(TileShape tile, std::optional<TileShape> &best) {
    int64_t unit = tile.alongK ? 1 : tile.lanes;
    int64_t mostVectors = tile.alongK ? tile.lanes : target.vectorRegisters;
    if (schedule.columns && (*schedule.columns % unit != 0 ||
                             *schedule.columns / unit > mostVectors))
      return;
    std::optional<int64_t> vectors;
    if (schedule.columns)
      vectors = *schedule.columns / unit;
    // More rows than L1 has ways can evict each other, and with a dynamic
    // stride each takes a general register.
    int64_t mostRows = std::min<int64_t>(m, 8);
    for (int64_t rows : choices(schedule.rows, mostRows)) {
      for (int64_t width :
           choices(vectors, std::min(mostVectors, ceilDiv(n, unit)))) {
        for (int64_t splits : choices(schedule.splits, 8)) {
          std::tie(tile.rows, tile.vectors, tile.splits) =
              std::tie(rows, width, splits);
          if (registersOf(tile) > target.vectorRegisters)
            break;
          if (schedule.unroll.value_or(splits) % splits != 0)
            continue;
          if (double cost = cyclesOf(tile); !best || cost < cycles)
            std::tie(best, cycles) = std::pair(tile, cost);
        }
      }
    }
  }

  LogicalResult chooseTile() {
    if (layouts().empty())
      return refuse()
             << "lanes along K read the rhs unpacked, and lanes along N need "
                "it packed unless the dot takes one step at a time";
    if (schedule.lanes && !llvm::is_contained(laneCounts(), *schedule.lanes))
      return refuse() << "lanes is " << *schedule.lanes << ", but "
                      << target.cpu << " has " << laneCounts();
    std::optional<TileShape> best;
    for (TileShape tile : layouts()) {
      for (int64_t lanes : laneCounts()) {
        tile.lanes = lanes;
        if (schedule.lanes.value_or(lanes) == lanes)
          consider(tile, best);
      }
    }
    if (!best)
      return refuse()
             << "no such tile fits the " << target.vectorRegisters
             << " vector registers of " << target.cpu
             << "; columns must be a multiple of lanes (along K: at most "
                "lanes), and unroll a multiple of splits";
    schedule.lanesAlongK = best->alongK;
    schedule.pack = best->pack;
    schedule.lanes = best->lanes;
    schedule.rows = best->rows;
    schedule.columns = best->columns();
    schedule.splits = best->splits;
    return chooseUnrolling(*best);
  }

  /// Whether the rhs comes from beyond L2, with too few rows to hide that.
  bool waitsForRhs() const {
    return hasStaticRows && m <= 4 * *schedule.rows &&
           static_cast<double>(batch) * static_cast<double>(k) *
                   static_cast<double>(n * rhsBytes) >
               static_cast<double>(target.l2Bytes);
  }

  LogicalResult chooseUnrolling(const TileShape &tile) {
    // A core fetches several distant streams from memory faster than one.
    bool wantsStreams =
        waitsForRhs() && isConstant && !tile.alongK &&
        k * tile.columns() * rhsBytes >= kStreams * kLeastStreamBytes &&
        !schedule.unroll;
    int64_t streams = schedule.streams.value_or(wantsStreams ? kStreams : 1);
    int64_t least = std::lcm(tile.splits, streams);
    int64_t rounds = std::clamp<int64_t>(kUnrolledMultiplies /
                                             (tile.rows * tile.vectors * least),
                                         1, std::max<int64_t>(1, 4 / least));
    schedule.streams = streams;
    schedule.unroll = schedule.unroll.value_or(least * rounds);
    if (*schedule.unroll % streams != 0 || *schedule.unroll > kMaxUnroll)
      return refuse() << "unroll must be a multiple of splits and of streams, "
                         "and at most "
                      << kMaxUnroll;
    return success();
  }

  /// The hardware's own prefetcher keeps up only with a loop that does little
  /// but read along memory.
  void choosePrefetch() {
    bool needsHelp =
        *schedule.lanesAlongK || (isConstant && *schedule.pack && m >= 4);
    schedule.prefetch = schedule.prefetch.value_or(
        waitsForRhs() && needsHelp ? kPrefetchBytes : 0);
  }

  /// The largest block, at most `most` units, that gives every thread the same
  /// number of tasks, or so many that one more does not matter.
  int64_t balanced(int64_t units, int64_t most, int64_t otherTasks) const {
    int64_t threads = *schedule.threads;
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
    bool packsAtRunTime = *schedule.pack && !isConstant;

    // A block of the rhs stays in L2 while every tile of rows passes over it.
    int64_t blockPanels =
        std::clamp<int64_t>(target.l2Bytes / 2 / panelBytes, 1, panels);
    int64_t blockTiles = tiles;
    // Threads that keep their own rows keep them from one layer to the next.
    bool splitsRows = tiles >= 2 * *schedule.threads && !packsAtRunTime &&
                      (tiles * tileBytes >= panels * panelBytes ||
                       panels * panelBytes <= target.l2Bytes);
    if (!hasStaticRows && *schedule.threads > 1 && !packsAtRunTime)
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

  const Product &product;
  linalg::GenericOp op;
  const Target &target;
  Schedule schedule;
  int64_t batch = 1, m = 1, n, k;
  bool isConstant, hasStaticRows = true;
  Dot dot = Dot::Fma;
  /// Of an element as the tile reads it.
  int64_t lhsBytes = 0, rhsBytes = 0;
  /// Of one matrix, with the best tile so far.
  double cycles = 0;
};

} // namespace

LogicalResult ref::scheduleProduct(const Product &product, const Target &target,
                                   int64_t threads) {
  return ProductScheduler(product, target).run(threads);
}

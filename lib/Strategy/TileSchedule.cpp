// A product's register tile, for a given instruction. Every tile that fits is
// costed with a small model of a core.

#include "Strategy/TileModel.h"

#include "IR/MixedWeights.h"
#include "Support/Generic.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::ref;

/// How many multiply-adds the K loop should hold, to hide its own counting.
constexpr int64_t kUnrolledMultiplies = 48;

/// The hardware prefetches for a load only if it moves on by less than this.
constexpr int64_t kLongestStride = 2048;

/// Of tiles that are about as fast, the one that threads can share evenly wins.
constexpr double kTieBreak = 0.05;

constexpr int64_t kL1Ways = 8;
/// Where K is blocked. The more that fit, the less often the lhs is read.
constexpr int64_t kPanelsInL2 = 8;

constexpr int64_t kStreams = 2, kColdStreams = 4;
constexpr int64_t kLeastColumnsForStreams = 128;
constexpr int64_t kLeastStreamBytes = 8192;
/// About what memory delivers while one request is under way.
constexpr int64_t kPrefetchBytes = 2048;
/// How far ahead a lone stream from memory is best fetched.
constexpr int64_t kColdBytes = 4096;
/// Rows of an rhs up to this long are too near each other to be streams.
constexpr int64_t kShortRowBytes = 1024;

/// What small code may spend on speed: multiply-adds in a kernel, and bytes of
/// padding in its weights.
constexpr int64_t kSmallMultiplies = 4;
constexpr int64_t kSmallPadding = 128;

namespace {

class TileScheduler : ProductModel {
public:
  TileScheduler(const Product &product, const Target &target,
                ProductSchedule &schedule)
      : ProductModel(product, target, schedule), schedule(schedule) {}

  llvm::Expected<double> run() {
    if (product.blockSize() != 0 && !keepToBlocks())
      return refuse("weights in blocks are packed, with one split and no "
                    "block_depth; lanes_per_column is {0}, and unroll is {1}",
                    *schedule.lanesPerColumn, *schedule.unroll);
    if (product.op->hasAttr(kMixedAttr))
      schedule.pack = true;
    // A line of a window is straight code, so that rows can share its loads.
    if (isDepthwise && !schedule.unroll && schedule.splits <= 1 &&
        schedule.streams <= 1) {
      schedule.splits = 1;
      if (!target.savesSpace || k / taps <= kSmallMultiplies)
        schedule.unroll = std::min(k / taps, kMaxUnroll);
    }
    if (llvm::Error refusal = chooseTile())
      return refusal;
    if (llvm::Error refusal = chooseDepth())
      return refusal;
    if (!schedule.spreadColumns && gainsBySpreadColumns())
      schedule.spreadColumns = true;
    choosePrefetch();
    schedule.maskEdges = schedule.maskEdges.value_or(target.hasCheapMasks);
    return cycles;
  }

private:
  template <typename... Parts>
  static llvm::Error refuse(const char *format, Parts &&...parts) {
    return llvm::createStringError(llvm::formatv(format, parts...).str());
  }

  /// A turn of the K loop stays within a block.
  bool keepToBlocks() {
    constexpr int64_t kMostGroups = 8;
    bool agrees = true;
    auto keep = [&](auto &field, auto value) {
      agrees &= field.value_or(value) == value;
      field = value;
    };
    keep(schedule.pack, true);
    keep(schedule.lanesPerColumn, infoOf(dot).rows);
    keep(schedule.unroll,
         std::gcd(product.blockSize() / schedule.stepsPerVector(),
                  kMostGroups / infoOf(dot).rows));
    keep(schedule.blockDepth, 0);
    keep(schedule.splits, 1);
    // A narrow matrix would be much padding.
    schedule.streams = schedule.streams.value_or(
        mindsCaches() && n >= kLeastColumnsForStreams ? kColdStreams : 1);
    return agrees;
  }

  /// The ways to read the rhs that the schedule leaves open: packed, as it is,
  /// along K, or whole.
  SmallVector<TileShape> layouts(int64_t lanes) const {
    SmallVector<TileShape> all;
    auto offer = [&](TileShape tile, bool suits) {
      tile.lanes = lanes;
      if (suits && schedule.pack.value_or(tile.pack) == tile.pack &&
          schedule.lanesAlongK.value_or(tile.alongK) == tile.alongK &&
          schedule.lanesPerColumn.value_or(tile.lanesPerColumn) ==
              tile.lanesPerColumn &&
          schedule.rowsPerVector.value_or(tile.rowsPerVector) ==
              tile.rowsPerVector &&
          schedule.stepsPerLoad.value_or(tile.stepsPerLoad) ==
              tile.stepsPerLoad)
        all.push_back(tile);
    };
    const DotInfo &info = infoOf(dot);
    if (info.rows > 1 || info.saturates || isDepthwise) {
      offer({/*alongK=*/false, /*pack=*/true, info.rows}, true);
      return all;
    }
    bool suitsPlace = rhsRunsAlongN && !isConstant;
    auto offerBoth = [&](TileShape tile) {
      offer(tile, true);
      tile.pack = false;
      offer(tile, info.steps == 1 && (schedule.pack == false || suitsPlace));
    };
    TileShape plain{/*alongK=*/false, /*pack=*/true};
    offerBoth(plain);
    bool hasVectorsOfSteps =
        target.multipliesByLane && (lhsRunsAlongK || info.steps > 1);
    plain.stepsPerLoad = schedule.stepsPerLoad.value_or(
        hasVectorsOfSteps ? target.vectorBytes / (info.steps * lhsBytes) : 1);
    if (plain.stepsPerLoad > 1 && schedule.streams <= 1 && !format)
      offerBoth(plain);

    // Both of these fill the lanes that a narrow or an odd N would leave idle.
    bool sharesColumns = dot != Dot::Mla && !widensPairs() &&
                         !(dot == Dot::Fma && product.rhs.zero);
    for (int64_t lanesPerColumn : {2, 4})
      offer({/*alongK=*/false, /*pack=*/true, lanesPerColumn},
            sharesColumns && lanesPerColumn <= lanes &&
                (schedule.lanesPerColumn ||
                 (lhsRunsAlongK && (isConstant || rhsRunsAlongK))));
    int64_t rowsPerVector =
        schedule.rowsPerVector.value_or(std::min(lanes / n, m));
    offer({/*alongK=*/false, /*pack=*/false, 1, rowsPerVector},
          dot == Dot::Fma && product.rhs.elementType().isFloat() &&
              product.isPlain() && hasStaticRows && k <= lanes &&
              rowsPerVector > 1 && rowsPerVector * n <= lanes);

    // Constants lose nothing by packing, unless they are too narrow for a
    // vector.
    bool suitsK = rhsRunsAlongK && lhsRunsAlongK &&
                  (!isConstant ||
                   n * std::max<int64_t>(4, rhsBytes) < target.vectorBytes);
    offer({/*alongK=*/true, /*pack=*/false}, suitsK || all.empty());
    // The steps of a group are zipped in registers.
    offer({/*alongK=*/false, /*pack=*/false},
          info.steps > 1 && info.numbers != DotInfo::Floats && lanes > 1 &&
              (suitsPlace || schedule.lanesAlongK == false));
    return all;
  }

  SmallVector<int64_t> laneCounts() const {
    if (target.isScalar())
      return {1};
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

  int64_t bytesPerStep(const TileShape &tile) const {
    return tile.vectors * tile.lanes * infoOf(dot).steps * rhsBytes;
  }

  /// The least by which each load of the rhs moves on in a turn of the K loop.
  int64_t leastStride(const TileShape &tile) const {
    return format ? 0 : tile.splits * bytesPerStep(tile);
  }

  /// By how much a tile's cost is multiplied for the streams that it leaves
  /// idle, where it waits for memory.
  double idleness(const TileShape &tile) const {
    return format && m == 1 && tile.vectors != *schedule.streams ? 1.5 : 1;
  }

  /// How much more than half of the work the busier of two threads would get.
  double unevenness(const TileShape &tile) const {
    if (batch > 1 || m > tile.rows)
      return 0;
    int64_t half = ceilDiv(n, 2 * tile.columns()) * tile.columns();
    return static_cast<double>(std::min(half, n)) / static_cast<double>(n) -
           0.5;
  }

  /// By how much a tile's cost is multiplied for the room that it takes. Each
  /// height and width at an edge has code of its own.
  double bulk(const TileShape &tile) const {
    if (!target.savesSpace)
      return 1;
    int64_t tiles = ceilDiv(m, tile.rows), rows = tile.rows;
    if (hasStaticRows)
      rows = m % tiles == 0 ? m / tiles : 2 * (m / tiles) + 1;
    int64_t edge = n > tile.columns() ? n % tile.columns() : 0;
    int64_t multiplies =
        rows * (tile.vectors + ceilDiv(edge, tile.columnsPerVector())) *
        std::lcm(tile.splits, tile.stepsPerLoad);
    double code =
        std::max(1.0, static_cast<double>(multiplies) / kSmallMultiplies);
    if (!isConstant || !tile.pack)
      return code * code;
    auto bytesOf = [&](int64_t columns, int64_t steps) {
      return static_cast<double>(llvm::alignTo(n, columns) * rhsBytes) *
             static_cast<double>(llvm::alignTo(k / taps, steps) * taps);
    };
    double padding =
        bytesOf(tile.columns(), infoOf(dot).steps * tile.lanesPerColumn) -
        bytesOf(1, 1) * 33 / 32;
    return code * code * std::max(1.0, padding - kSmallPadding);
  }

  void consider(TileShape tile, std::optional<TileShape> &best) {
    int64_t unit = tile.columnsPerVector();
    int64_t mostVectors = tile.alongK ? tile.lanes : target.vectorRegisters;
    int64_t zipped = zippedVectors(tile);
    if (schedule.columns && (*schedule.columns % unit != 0 ||
                             *schedule.columns / unit > mostVectors))
      return;
    std::optional<int64_t> vectors;
    if (schedule.columns)
      vectors = *schedule.columns / unit;
    // More rows than L1 has ways can evict each other, and with a dynamic
    // stride each takes a general register. Short rows do neither, and a tile
    // that is one vector wide needs them. But `?` rows may be far fewer.
    bool isSmall =
        hasStaticRows && lhsRunsAlongK && k * lhsBytes <= 128 && n <= unit;
    int64_t mostRows =
        std::min({m, (isSmall ? 12 : 8) * tile.rowsPerVector, kMaxRows});
    for (int64_t rows : choices(schedule.rows, mostRows)) {
      for (int64_t width :
           choices(vectors,
                   std::min(mostVectors, ceilDiv(n, unit * zipped) * zipped))) {
        if (width % zipped != 0)
          continue;
        for (int64_t splits : choices(schedule.splits, 8)) {
          std::tie(tile.rows, tile.vectors, tile.splits) =
              std::tie(rows, width, splits);
          if (registersOf(tile) > target.vectorRegisters)
            break;
          int64_t least = std::lcm(splits, tile.stepsPerLoad * together);
          if (std::lcm(least, schedule.streams.value_or(1) * together) >
                  kMaxUnroll ||
              schedule.unroll.value_or(least) % least != 0)
            continue;
          bool isWritten = schedule.columns && (schedule.splits || splits == 1);
          if (!isWritten && width > 1 && leastStride(tile) > kLongestStride / 2)
            break;
          if (double cost = cyclesOf(tile) * bulk(tile) * idleness(tile) *
                            (1 + kTieBreak * unevenness(tile));
              !best || cost < cycles)
            std::tie(best, cycles) = std::pair(tile, cost);
        }
      }
    }
  }

  llvm::Error chooseTile() {
    SmallVector<int64_t> counts = laneCounts();
    if (schedule.lanes && !llvm::is_contained(counts, *schedule.lanes))
      return refuse("lanes is {0}, but {1} has {2}", *schedule.lanes,
                    target.cpu, llvm::make_range(counts.begin(), counts.end()));
    std::optional<TileShape> best;
    bool hasLayout = false;
    for (int64_t lanes : counts) {
      if (schedule.lanes.value_or(lanes) != lanes)
        continue;
      for (const TileShape &tile : layouts(lanes)) {
        hasLayout = true;
        consider(tile, best);
      }
    }
    if (!hasLayout)
      return refuse(
          "lanes along K read the rhs unpacked; lanes_per_column is 1, 2 "
          "or 4 and needs it packed; rows_per_vector needs unpacked "
          "floats, static sizes, and K and those rows within a vector; "
          "steps_per_load needs one lane for each column, and one stream");
    if (!best)
      return refuse("no such tile fits the {0} vector registers of {1}"
                    "; columns must fill whole vectors (along K: be at "
                    "most lanes), and unroll be a multiple of splits and of "
                    "steps_per_load",
                    target.vectorRegisters, target.cpu);
    if (best->stepsPerLoad > 1)
      schedule.stepsPerLoad = best->stepsPerLoad;
    schedule.lanesAlongK = best->alongK;
    schedule.lanesPerColumn = best->lanesPerColumn;
    schedule.rowsPerVector = best->rowsPerVector;
    schedule.pack = best->pack;
    schedule.lanes = best->lanes;
    schedule.rows = best->rows;
    schedule.columns = best->columns();
    schedule.splits = best->splits;
    return format ? llvm::Error::success() : chooseUnrolling(*best);
  }

  /// Whether the rhs comes from beyond L2, with too few rows to hide that.
  bool waitsForRhs() const {
    return mindsCaches() && m <= 4 * *schedule.rows &&
           static_cast<double>(batch) * static_cast<double>(k) *
                   static_cast<double>(n * rhsBytes) >
               static_cast<double>(target.l2Bytes);
  }

  /// Whether a few rows read a long rhs in place, as a token does the keys and
  /// the values of its past.
  bool readsColdRhs() const {
    return mindsCaches() && !isConstant && !*schedule.pack &&
           product.isPlain() && m <= kMostFewRows &&
           (waitsForRhs() || readsPast());
  }

  bool hasShortColdRows() const {
    return readsColdRhs() &&
           (*schedule.lanesAlongK ? rhsRunsAlongK : rhsRunsAlongN) &&
           (*schedule.lanesAlongK ? k : n) * rhsBytes <= kShortRowBytes;
  }

  /// Each sum then has an epilogue of its own, which only a tile that waits
  /// for memory has time for. More streams than L1 has ways evict each other.
  bool gainsBySpreadColumns() const {
    return *schedule.lanesAlongK && hasShortColdRows() &&
           *schedule.columns <= kL1Ways &&
           k >= 4 * *schedule.lanes * infoOf(dot).steps &&
           m * 64 <= 8 * rhsBytes * *schedule.lanes && product.formulas() == 0;
  }

  /// Whether each cache line of the rhs takes so many instructions that the
  /// core cannot look far enough ahead by itself.
  bool isBusyPerLine() const { return m * 64 / target.vectorBytes >= 8; }

  /// Whether streams would read so many places of the lhs that share a set of
  /// L1 that they fill it.
  bool streamsCollide(const TileShape &tile) const {
    return tile.rows * kStreams >= kL1Ways &&
           k * lhsBytes % (kStreams * target.l1Bytes / kL1Ways) == 0;
  }

  llvm::Error chooseUnrolling(const TileShape &tile) {
    // A core fetches several distant streams from memory faster than one, but
    // each has its own place in every row of the lhs.
    bool wantsStreams =
        waitsForRhs() && isConstant && !tile.alongK && tile.stepsPerLoad == 1 &&
        !streamsCollide(tile) && (m <= 2 || isBusyPerLine()) &&
        k * tile.columns() * rhsBytes >= kStreams * kLeastStreamBytes &&
        !schedule.unroll &&
        std::lcm(tile.splits, kStreams * together) <= kMaxUnroll;
    bool isCold = hasShortColdRows() && !tile.alongK &&
                  tile.stepsPerLoad == 1 && tile.rowsPerVector == 1 &&
                  !schedule.unroll &&
                  std::lcm(tile.splits, kColdStreams) <= kMaxUnroll;
    int64_t streams = schedule.streams.value_or(isCold         ? kColdStreams
                                                : wantsStreams ? kStreams
                                                               : 1);
    int64_t least =
        std::lcm(tile.splits, streams * tile.stepsPerLoad * together);
    int64_t rounds = std::max<int64_t>(
        1, std::min({kUnrolledMultiplies / (tile.rows * tile.vectors * least),
                     4 / least,
                     (kLongestStride - 1) * streams /
                         (least * bytesPerStep(tile))}));
    schedule.streams = streams;
    schedule.unroll =
        schedule.unroll.value_or(target.savesSpace ? least : least * rounds);
    if (*schedule.unroll % (streams * together) != 0 ||
        *schedule.unroll > kMaxUnroll)
      return refuse("unroll must be a multiple of splits and of streams, or "
                    "with paired_groups of twice those, and at most {0}",
                    kMaxUnroll);
    return llvm::Error::success();
  }

  /// With one panel in its half of L2, the lhs would be fetched anew for each.
  llvm::Error chooseDepth() {
    bool canWait = !*schedule.lanesAlongK && schedule.rowsPerVector == 1 &&
                   product.laneType() == product.sum.getType();
    if (schedule.blockDepth > 0 && !canWait)
      return refuse("block_depth needs one row of columns in a vector and sums "
                    "as wide as the lanes");
    int64_t turn = schedule.stepsPerVector() * *schedule.unroll;
    // Memory is then read once, and not once for each panel.
    if (!schedule.blockDepth && canWait && hasShortColdRows() &&
        n > *schedule.columns) {
      int64_t rows =
          turn * std::max<int64_t>(2, kPrefetchBytes / (turn * n * rhsBytes));
      if (k > 2 * rows)
        schedule.blockDepth = rows;
    }
    int64_t panelBytes = k * *schedule.columns * rhsBytes;
    if (schedule.blockDepth || !canWait || schedule.mostRows ||
        !mindsCaches() || m <= *schedule.rows ||
        panelBytes <= target.l2Bytes / 4)
      return llvm::Error::success();
    int64_t blocks = ceilDiv(panelBytes / taps, target.l2Bytes / kPanelsInL2);
    schedule.blockDepth = ceilDiv(k / taps, blocks * turn) * turn;
    return llvm::Error::success();
  }

  /// The hardware's own prefetcher keeps up only with a loop that does little
  /// but read along memory.
  void choosePrefetch() {
    bool needsHelp = *schedule.lanesAlongK ||
                     (isConstant && *schedule.pack && isBusyPerLine());
    int64_t distance = waitsForRhs() && needsHelp ? kPrefetchBytes : 0;
    // Weights in blocks belong to models that outgrow every cache. Their
    // streams have the hardware's help as well.
    if (format && mindsCaches())
      distance = kPrefetchBytes / 2;
    if (readsColdRhs())
      distance = schedule.streams > 1 || schedule.spreadColumns == true
                     ? 0
                     : kColdBytes;
    schedule.prefetch = schedule.prefetch.value_or(distance);
  }

  ProductSchedule &schedule;
  /// Of one matrix, with the best tile so far.
  double cycles = 0;
};

} // namespace

llvm::Expected<double> ref::chooseTile(const Product &product,
                                       const Target &target,
                                       ProductSchedule &schedule) {
  return TileScheduler(product, target, schedule).run();
}

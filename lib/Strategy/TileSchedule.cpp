// A product's instruction and register tile. Every tile that fits is costed
// with a small model of a core.

#include "Strategy/TileModel.h"

#include "Support/Generic.h"

#include <numeric>

using namespace mlir;
using namespace mlir::ref;

/// How many multiply-adds the K loop should hold, to hide its own counting.
constexpr int64_t kUnrolledMultiplies = 48;

/// The hardware prefetches for a load only if it moves on by less than this.
constexpr int64_t kLongestStride = 2048;

constexpr int64_t kStreams = 2;
constexpr int64_t kLeastStreamBytes = 8192;
/// About what memory delivers while one request is under way.
constexpr int64_t kPrefetchBytes = 2048;

namespace {

class TileScheduler : ProductModel {
public:
  TileScheduler(const Product &product, const Target &target)
      : ProductModel(product, target), op(product.op),
        schedule(ProductSchedule::of(op)) {}

  LogicalResult run() {
    if (failed(chooseDot()) || failed(chooseTile()))
      return failure();
    choosePrefetch();
    schedule.maskEdges = schedule.maskEdges.value_or(target.hasCheapMasks);
    schedule.writeTo(op);
    return success();
  }

private:
  InFlightDiagnostic refuse() {
    return emitError(op.getLoc(), "the schedule cannot be obeyed: ");
  }

  bool fitsTypes(Dot candidate) const {
    Type lhs = product.lhs.elementType(), rhs = product.rhs.elementType();
    const DotInfo &info = infoOf(candidate);
    if ((info.numbers == DotInfo::Floats) != product.sum.getType().isFloat())
      return false;
    if (info.steps == 1)
      return true;
    // Integers may be widened to what it takes.
    Type taken = info.operandType(product.laneType());
    return taken.isFloat()
               ? lhs == taken && rhs == taken
               : product.laneType().isInteger(32) &&
                     std::max(bytesOf(lhs), bytesOf(rhs)) <= bytesOf(taken);
  }

  LogicalResult chooseDot() {
    auto usable = llvm::filter_to_vector(
        target.dots, [&](Dot each) { return fitsTypes(each); });
    if (schedule.dot && !llvm::is_contained(usable, *schedule.dot))
      return refuse() << "dot is \"" << infoOf(*schedule.dot).name
                      << "\", but for these "
                      << "types " << target.cpu << " has \""
                      << llvm::join(llvm::map_range(usable,
                                                    [](Dot each) {
                                                      return infoOf(each).name;
                                                    }),
                                    "\", \"")
                      << "\"";
    // One row cannot pay for packing floats, which a longer step would need.
    bool staysInPlace = product.sum.getType().isFloat() && !isConstant &&
                        !rhsRunsAlongK && m <= 2 && schedule.pack != true;
    dot = *(schedule.dot = schedule.dot.value_or(
                staysInPlace ? Dot::Fma : usable.front()));
    rhsBytes = bytesOf(product.rhs.elementType());
    if (dot == Dot::Fma || rhsIsAsWideAsSums())
      lhsBytes = bytesOf(product.sum.getType());
    else
      lhsBytes = infoOf(dot).steps == 4 ? 1 : 2;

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
              tile.rowsPerVector)
        all.push_back(tile);
    };
    offer({/*alongK=*/false, /*pack=*/true}, true);
    offer({/*alongK=*/false, /*pack=*/false},
          infoOf(dot).steps == 1 &&
              (schedule.pack == false || (rhsRunsAlongN && !isConstant)));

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
              hasStaticRows && k <= lanes && rowsPerVector > 1 &&
              rowsPerVector * n <= lanes);

    // Constants lose nothing by packing, unless they are too narrow for a
    // vector.
    bool suitsK = rhsRunsAlongK && lhsRunsAlongK &&
                  (!isConstant ||
                   n * std::max<int64_t>(4, rhsBytes) < target.vectorBytes);
    offer({/*alongK=*/true, /*pack=*/false}, suitsK || all.empty());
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

  int64_t bytesPerStep(const TileShape &tile) const {
    return tile.vectors * tile.lanes * infoOf(dot).steps * rhsBytes;
  }

  void consider(TileShape tile, std::optional<TileShape> &best) {
    int64_t unit = tile.columnsPerVector();
    int64_t mostVectors = tile.alongK ? tile.lanes : target.vectorRegisters;
    if (schedule.columns && (*schedule.columns % unit != 0 ||
                             *schedule.columns / unit > mostVectors))
      return;
    std::optional<int64_t> vectors;
    if (schedule.columns)
      vectors = *schedule.columns / unit;
    // More rows than L1 has ways can evict each other, and with a dynamic
    // stride each takes a general register. Short rows do neither, and a tile
    // that is one vector wide needs them.
    bool isSmall = lhsRunsAlongK && k * lhsBytes <= 128 && n <= unit;
    int64_t mostRows =
        std::min({m, (isSmall ? 12 : 8) * tile.rowsPerVector, kMaxRows});
    for (int64_t rows : choices(schedule.rows, mostRows)) {
      for (int64_t width :
           choices(vectors, std::min(mostVectors, ceilDiv(n, unit)))) {
        for (int64_t splits : choices(schedule.splits, 8)) {
          std::tie(tile.rows, tile.vectors, tile.splits) =
              std::tie(rows, width, splits);
          if (registersOf(tile) > target.vectorRegisters)
            break;
          int64_t turn = std::lcm(splits, schedule.streams.value_or(1));
          if (turn > kMaxUnroll ||
              schedule.unroll.value_or(splits) % splits != 0)
            continue;
          bool isWritten = schedule.columns && (schedule.splits || splits == 1);
          if (!isWritten && width > 1 &&
              splits * bytesPerStep(tile) > kLongestStride / 2)
            break;
          if (double cost = cyclesOf(tile); !best || cost < cycles)
            std::tie(best, cycles) = std::pair(tile, cost);
        }
      }
    }
  }

  LogicalResult chooseTile() {
    if (schedule.lanes && !llvm::is_contained(laneCounts(), *schedule.lanes))
      return refuse() << "lanes is " << *schedule.lanes << ", but "
                      << target.cpu << " has " << laneCounts();
    std::optional<TileShape> best;
    bool hasLayout = false;
    for (int64_t lanes : laneCounts()) {
      if (schedule.lanes.value_or(lanes) != lanes)
        continue;
      for (const TileShape &tile : layouts(lanes)) {
        hasLayout = true;
        consider(tile, best);
      }
    }
    if (!hasLayout)
      return refuse()
             << "lanes along K read the rhs unpacked; lanes_per_column is 1, 2 "
                "or 4 and needs it packed; rows_per_vector needs unpacked "
                "floats, static sizes, and K and those rows within a vector";
    if (!best)
      return refuse() << "no such tile fits the " << target.vectorRegisters
                      << " vector registers of " << target.cpu
                      << "; columns must fill whole vectors (along K: be at "
                         "most lanes), and unroll be a multiple of splits";
    schedule.lanesAlongK = best->alongK;
    schedule.lanesPerColumn = best->lanesPerColumn;
    schedule.rowsPerVector = best->rowsPerVector;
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

  /// Whether each cache line of the rhs takes so many instructions that the
  /// core cannot look far enough ahead by itself.
  bool isBusyPerLine() const { return m * 64 / target.vectorBytes >= 8; }

  LogicalResult chooseUnrolling(const TileShape &tile) {
    // A core fetches several distant streams from memory faster than one, but
    // each has its own place in every row of the lhs.
    bool wantsStreams =
        waitsForRhs() && isConstant && !tile.alongK &&
        (m <= 2 || isBusyPerLine()) &&
        k * tile.columns() * rhsBytes >= kStreams * kLeastStreamBytes &&
        !schedule.unroll && std::lcm(tile.splits, kStreams) <= kMaxUnroll;
    int64_t streams = schedule.streams.value_or(wantsStreams ? kStreams : 1);
    int64_t least = std::lcm(tile.splits, streams);
    int64_t rounds = std::max<int64_t>(
        1, std::min({kUnrolledMultiplies / (tile.rows * tile.vectors * least),
                     4 / least,
                     (kLongestStride - 1) * streams /
                         (least * bytesPerStep(tile))}));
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
    bool needsHelp = *schedule.lanesAlongK ||
                     (isConstant && *schedule.pack && isBusyPerLine());
    schedule.prefetch = schedule.prefetch.value_or(
        waitsForRhs() && needsHelp ? kPrefetchBytes : 0);
  }

  ProductOp op;
  ProductSchedule schedule;
  /// Of one matrix, with the best tile so far.
  double cycles = 0;
};

} // namespace

LogicalResult ref::scheduleTile(const Product &product, const Target &target) {
  return TileScheduler(product, target).run();
}

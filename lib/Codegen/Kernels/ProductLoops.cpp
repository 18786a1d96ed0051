// The loops around a product's register tiles. A task is one block of rows and
// one block of columns of one matrix; threads share out the tasks.

#include "Codegen/Kernels/StripReader.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ref;

/// How many tiles a task is taken to have where its rows are a `?`.
constexpr int64_t kTilesOfUnknownRows = 8;
/// A lower tile would save little: it would wait for its sums.
constexpr int64_t kLowestTile = 4;
/// Tiles of one height are rare if they are one in so many at most.
constexpr int64_t kRareShare = 6;
/// A tile's sums take about so many times as long as the rest of it.
constexpr int64_t kWorkOfSums = 8;

namespace {

class ProductLoops {
public:
  explicit ProductLoops(const ProductKernel &kernel)
      : kernel(kernel), product(kernel.product), schedule(kernel.schedule),
        b(kernel.b), n(kernel.sizeOf(product.n)),
        panels(layoutOf(kernel).panels),
        panelSize(product.blockSize() != 0
                      ? widenedPanelBytes(product, schedule)
                      : layoutOf(kernel).panelSize()) {
    std::tie(batchGroups, rowGroups) = product.batchAndRows();
    rowLoop = rowGroups.empty() ? product.m : rowGroups.back().back();
    for (const LoopGroup &group : rowGroups)
      m = m * rowCounts.emplace_back(kernel.sizeOf(group));
    tiles = ceilDiv(m, *schedule.rows);
    if (kernel.scratch)
      scratch.emplace(b, kernel.scratch);
    if (kernel.waits())
      waiting.emplace(b, kernel.waiting);
  }

  void emit() {
    // Such a product has one matrix and one thread, and keeps all its panels.
    if (Value repack = product.sum.getRepack(); repack && scratch)
      scf::IfOp::create(b, repack, [&](OpBuilder &, Location) {
        packPanels(kernel, Position(product.k + 1), [&](PanelVisitor visit) {
          forEachPanel({0, panels}, &*scratch, scratch->offset, visit);
        });
        scf::YieldOp::create(b);
      });
    std::optional<int64_t> most = tilesPerBlock(schedule);
    Index rowBlocks = most ? ceilDiv(tiles, *most) : min(tiles, 1);
    Index columnBlocks = ceilDiv(panels, panelsPerBlock(schedule));
    SmallVector<Index> counts =
        llvm::map_to_vector(batchGroups, [&](const LoopGroup &group) {
          return kernel.sizeOf(group);
        });
    counts.append({rowBlocks, columnBlocks});
    Index tasks = 1;
    for (const Index &count : counts)
      tasks = tasks * count;

    Interval own = kernel.share.of(tasks);
    if (product.isRead && batchGroups.empty() && !kernel.share.parts.is(1))
      own = kernel.share.byWork(b, tasks, [&](const Index &task) {
        return workOf(Share{task / columnBlocks, rowBlocks}.of(tiles));
      });
    forEach(b, own, 1, [&](const Index &task) {
      SmallVector<Index> indices = delinearize(task, counts);
      Interval panelRange =
          Share{indices.pop_back_val(), columnBlocks}.of(panels);
      Interval tileRange = Share{indices.pop_back_val(), rowBlocks}.of(tiles);
      // With one panel to a block, say so: the loop over panels then vanishes.
      if (panelsPerBlock(schedule) == 1)
        panelRange.end = panelRange.begin + 1;
      Position batch(product.k + 1);
      for (auto [group, index] : llvm::zip_equal(batchGroups, indices))
        batch[group.back()] = index;
      emitTask(batch, tileRange, panelRange);
    });
  }

private:
  void forEachPanel(const Interval &range, const Buffer *packed,
                    const Index &firstPanelAt, PanelVisitor visit) {
    forEachColumns(range, [&](const Index &panel, const Extent &columns) {
      if (schedule.spreadColumns == true && *schedule.lanesAlongK &&
          !product.rhs.zero && columns.width == *schedule.columns &&
          !columns.count)
        return visit({panel, columns, nullptr, 0, n / columns.width});
      visit({panel * *schedule.columns, columns, packed,
             packed ? firstPanelAt + panel * panelSize : 0});
    });
  }

  void emitTask(const Position &batch, const Interval &tileRange,
                const Interval &panelRange) {
    const Buffer *packed = nullptr;
    Index firstPanelAt;
    bool packsBlock = scratch && !product.sum.getRepack();
    if (scratch) {
      packed = &*scratch;
      firstPanelAt =
          scratch->offset - (packsBlock ? panelRange.begin * panelSize : 0);
    } else if (product.op.getPacked()) {
      const Operand *rhs = kernel.operand(product.rhs.operand);
      packed = &rhs->buffer;
      firstPanelAt = rhs->at(batch);
    }
    auto forEachOwnPanel = [&](PanelVisitor visit) {
      forEachPanel(panelRange, packed, firstPanelAt, visit);
    };
    if (packsBlock && product.blockSize() != 0)
      forEachOwnPanel(
          [&](const Panel &panel) { StripReader(kernel, panel).widen(); });
    else if (packsBlock)
      packPanels(kernel, batch, forEachOwnPanel);
    auto emitTiles = [&](Depth depth, const Index &tile, const Rows &rows) {
      // A cast or a group may have taken a static size away since then.
      if (schedule.rowsPerVector > 1 && (m * n).known() &&
          rowGroups.size() <= 1 && panelSize.known() > 0)
        return emitStackedTile(kernel, batch, rows);
      forEachOwnPanel([&](const Panel &panel) {
        Index inBlock =
            panel.firstColumn / *schedule.columns - panelRange.begin;
        SmallVector<Upcoming> upcoming;
        if (schedule.prefetchNext == true && !waiting && panels.known() &&
            panelSize.known()) {
          addNextRows(upcoming, rows, inBlock);
          if (packsBlock && tiles.known() && !product.op.getPacked())
            addNextMatrix(upcoming, batch,
                          tile * panels + panelRange.begin + inBlock);
        }
        if (schedule.prefetchBlock == true && packed && panelSize.known() &&
            product.blockSize() == 0)
          addNextBlock(upcoming, panel, depth, tile - tileRange.begin);
        if (waiting)
          depth.at =
              waiting->offset +
              ((tile - tileRange.begin) * (panelRange.end - panelRange.begin) +
               inBlock) *
                  lanesPerTile(schedule);
        emitTile(kernel, batch, rows, panel, depth, upcoming);
      });
    };
    Index blocks = depthBlocks();
    forEach(b, {0, blocks}, 1, [&](const Index &block) {
      forEachRows(batch, tileRange, [&](const Index &tile, const Rows &rows) {
        emitTiles({block, blocks, waiting ? &*waiting : nullptr, 0}, tile,
                  rows);
      });
    });
  }

  /// A short last group is no block of its own.
  Index depthBlocks() const {
    if (!waiting)
      return 1;
    return kernel.taps() *
           max(1, ceilDiv(kernel.sizeOf(product.k) / stepsPerGroup(schedule),
                          *groupsPerBlock(kernel).known()));
  }

  /// The first tiles of a task share out the panels one block on, along K or
  /// else N. Past the last block lie the weights of the next product.
  void addNextBlock(SmallVectorImpl<Upcoming> &upcoming, const Panel &panel,
                    const Depth &depth, const Index &inTask) const {
    int64_t sharers = std::min(tiles.known().value_or(kTilesOfUnknownRows),
                               tilesPerBlock(schedule).value_or(INT64_MAX));
    Index piece =
        waiting ? layoutOf(kernel).offsetOf(groupsPerBlock(kernel)) : panelSize;
    int64_t share = llvm::divideCeilSigned(*piece.known(), sharers);
    Index next = panel.offset + (depth.block + 1) % depth.blocks * piece +
                 (depth.block + 1) / depth.blocks *
                     min(panels, panelsPerBlock(schedule)) * panelSize;
    upcoming.push_back(
        {panel.packed, next + min(inTask, sharers - 1) * share, share});
  }

  /// The panels of a block share out the lhs of the next tile.
  void addNextRows(SmallVectorImpl<Upcoming> &upcoming, const Rows &rows,
                   const Index &inBlock) const {
    const Operand &lhs = *kernel.operand(product.lhs.operand);
    int64_t k = *kernel.sizeOf(product.k).known();
    if (!lhs.strides[rowLoop].is(k))
      return;
    Position position = rows.positions.back();
    position[rowLoop] = position[rowLoop] + 1;
    int64_t share = llvm::divideCeilSigned(
        k * *schedule.rows,
        std::min(*panels.known(), panelsPerBlock(schedule)));
    upcoming.push_back(
        {&lhs.buffer, lhs.at(position) + inBlock * share, share});
  }

  /// All tiles of a matrix share out the rhs that is to be packed next.
  void addNextMatrix(SmallVectorImpl<Upcoming> &upcoming, const Position &batch,
                     const Index &inMatrix) const {
    const Operand &rhs = *kernel.operand(product.rhs.operand);
    int64_t size = *kernel.sizeOf({product.n, product.k}).known();
    if (batchGroups.empty() || !rhs.strides[batchGroups.back().back()].is(size))
      return;
    int64_t share = llvm::divideCeilSigned(size, *(tiles * panels).known());
    upcoming.push_back(
        {&rhs.buffer, rhs.at(batch) + size + inMatrix * share, share});
  }

  /// The whole panels, then the edge: narrower if N is static, else masked.
  void forEachColumns(const Interval &range,
                      function_ref<void(const Index &, const Extent &)> visit) {
    int64_t columns = *schedule.columns;
    Index whole = n / columns, rest = n % columns;
    if (!whole.is(0))
      forEach(b, {range.begin, rest.is(0) ? range.end : min(range.end, whole)},
              1, [&](const Index &panel) { visit(panel, {columns}); });
    if (!rest.is(0))
      forEach(b, {whole, range.end}, 1, [&](const Index &) {
        visit(whole,
              rest.known() ? Extent{*rest.known()} : Extent{columns, rest});
      });
  }

  Position positionOf(Position batch, const Index &row) const {
    for (auto [group, index] :
         llvm::zip_equal(rowGroups, delinearize(row, rowCounts)))
      batch[group.back()] = index;
    return batch;
  }

  /// One row stands for each tile.
  Index workOf(const Interval &range) const {
    Values work =
        forEach(b, range, 1, {Index(1).build(b)},
                [&](const Index &tile, const Values &before) {
                  Index read = anyIsRead(
                      positionOf(Position(product.k + 1), tile * m / tiles));
                  return Values{
                      (Index(b, before[0]) + read * kWorkOfSums + 1).build(b)};
                });
    return {b, work[0]};
  }

  Index anyIsRead(ArrayRef<Position> rows) const {
    const Operand &flags = *kernel.operand(product.isRead);
    Value any = integerConstant(b, flags.buffer.bitsType(), 0);
    for (const Position &row : rows)
      any = b.createOrFold<arith::OrIOp>(flags.buffer.load(flags.at(row)), any);
    return {b, convertElements(b, any, b.getIndexType())};
  }

  /// Static rows are spread evenly over tiles of two heights, as a short last
  /// tile could not hide the latency of its sums. With dynamic rows, the last
  /// tile repeats the last row, and is a lower one if that holds them.
  void forEachRows(const Position &batch, const Interval &range,
                   function_ref<void(const Index &, const Rows &)> visit) {
    auto emitTile = [&](const Index &tile, const Index &first, int64_t height) {
      // Rows that are sure to share a line lie a constant distance apart.
      bool isInLine = m.known() && *m.known() == *tiles.known() * height &&
                      height > 1 && *rowCounts.back().known() % height == 0;
      Position top = positionOf(batch, first);
      auto positionOfRow = [&](const Index &row) {
        if (!isInLine && !row.is(0))
          return positionOf(batch,
                            m.known() ? first + row : min(first + row, m - 1));
        Position position = top;
        position[rowLoop] = position[rowLoop] + row;
        return position;
      };
      Rows rows{rowLoop,
                llvm::map_to_vector<0>(llvm::seq(height), positionOfRow),
                positionOfRow};
      if (m.known()) {
        int64_t all = *tiles.known(), taller = *m.known() % all;
        rows.areRare =
            kRareShare * (height > *m.known() / all ? taller : all - taller) <=
            all;
      }
      if (product.isRead)
        rows.areRead = anyIsRead(rows.positions);
      visit(tile, rows);
    };
    auto emitTiles = [&](const Interval &some, int64_t height, int64_t shift) {
      forEach(b, some, 1, [&](const Index &tile) {
        emitTile(tile, tile * height + shift, height);
      });
    };
    int64_t full = *schedule.rows;
    if (!m.known() && full <= kLowestTile)
      return emitTiles(range, full, 0);
    if (!m.known()) {
      Index taller = ceilDiv(max(m - kLowestTile, 0), full);
      emitTiles({range.begin, min(range.end, taller)}, full, 0);
      return forEach(
          b, {max(range.begin, taller), range.end}, 1,
          [&](const Index &tile) { emitTile(tile, tile * full, kLowestTile); });
    }
    int64_t height = *m.known() / *tiles.known();
    int64_t taller = *m.known() % *tiles.known();
    if (taller == 0)
      return emitTiles(range, height, 0);
    emitTiles({range.begin, min(range.end, taller)}, height + 1, 0);
    emitTiles({max(range.begin, taller), range.end}, height, taller);
  }

  const ProductKernel &kernel;
  const Product &product;
  const ProductSchedule &schedule;
  OpsBuilder &b;
  Index n, panels, panelSize, m = 1, tiles;
  SmallVector<LoopGroup> batchGroups, rowGroups;
  SmallVector<Index> rowCounts;
  unsigned rowLoop = 0;
  std::optional<Buffer> scratch, waiting;
};

} // namespace

/// The first of the variants that holds the rows, or else the op's own
/// schedule.
static Values emitFirstThatHolds(const ProductKernel &kernel, const Index &rows,
                                 ArrayRef<ProductSchedule> variants) {
  if (variants.empty()) {
    ProductLoops(kernel).emit();
    return {};
  }
  auto emitOthers = [&] {
    return emitFirstThatHolds(kernel, rows, variants.drop_front());
  };
  ProductKernel few = kernel;
  few.schedule = variants[0];
  // The scratch is sized for the op's own blocks.
  few.scratch = {};
  if (*few.schedule.pack && !kernel.product.op.getPacked())
    return emitOthers();
  return ifEqual(
      kernel.b, min(rows, *few.schedule.mostRows), rows,
      [&] { return emitFirstThatHolds(few, rows, {}); }, emitOthers);
}

void ref::emitProduct(const ProductKernel &kernel) {
  Value all = kernel.product.sum.getAllRows();
  emitFirstThatHolds(kernel,
                     all ? Index(kernel.b, all)
                         : kernel.sizeOf(kernel.product.rowLoops()),
                     kernel.schedule.variants());
}

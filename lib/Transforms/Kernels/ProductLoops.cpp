// The loops around a product's register tiles. A task is one block of rows and
// one block of columns of one matrix; threads share out the tasks.

#include "Transforms/Kernels/Tile.h"

using namespace mlir;
using namespace mlir::ref;

static int64_t panelsPerBlock(const Schedule &schedule) {
  return llvm::divideCeilSigned(*schedule.blockColumns, *schedule.columns);
}

static Index panelElements(const Index &k, const Schedule &schedule) {
  int64_t steps = schedule.stepsPerVector();
  return ceilDiv(k, steps) * (steps * *schedule.columns);
}

Index ref::scratchElements(OpsBuilder &b, const Product &product,
                           const Schedule &schedule) {
  linalg::GenericOp op = product.op;
  if (!*schedule.pack || op->hasAttr(kPackedAttr))
    return 0;
  SmallVector<Range> loops =
      cast<linalg::LinalgOp>(*op).createLoopRanges(b, b.getLoc());
  Index panels = ceilDiv(Index(b, loops[product.n].size), *schedule.columns);
  return min(panels, panelsPerBlock(schedule)) *
         panelElements(Index(b, loops[product.k].size), schedule);
}

namespace {

class ProductLoops {
public:
  ProductLoops(const Kernel &kernel, const Product &product)
      : kernel(kernel), product(product), schedule(kernel.schedule),
        b(kernel.b), n(kernel.sizeOf(product.n)),
        panels(ceilDiv(n, *schedule.columns)),
        panelSize(panelElements(kernel.sizeOf(product.k), schedule)) {
    LoopGroup rows;
    std::tie(batchGroups, rows) = product.batchAndRows();
    rowLoop = rows.empty() ? product.m : rows.back();
    m = kernel.sizeOf(rows);
    tiles = ceilDiv(m, *schedule.rows);
    if (kernel.scratch)
      scratch.emplace(b, kernel.scratch);
  }

  void emit() {
    Index rowBlocks =
        *schedule.blockRows == 0
            ? min(tiles, 1)
            : ceilDiv(tiles, llvm::divideCeilSigned(*schedule.blockRows,
                                                    *schedule.rows));
    Index columnBlocks = ceilDiv(panels, panelsPerBlock(schedule));
    SmallVector<Index> counts =
        llvm::map_to_vector(batchGroups, [&](const LoopGroup &group) {
          return kernel.sizeOf(group);
        });
    counts.append({rowBlocks, columnBlocks});
    Index tasks = 1;
    for (const Index &count : counts)
      tasks = tasks * count;

    forEach(b, kernel.share.of(tasks), 1, [&](const Index &task) {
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
  static SmallVector<Index> delinearize(Index flat, ArrayRef<Index> counts) {
    SmallVector<Index> indices(counts.size());
    const auto *outermost =
        llvm::find_if(counts, [](const Index &count) { return !count.is(1); });
    for (size_t i = counts.size(); i-- > 0;) {
      if (&counts[i] == outermost) {
        indices[i] = flat;
        break;
      }
      indices[i] = flat % counts[i];
      flat = flat / counts[i];
    }
    return indices;
  }

  void emitTask(const Position &batch, const Interval &tileRange,
                const Interval &panelRange) {
    const Buffer *packed = nullptr;
    Index firstPanelAt;
    if (scratch) {
      packed = &*scratch;
      firstPanelAt = scratch->offset + kernel.share.part * scratch->strides[0] -
                     panelRange.begin * panelSize;
    } else if (product.op->hasAttr(kPackedAttr)) {
      const Operand *rhs = kernel.operand(product.rhs.operand);
      packed = &rhs->buffer;
      firstPanelAt = rhs->at(batch);
    }
    auto forEachPanel = [&](PanelVisitor visit) {
      forEachColumns(panelRange,
                     [&](const Index &panel, const Extent &columns) {
                       visit({panel * *schedule.columns, columns, packed,
                              packed ? firstPanelAt + panel * panelSize : 0});
                     });
    };
    if (scratch)
      packPanels(kernel, product, batch, forEachPanel);
    forEachRows(tileRange, [&](const Index &tile, const Rows &rows) {
      // A cast may have taken a static size away since it was scheduled.
      if (schedule.rowsPerVector > 1 && (m * n).known() && panelSize.known())
        return emitStackedTile(kernel, product, batch, rows);
      forEachPanel([&](const Panel &panel) {
        SmallVector<Upcoming> upcoming;
        if (schedule.prefetchNext == true && tiles.known() && panels.known() &&
            panelSize.known()) {
          Index inBlock =
              panel.firstColumn / *schedule.columns - panelRange.begin;
          addNextRows(upcoming, batch, rows, inBlock);
          addNextMatrix(upcoming, batch,
                        tile * panels + panelRange.begin + inBlock);
        }
        emitTile(kernel, product, batch, rows, panel, upcoming);
      });
    });
  }

  /// The panels of a block share out the lhs of the next tile.
  void addNextRows(SmallVectorImpl<Upcoming> &upcoming, Position position,
                   const Rows &rows, const Index &inBlock) const {
    const Operand &lhs = *kernel.operand(product.lhs.operand);
    int64_t k = *kernel.sizeOf(product.k).known();
    if (!lhs.strides[rowLoop].is(k))
      return;
    position[rowLoop] = rows.indices.back() + 1;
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
    if (!scratch || batchGroups.empty() ||
        !rhs.strides[batchGroups.back().back()].is(size))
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

  /// Static rows are spread evenly over tiles of two heights, as a short last
  /// tile could not hide the latency of its sums. With dynamic rows, the last
  /// tile repeats the last row, unless that is its only one.
  void forEachRows(const Interval &range,
                   function_ref<void(const Index &, const Rows &)> visit) {
    auto emitTiles = [&](const Interval &some, int64_t height, int64_t shift) {
      forEach(b, some, 1, [&](const Index &tile) {
        Index first = tile * height + shift;
        Rows rows{rowLoop, {}};
        for (int64_t row : llvm::seq(height))
          rows.indices.push_back(
              m.known() || row == 0 ? first + row : min(first + row, m - 1));
        visit(tile, rows);
      });
    };
    if (!m.known() && *schedule.rows == 1)
      return emitTiles(range, 1, 0);
    if (!m.known()) {
      Index taller = ceilDiv(m - 1, *schedule.rows);
      emitTiles({range.begin, min(range.end, taller)}, *schedule.rows, 0);
      return forEach(
          b, {max(range.begin, taller), range.end}, 1,
          [&](const Index &tile) { visit(tile, {rowLoop, {m - 1}}); });
    }
    int64_t height = *m.known() / *tiles.known();
    int64_t taller = *m.known() % *tiles.known();
    if (taller == 0)
      return emitTiles(range, height, 0);
    emitTiles({range.begin, min(range.end, taller)}, height + 1, 0);
    emitTiles({max(range.begin, taller), range.end}, height, taller);
  }

  const Kernel &kernel;
  const Product &product;
  const Schedule &schedule;
  OpsBuilder &b;
  Index n, panels, panelSize, m, tiles;
  SmallVector<LoopGroup> batchGroups;
  unsigned rowLoop = 0;
  std::optional<Buffer> scratch;
};

} // namespace

void ref::emitProduct(const Kernel &kernel, const Product &product) {
  ProductLoops(kernel, product).emit();
}

// The layouts and matrices here are copies, which no store can be taken to
// change.

#include "Memory/Panels.h"

#include "System/Mappings.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ref;
using Layout = PanelLayout<int64_t>;

/// How much of K is packed at a time, so that both sides stay in cache.
constexpr int64_t kDepthOfPiece = 64;

template <size_t Bytes>
static void writeElements(Layout layout, Matrix from, char *packed) {
  int64_t pieces = llvm::divideCeilSigned(from.k, kDepthOfPiece),
          steps = layout.steps;
  int64_t turnsInMemory = kMostResidentBytes / (layout.columns * kDepthOfPiece *
                                                static_cast<int64_t>(Bytes));
  for (int64_t turn : llvm::seq(layout.panels * pieces)) {
    if ((turn + 1) % turnsInMemory == 0)
      refops::evict(from.bytes.bytes);
    // In the order of the source.
    auto [panel, piece] =
        from.columnStride > from.depthStride
            ? std::pair(turn / pieces, turn % pieces)
            : std::pair(turn % layout.panels, turn / layout.panels);
    int64_t start = panel * layout.columns;
    int64_t width = std::min(layout.columns, from.n - start);
    for (int64_t depth :
         llvm::seq(piece * kDepthOfPiece,
                   std::min(from.k, (piece + 1) * kDepthOfPiece))) {
      char *to = packed + (panel * layout.panelSize() +
                           layout.offsetOf(depth / steps) + depth % steps) *
                              Bytes;
      if (from.columnStride == 1 && steps == 1 && !from.bytes.isSplat)
        std::memcpy(to, from.at(start, depth), width * Bytes);
      else
        for (int64_t column = 0; column < width; ++column)
          std::memcpy(to + column * steps * Bytes,
                      from.at(start + column, depth), Bytes);
    }
  }
}

static void fillSpares(Layout layout, int64_t k, int64_t vector,
                       int8_t *panel) {
  auto *list = reinterpret_cast<int32_t *>(panel + layout.listOffset(vector));
  int64_t column = vector * layout.lanes, bytes = layout.lanes * layout.steps;
  for (int64_t group : llvm::seq(layout.groups)) {
    // A short last group starts early, so that the lhs has all its steps.
    int64_t start = std::min(group * layout.steps, k - layout.steps),
            shift = group * layout.steps - start;
    auto nextSpare = [&] {
      list[++list[0]] = static_cast<int32_t>(start);
      return panel +
             layout.offsetOf(layout.firstSpare() + list[0] - 1, column) + shift;
    };
    int8_t *own = panel + layout.offsetOf(group, column);
    if (canSaturate({own}, bytes)) {
      int8_t *spare = nextSpare();
      for (int64_t i = 1; i < bytes; i += 2)
        if (std::abs(own[i - 1] + own[i]) > kMostUnsaturated)
          std::swap(own[i], spare[i]);
    }
    if (layout.isPaired && group % 2 != 0 && shift == 0 &&
        canSaturate({own - layout.offsetOf(1), own}, bytes))
      std::swap_ranges(own, own + bytes, nextSpare());
  }
}

void ref::writePanels(const Layout &layout, const Matrix &from, char *packed) {
  int64_t width = from.bytes.elementBytes;
  auto *write = width == 1   ? writeElements<1>
                : width == 2 ? writeElements<2>
                : width == 4 ? writeElements<4>
                             : writeElements<8>;
  write(layout, from, packed);
  if (layout.spares > 0)
    for (int64_t panel : llvm::seq(layout.panels))
      for (int64_t vector : llvm::seq(layout.columns / layout.lanes))
        fillSpares(layout, from.k, vector,
                   reinterpret_cast<int8_t *>(packed) +
                       panel * layout.panelSize());
}

template <typename Tap, typename Element>
static void mixPanels(const MixedWeights &weights, Layout layout, int64_t n,
                      int64_t k, char *packed) {
  constexpr int64_t kLanes = 16;
  using Columns [[gnu::vector_size(kLanes * sizeof(float))]] = float;
  ConstantBytes source = *ConstantBytes::of(weights.taps);
  size_t count = weights.places.size();
  // Most shares are 0.
  std::vector<SmallVector<std::pair<size_t, float>>> mixes(
      weights.shares.size() / count);
  for (auto [index, share] : llvm::enumerate(weights.shares))
    if (share != 0)
      mixes[index / count].emplace_back(index % count, share);

  std::vector<std::array<float, kLanes>> taps(count);
  for (int64_t first = 0, width = 0; first < n; first += width) {
    int64_t inPanel = first % layout.columns;
    width = std::min({kLanes, layout.columns - inPanel, n - first});
    for (int64_t depth : llvm::seq(k)) {
      for (int64_t lane = 0; lane < width; ++lane) {
        int64_t column = first + lane, origin = column * weights.columnStep +
                                                depth * weights.depthStep;
        auto zero = static_cast<float>(
            weights.zeros[weights.zeros.size() == 1 ? 0 : column]);
        for (size_t tap = 0; tap < count; ++tap) {
          Tap value;
          std::memcpy(&value, source.element(origin + weights.places[tap]),
                      sizeof value);
          taps[tap][lane] = static_cast<float>(value) - zero;
        }
      }
      Element *to = reinterpret_cast<Element *>(packed) +
                    first / layout.columns * layout.panelSize() +
                    layout.offsetOf(depth / layout.steps, inPanel) +
                    depth % layout.steps;
      for (const auto &mix : mixes) {
        Columns sums{}, one;
        for (auto [tap, share] : mix) {
          std::memcpy(&one, taps[tap].data(), sizeof one);
          sums += share * one;
        }
        if (std::is_same_v<Element, float> && layout.steps == 1 &&
            width == kLanes)
          std::memcpy(to, &sums, sizeof sums);
        else
          for (int64_t lane = 0; lane < width; ++lane)
            to[lane * layout.steps] = static_cast<Element>(sums[lane]);
        to += layout.panels * layout.panelSize();
      }
    }
  }
  refops::evict(source.bytes);
}

void ref::writePanels(const MixedWeights &weights, const Layout &layout,
                      int64_t n, int64_t k, char *packed) {
  auto *write = ConstantBytes::of(weights.taps)->elementBytes > 1
                    ? mixPanels<float, float>
                : weights.isSigned ? mixPanels<int8_t, int16_t>
                                   : mixPanels<uint8_t, int16_t>;
  write(weights, layout, n, k, packed);
}

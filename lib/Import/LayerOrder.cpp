#include "Import/LayerOrder.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

namespace mlir::ref::importer {

using Sources = llvm::function_ref<llvm::SmallVector<size_t>(size_t)>;

/// Each layer after its sources. A model can be too deep for recursion.
static std::vector<size_t>
sourcesFirst(size_t count, llvm::ArrayRef<size_t> roots, Sources sourcesOf) {
  std::vector<size_t> order;
  llvm::BitVector isSeen(count);
  std::vector<std::pair<size_t, llvm::SmallVector<size_t>>> path;
  auto enter = [&](size_t layer) {
    if (!isSeen[layer])
      path.emplace_back(layer, sourcesOf(layer));
    isSeen.set(layer);
  };
  for (size_t root : roots) {
    for (enter(root); !path.empty();) {
      if (!path.back().second.empty()) {
        enter(path.back().second.pop_back_val());
        continue;
      }
      order.push_back(path.back().first);
      path.pop_back();
    }
  }
  return order;
}

std::vector<size_t> orderLayers(size_t count, llvm::ArrayRef<size_t> wanted,
                                Sources sourcesOf) {
  std::vector<size_t> needed = sourcesFirst(count, wanted, sourcesOf);
  llvm::sort(needed);
  return sourcesFirst(count, needed, sourcesOf);
}

} // namespace mlir::ref::importer

#include "Import/Refusal.h"

#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::ref::importer {

static std::string abridged(llvm::StringRef text, size_t most) {
  return refops::printable(text.take_front(most)) +
         (text.size() > most ? "..." : "");
}

void require(llvm::Error error) {
  if (error)
    throw Refusal{llvm::toString(std::move(error))};
}

void requireFewLayers(size_t count) {
  require(count <= kMaxLayers,
          "the model has more layers than the limit of {0}", kMaxLayers);
}

std::string quoted(llvm::StringRef name) {
  return "'" + abridged(name, 200) + "'";
}

void aboutTensor(llvm::StringRef name, llvm::function_ref<void()> read) {
  try {
    read();
  } catch (const Refusal &refusal) {
    refuse("tensor {0}: {1}", quoted(name), refusal.reason);
  }
}

void LayerLog::attempt(llvm::StringRef op, llvm::StringRef layer,
                       llvm::function_ref<void()> import) {
  requireFewLayers(++attempts);
  try {
    import();
  } catch (const Refusal &refusal) {
    refused[{abridged(op, 100), refusal.reason}].insert(quoted(layer));
  }
}

std::string LayerLog::apart(llvm::function_ref<void()> import) {
  auto earlier = std::exchange(refused, {});
  std::string reason;
  try {
    import();
    requireClean();
  } catch (const Refusal &refusal) {
    reason = refusal.reason;
  }
  refused = std::move(earlier);
  return reason;
}

/// Every op is named, but only the first few of its reasons and layers.
void LayerLog::requireClean() const {
  constexpr size_t kFew = 3, kMostLines = 60;
  size_t count = 0, shown = 0, lineCount = 0;
  llvm::StringMap<size_t> reasonsOf;
  std::string lines;
  for (const auto &[fault, layers] : refused) {
    count += layers.size();
    if (++reasonsOf[fault.first] > kFew || ++lineCount > kMostLines)
      continue;
    shown += layers.size();
    lines += "\n  " + fault.first + " " +
             llvm::join(layers.getArrayRef().take_front(kFew), ", ");
    if (layers.size() > kFew)
      lines += llvm::formatv(" and {0} more", layers.size() - kFew);
    lines += ": " + fault.second;
  }
  if (shown < count)
    lines += llvm::formatv("\n  and {0} more", count - shown);
  require(count == 0, "cannot import {0} layer{1}{2}", count,
          count == 1 ? "" : "s", lines);
}

} // namespace mlir::ref::importer

#include "Import/Refusal.h"

#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"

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
  return "'" + abridged(name, 500) + "'";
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

void LayerLog::requireClean() const {
  size_t count = 0;
  std::string lines;
  for (const auto &[fault, layers] : refused) {
    count += layers.size();
    lines += "\n  " + fault.first + " " + llvm::join(layers, ", ") + ": " +
             fault.second;
  }
  require(count == 0, "cannot import {0} layer{1}{2}", count,
          count == 1 ? "" : "s", lines);
}

} // namespace mlir::ref::importer

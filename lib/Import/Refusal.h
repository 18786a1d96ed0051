// How the importers give up. Nearly every step can find a fault in the file, so
// a refusal is thrown, which no step can forget to pass on. It never leaves
// importModel. MLIR is built without exceptions: do not throw from a callback
// that MLIR calls, such as the body of a linalg op.

#ifndef REFOPS_LIB_IMPORT_REFUSAL_H
#define REFOPS_LIB_IMPORT_REFUSAL_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>
#include <string>

namespace mlir::ref::importer {

constexpr size_t kMaxLayers = 100'000;
/// Of functions, branches and composite ops within each other.
constexpr int kMaxDepth = 64;

struct Refusal {
  std::string reason;
};

template <typename... Args>
[[noreturn]] void refuse(const char *format, const Args &...args) {
  throw Refusal{llvm::formatv(false, format, args...)};
}

template <typename... Args>
void require(bool holds, const char *format, const Args &...args) {
  if (!holds)
    refuse(format, args...);
}

void require(llvm::Error error);

void requireFewLayers(size_t count);

/// A name from the file, in quotes, fit for a message.
std::string quoted(llvm::StringRef name);

/// Runs `read`, and says of its refusal which tensor it is about.
void aboutTensor(llvm::StringRef name, llvm::function_ref<void()> read);

/// Imports layers one by one, and gathers the refusals, so that the user hears
/// of them all at once.
class LayerLog {
public:
  void attempt(llvm::StringRef op, llvm::StringRef layer,
               llvm::function_ref<void()> import);

  /// Gives the refusals of the layers that `import` attempts, or nothing. They
  /// do not count against the model.
  std::string apart(llvm::function_ref<void()> import);

  /// Refuses the model if any layer so far was refused.
  void requireClean() const;

private:
  using OpAndReason = std::pair<std::string, std::string>;
  using Layers = llvm::SetVector<std::string, std::vector<std::string>,
                                 std::set<std::string>>;

  llvm::MapVector<OpAndReason, Layers, std::map<OpAndReason, unsigned>> refused;
  size_t attempts = 0;
};

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_REFUSAL_H

// The container of a GGUF model: settings by key, and tensors by name, in one
// file or split among several.

#ifndef REFOPS_LIB_IMPORT_GGUF_ARCHIVE_H
#define REFOPS_LIB_IMPORT_GGUF_ARCHIVE_H

#include "IR/BlockFormat.h"
#include "Import/Builders/Known.h"
#include "Import/Model.h"
#include "Tensor/InputFiles.h"

#include "llvm/Support/JSON.h"

namespace mlir::ref::importer::gguf {

struct Tensor {
  /// Outermost first, which is the reverse of the file's order.
  Integers shape;
  /// Of floats, or else null.
  Type (*element)(Builder &) = nullptr;
  const BlockFormat *format = nullptr;
  FileBytes data = {};
};

/// Refuses files that are damaged, or have a tensor of an unknown type.
class Archive {
public:
  /// Any one of a model's files will do.
  Archive(const File &file, refops::InputFiles &inputs);

  std::vector<File> files;
  llvm::MapVector<StringRef, Tensor> tensors;

  bool has(const Twine &key) const { return settings.contains(key.str()); }
  /// Null for a key that is missing. A list is an array.
  llvm::json::Value setting(const Twine &key) const;
  /// How long that list is, or 0.
  uint64_t lengthOf(const Twine &key) const;
  /// Those that are no lists, as text.
  std::map<std::string, std::string> plainSettings() const;

  // These refuse a value of another kind, and a missing one without a default.
  // A list of one number repeated counts as that number.

  std::string text(const Twine &key, const char *otherwise = nullptr) const;
  double real(const Twine &key, std::optional<double> otherwise = {}) const;
  /// From 0 to 2^31 - 1.
  int64_t count(const Twine &key, std::optional<int64_t> otherwise = {}) const;

private:
  void add(const File &file, bool readsSettings);

  /// Each one's type and value, as the file has them.
  llvm::StringMap<StringRef> settings;
};

} // namespace mlir::ref::importer::gguf

#endif // REFOPS_LIB_IMPORT_GGUF_ARCHIVE_H

// What a model's file says of itself.

#ifndef REFOPS_LIB_IMPORT_METADATA_H
#define REFOPS_LIB_IMPORT_METADATA_H

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace mlir::ref::importer {

struct Metadata {
  std::string producer, domain, description, graphName, graphDescription;
  int64_t version = 0;
  std::map<std::string, std::string> properties;
  /// For GGUF: any setting, or `null`. Its lists are too long for `properties`.
  std::function<std::string(std::string_view key)> jsonOf;
  /// For each result that ONNX declares as maps, the keys of its columns. For
  /// one that it declares as strings, those that its numbers stand for.
  std::map<std::string, std::vector<std::variant<int64_t, std::string>>> labels;
};

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_METADATA_H

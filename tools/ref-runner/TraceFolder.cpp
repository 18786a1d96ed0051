#include "ref-runner/TraceFolder.h"

#include "RefOps/Tensor/Npy.h"
#include "Tensor/Convert.h"
#include "Tensor/Text.h"
#include "ref-runner/Inputs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

using namespace refops;
using llvm::ArrayRef;
using llvm::StringRef;

/// Escaped as in a URL, so that no name leads out of the folder. One that is
/// too long, or taken, ends in its position.
static std::vector<std::string> fileNames(ArrayRef<TensorInfo> layers) {
  constexpr size_t kLongest = 200;
  std::vector<std::string> names;
  llvm::StringSet<> taken;
  for (auto [index, layer] : llvm::enumerate(layers)) {
    std::string name;
    for (char c : layer.name)
      name += llvm::isAlnum(c) || StringRef("-._~").contains(c)
                  ? std::string{c}
                  : "%" + llvm::toHex(StringRef(&c, 1));
    if (name.size() > kLongest || !taken.insert(name).second)
      name = name.substr(0, kLongest) + "#" + std::to_string(index);
    names.push_back(name + ".npy");
  }
  return names;
}

void refops::writeTrace(StringRef folder, ArrayRef<TensorInfo> layers,
                        ArrayRef<Tensor> results) {
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    fail("cannot write '" + printable(folder) + "': " + error.message());
  auto write = [&](StringRef name, auto fill) {
    orFail(llvm::writeToOutput((folder + "/" + name).str(),
                               [&](llvm::raw_ostream &out) {
                                 fill(out);
                                 return llvm::Error::success();
                               }));
  };
  llvm::json::Array index;
  for (auto [layer, result, name] :
       llvm::zip_equal(layers, results, fileNames(layers))) {
    write(name, [&tensor = result](auto &out) { writeNpy(tensor, out); });
    index.push_back(
        llvm::json::Object{{"name", toUtf8(layer.name)}, {"file", name}});
  }
  write("index.json",
        [&](auto &out) { out << llvm::json::Value(std::move(index)) << "\n"; });
}

std::vector<std::optional<Tensor>>
refops::readTrace(StringRef folder, ArrayRef<TensorInfo> layers) {
  std::vector<std::optional<Tensor>> tensors;
  for (auto [layer, name] : llvm::zip_equal(layers, fileNames(layers))) {
    std::optional<Tensor> &tensor = tensors.emplace_back();
    std::string path = (folder + "/" + name).str();
    if (!llvm::sys::fs::exists(path))
      continue;
    if (llvm::Error error =
            convert(readTensor(path), layer.type).moveInto(tensor))
      fail(printable(path) + ": " + llvm::toString(std::move(error)));
  }
  if (llvm::none_of(tensors, [](auto &tensor) { return tensor.has_value(); }))
    fail("'" + printable(folder) +
         "' has no file that is named after a layer's result" +
         (layers.empty() ? "" : ", such as " + fileNames(layers).front()));
  return tensors;
}

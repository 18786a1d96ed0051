#include "RefOps/Runtime/Session.h"

#include "Entries/States.h"
#include "Tensor/Text.h"

#include "llvm/ADT/StringExtras.h"

using namespace refops;
using llvm::StringRef;

// Each of these tells whether the text is valid. A list takes one more.

static bool read(StringRef text, std::string &option) {
  option = text;
  return true;
}

static bool read(StringRef text, bool &option) {
  option = text == "1" || text == "true";
  return option || text == "0" || text == "false";
}

template <typename Number>
static bool read(StringRef text, Number &option) {
  return !text.trim().getAsInteger(10, option);
}

static bool read(StringRef text, std::optional<uint64_t> &option) {
  return read(text, option.emplace());
}

static bool read(StringRef text, Precision &option) {
  constexpr std::array<StringRef, 6> kNames{"",     "bf16", "int8",
                                            "int4", "fast", "direct"};
  option = Precision(llvm::find(kNames, text) - kNames.begin());
  return llvm::is_contained(kNames, text);
}

static bool read(StringRef text, Goal &option) {
  option = text == "size" ? Goal::Size : Goal::Speed;
  return text == "size" || text == "speed";
}

static bool read(StringRef text, StateType &option) {
  option = text == "f16" ? StateType::F16 : StateType::F32;
  return text == "f16" || text == "f32";
}

static bool read(StringRef text, Shape &option) {
  return !llvm::errorToBool(parseShape(text).moveInto(option));
}

static bool read(StringRef text, std::map<std::string, int64_t> &option) {
  auto [name, size] = text.rsplit('=');
  return read(size, option[name.trim().str()]);
}

template <typename Element>
static bool read(StringRef text, std::vector<Element> &option) {
  return read(text, option.emplace_back());
}

LoadOptions SessionOptions::forLoading() const {
  LoadOptions options = *this;
  keepStates(options.results, states);
  return options;
}

llvm::Error SessionOptions::set(StringRef name, StringRef value) {
  std::vector<StringRef> names;
  bool isValid = false;
  auto offer = [&](StringRef own, auto &option) {
    names.push_back(own);
    if (own != name)
      return;
    auto changed = option;
    isValid = read(value, changed);
    option = isValid ? changed : option;
  };
  offer("result", results);
  offer("size", sizes);
  offer("padding", padding);
  offer("allow-bytecode", allowsBytecode);
  offer("map-files", mapsFiles);
  offer("trace-layers", tracesLayers);
  offer("entry", entry);
  offer("cpu", cpu);
  offer("mattr", features);
  offer("threads", threads);
  offer("input-shape", inputShapes);
  offer("profile", profile);
  offer("state", states);
  offer("state-type", stateType);
  offer("weights", weights);
  offer("compute", compute);
  offer("optimize", optimize);
  offer("cache", cache);
  offer("cache-limit", cacheBytes);
  offer("seed", seed);
  offer("progress", showsProgress);
  if (isValid)
    return llvm::Error::success();
  return llvm::createStringError(
      llvm::is_contained(names, name)
          ? "'" + printable(value) + "' is not valid for the option " +
                name.str()
          : "there is no option '" + printable(name) + "'; the options are " +
                llvm::join(names, ", "));
}

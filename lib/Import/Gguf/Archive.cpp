#include "Import/Gguf/Archive.h"

#include "Tensor/Limits.h"

#include "llvm/Support/Path.h"

namespace mlir::ref::importer::gguf {

namespace json = llvm::json;

namespace {

enum class Kind : uint32_t { // NOLINT(performance-enum-size): the file's.
  U8,
  I8,
  U16,
  I16,
  U32,
  I32,
  F32,
  Bool,
  Text,
  List,
  U64,
  I64,
  F64
};

/// Takes little-endian values from the front of some bytes.
struct Cursor {
  StringRef rest;

  StringRef take(uint64_t bytes) {
    require(bytes <= rest.size(), "the GGUF file is cut short or damaged");
    return std::exchange(rest, rest.drop_front(bytes)).take_front(bytes);
  }
  template <typename Number>
  Number next() {
    return llvm::bit_cast<Number>(
        *reinterpret_cast<const std::array<char, sizeof(Number)> *>(
            take(sizeof(Number)).data()));
  }
  StringRef text() { return take(next<uint64_t>()); }

  /// Without `keeps`, it only passes the value.
  json::Value value(Kind kind, bool keeps, int depth = 0) {
    switch (kind) {
    case Kind::U8:
      return next<uint8_t>();
    case Kind::I8:
      return next<int8_t>();
    case Kind::U16:
      return next<uint16_t>();
    case Kind::I16:
      return next<int16_t>();
    case Kind::U32:
      return next<uint32_t>();
    case Kind::I32:
      return next<int32_t>();
    case Kind::F32:
      return next<float>();
    case Kind::Bool:
      return next<uint8_t>() != 0;
    case Kind::U64:
      return next<uint64_t>();
    case Kind::I64:
      return next<int64_t>();
    case Kind::F64:
      return next<double>();
    case Kind::Text: {
      StringRef bytes = text();
      return keeps ? json::Value(json::isUTF8(bytes) ? bytes.str()
                                                     : json::fixUTF8(bytes))
                   : nullptr;
    }
    case Kind::List:
      return list(keeps, depth);
    }
    refuse("the GGUF file is damaged: no setting has the type {0}",
           llvm::to_underlying(kind));
  }

  json::Value list(bool keeps, int depth) {
    require(depth < kMaxDepth, "its lists are nested too deeply");
    auto kind = next<Kind>();
    json::Array all;
    for (auto left = next<uint64_t>(); left > 0; --left)
      if (json::Value each = value(kind, keeps, depth + 1); keeps)
        all.push_back(std::move(each));
    return all;
  }
};

} // namespace

/// The types of ggml that are not read, by number.
constexpr std::pair<uint32_t, const char *> kOtherTypes[] = {
    {9, "Q8_1"},      {15, "Q8_K"},  {16, "IQ2_XXS"},  {17, "IQ2_XS"},
    {18, "IQ3_XXS"},  {19, "IQ1_S"}, {21, "IQ3_S"},    {22, "IQ2_S"},
    {24, "I8"},       {25, "I16"},   {26, "I32"},      {27, "I64"},
    {28, "F64"},      {29, "IQ1_M"}, {31, "Q4_0_4_4"}, {32, "Q4_0_4_8"},
    {33, "Q4_0_8_8"}, {34, "TQ1_0"}, {35, "TQ2_0"},    {39, "MXFP4"},
    {40, "NVFP4"},    {41, "Q1_0"},  {42, "Q2_0"},     {43, "F8_E4M3"}};

/// Gives the bytes of the tensor's data.
static uint64_t setType(Tensor &tensor, uint32_t number) {
  constexpr uint32_t kF32 = 0, kF16 = 1, kBF16 = 30;
  llvm::Expected<uint64_t> count = refops::tensorBytes(tensor.shape, 1);
  require(count.takeError());
  if (number == kF32)
    tensor.element = [](Builder &b) -> Type { return b.getF32Type(); };
  if (number == kF16)
    tensor.element = [](Builder &b) -> Type { return b.getF16Type(); };
  if (number == kBF16)
    tensor.element = [](Builder &b) -> Type { return b.getBF16Type(); };
  if (tensor.element)
    return *count * (number == kF32 ? 4 : 2);
  for (const BlockFormat &format : storedFormats()) {
    if (format.number != number)
      continue;
    require(!tensor.shape.empty() && tensor.shape.back() % format.size() == 0,
            "its rows are no whole blocks of {0}", format.name);
    tensor.format = &format;
    return *count / format.size() * format.bytes;
  }
  std::string name = "number " + std::to_string(number);
  for (auto [other, itsName] : kOtherTypes)
    name = other == number ? itsName : name;
  refuse(
      "the type {0} is not supported; use a file in Q4_K_M, Q8_0 or the like",
      name);
}

void Archive::add(const File &file, bool readsSettings) {
  constexpr uint32_t kMostAxes = 4;
  Cursor cursor{file.bytes()};
  require(cursor.take(4) == "GGUF", "this is no GGUF file");
  auto version = cursor.next<uint32_t>();
  require(version % 0x10000 != 0 || version == 0,
          "big-endian GGUF files are not supported");
  require(version == 2 || version == 3, "GGUF version {0} is not supported",
          version);
  auto tensorCount = cursor.next<uint64_t>();
  decltype(settings) own;
  for (auto left = cursor.next<uint64_t>(); left > 0; --left) {
    StringRef key = cursor.text(), start = cursor.rest;
    cursor.value(cursor.next<Kind>(), /*keeps=*/false);
    require(own.try_emplace(key, start.drop_back(cursor.rest.size())).second,
            "it has two settings named {0}", quoted(key));
  }
  std::swap(settings, own);
  int64_t alignment = count("general.alignment", 32);
  require(llvm::isPowerOf2_64(alignment), "its alignment cannot be {0}",
          alignment);
  if (!readsSettings)
    std::swap(settings, own);

  std::vector<std::tuple<StringRef, uint64_t, uint64_t>> places;
  for (; tensorCount > 0; --tensorCount) {
    StringRef name = cursor.text();
    require(!tensors.contains(name), "it has two tensors named {0}",
            quoted(name));
    requireFewLayers(tensors.size());
    Tensor &tensor = tensors[name];
    aboutTensor(name, [&] {
      auto rank = cursor.next<uint32_t>();
      require(rank <= kMostAxes, "it cannot have {0} axes", rank);
      tensor.shape.resize(rank);
      for (int64_t &size : llvm::reverse(tensor.shape))
        size = cursor.next<int64_t>();
      uint64_t bytes = setType(tensor, cursor.next<uint32_t>());
      places.emplace_back(name, cursor.next<uint64_t>(), bytes);
      tensor.data = {{}, file.buffer, tensors.size()};
    });
  }
  StringRef data = file.bytes().substr(
      llvm::alignTo(file.bytes().size() - cursor.rest.size(), alignment));
  for (auto [name, offset, bytes] : places) {
    require(offset <= data.size() && bytes <= data.size() - offset,
            "the GGUF file is cut short: tensor {0} reaches past its end",
            quoted(name));
    tensors[name].data.bytes = {data.data() + offset, bytes};
  }
  files.push_back(file);
}

Archive::Archive(const File &file, refops::InputFiles &inputs) {
  add(file, /*readsSettings=*/true);
  int64_t parts = count("split.count", 1);
  if (parts <= 1)
    return;
  auto endingOf = [&](int64_t part) {
    return llvm::formatv("-{0,0+5}-of-{1,0+5}.gguf", part + 1, parts).str();
  };
  StringRef stem = file.path;
  require(stem.consume_back(endingOf(count("split.no"))),
          "it is one of {0} files, so its name must end in {1}", parts,
          endingOf(count("split.no")));
  files.clear();
  tensors.clear();
  for (int64_t part : llvm::seq(parts)) {
    File each{nullptr, (stem + endingOf(part)).str()};
    try {
      require(inputs.read(each.path).moveInto(each.buffer));
      add(each, /*readsSettings=*/part == 0);
    } catch (const Refusal &refusal) {
      refuse("its part {0}: {1}", quoted(llvm::sys::path::filename(each.path)),
             refusal.reason);
    }
  }
}

json::Value Archive::setting(const Twine &key) const {
  Cursor cursor{settings.lookup(key.str())};
  return cursor.rest.empty() ? nullptr
                             : cursor.value(cursor.next<Kind>(), true);
}

uint64_t Archive::lengthOf(const Twine &key) const {
  Cursor cursor{settings.lookup(key.str())};
  if (cursor.rest.empty() || cursor.next<Kind>() != Kind::List)
    return 0;
  cursor.next<Kind>();
  return cursor.next<uint64_t>();
}

std::map<std::string, std::string> Archive::plainSettings() const {
  std::map<std::string, std::string> all;
  for (const auto &[key, bytes] : settings) {
    if (Cursor{bytes}.next<Kind>() == Kind::List)
      continue;
    json::Value value = setting(key);
    all[key.str()] = value.getAsString() ? value.getAsString()->str()
                                         : llvm::formatv("{0}", value).str();
  }
  return all;
}

std::string Archive::text(const Twine &key, const char *otherwise) const {
  if (otherwise && !has(key))
    return otherwise;
  json::Value value = setting(key);
  require(value.getAsString().has_value(), "it needs the setting {0}, as text",
          quoted(key.str()));
  return value.getAsString()->str();
}

double Archive::real(const Twine &key, std::optional<double> otherwise) const {
  if (otherwise && !has(key))
    return *otherwise;
  json::Value value = lengthOf(key) > kMaxLayers ? nullptr : setting(key);
  const json::Value *one = &value;
  if (const json::Array *list = value.getAsArray();
      list && !list->empty() && llvm::all_equal(*list))
    one = &list->front();
  std::optional<double> number = one->getAsNumber();
  if (std::optional<bool> flag = one->getAsBoolean())
    number = *flag ? 1 : 0;
  require(number && std::isfinite(*number),
          "it needs the setting {0}, as one number for all layers",
          quoted(key.str()));
  return *number;
}

int64_t Archive::count(const Twine &key,
                       std::optional<int64_t> otherwise) const {
  if (otherwise && !has(key))
    return *otherwise;
  double number = real(key);
  require(number >= 0 && number <= INT32_MAX && number == std::trunc(number),
          "its setting {0} cannot be {1}", quoted(key.str()), number);
  return static_cast<int64_t>(number);
}

} // namespace mlir::ref::importer::gguf

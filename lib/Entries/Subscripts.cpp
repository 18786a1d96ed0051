#include "Entries/Subscripts.h"

#include "Support/Index.h"
#include "Target/Interface.h"
#include "Tensor/Text.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ref;

namespace {

/// What stands between two commas.
struct Item {
  enum Kind : uint8_t { Slice, Integer, Ellipsis } kind = Slice;
  std::optional<int64_t> start = {}, stop = {}, step = {};
};

} // namespace

static std::optional<Item> parseItem(StringRef text) {
  // No axis is that long, and sums of these do not overflow.
  constexpr int64_t kFar = int64_t{1} << 61;
  if (text.trim() == "...")
    return Item{Item::Ellipsis};
  SmallVector<StringRef> words;
  text.split(words, ':');
  Item item{words.size() == 1 ? Item::Integer : Item::Slice};
  for (auto [word, number] :
       llvm::zip(words, std::array{&item.start, &item.stop, &item.step})) {
    if (word.trim().empty() && item.kind == Item::Slice)
      continue;
    if (word.trim().getAsInteger(10, number->emplace()))
      return std::nullopt;
    *number = std::clamp(**number, -kFar, kFar);
  }
  return words.size() > 3 ? std::nullopt : std::optional(item);
}

/// Empty if the result ends in no subscript.
static SmallVector<Item> parseSubscript(StringRef result) {
  StringRef list = result.rtrim().rsplit('[').second;
  if (!list.consume_back("]"))
    return {};
  list = list.rtrim();
  list.consume_back(",");
  SmallVector<Item> items;
  for (StringRef text : llvm::split(list, ',')) {
    std::optional<Item> item = parseItem(text);
    if (!item)
      return {};
    items.push_back(*item);
  }
  return items;
}

StringRef refops::wholeOf(StringRef result) {
  return parseSubscript(result).empty() ? result : result.rsplit('[').first;
}

/// Leaves an item for each axis, or says why the tensor has no such part.
static std::string fit(SmallVector<Item> &items, Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor ||
      isa<quant::UniformQuantizedPerAxisType>(tensor.getElementType()))
    return "only a tensor without scales along an axis has parts";
  auto isEllipsis = [](const Item &item) {
    return item.kind == Item::Ellipsis;
  };
  Item *rest = llvm::find_if(items, isEllipsis);
  if (rest != items.end())
    rest = items.erase(rest);
  if (llvm::any_of(items, isEllipsis))
    return "there may be only one '...'";
  if (items.size() > tensor.getShape().size())
    return llvm::formatv("the tensor's rank is only {0}", tensor.getRank());
  items.insert(rest, tensor.getRank() - items.size(), Item());
  for (auto [item, size] : llvm::zip_equal(items, tensor.getShape())) {
    if (item.step == 0)
      return "a step cannot be 0";
    if (item.kind == Item::Integer && ShapedType::isStatic(size) &&
        (item.start < -size || item.start >= size))
      return llvm::formatv("index {0} is outside an axis of size {1}",
                           *item.start, size);
  }
  return "";
}

/// The first position of a slice and how many it has, as in Python.
static std::pair<Index, Index> spanOf(const Item &item, const Index &size) {
  int64_t step = item.step.value_or(1);
  Index least = step > 0 ? 0 : -1, most = size + least;
  auto bound = [&](std::optional<int64_t> given, const Index &otherwise) {
    return !given      ? otherwise
           : given < 0 ? max(size + *given, least)
                       : min(*given, most);
  };
  Index start = bound(item.start, step > 0 ? least : most),
        stop = bound(item.stop, step > 0 ? most : least);
  Index length = step > 0 ? stop - start : start - stop;
  return {max(start, 0), item.start || item.stop || step != 1
                             ? ceilDiv(max(length, 0), std::abs(step))
                             : size};
}

static Value partOf(OpsBuilder &b, Value tensor, ArrayRef<Item> items) {
  SmallVector<OpFoldResult> offsets, sizes, strides, kept;
  for (auto [item, all] :
       llvm::zip_equal(items, tensor::getMixedSizes(b, b.getLoc(), tensor))) {
    Index size(b, all);
    auto [first, count] =
        item.kind == Item::Slice
            ? spanOf(item, size)
            : std::pair((item.start < 0 ? size : 0) + *item.start, Index(1));
    offsets.push_back(first.fold(b));
    sizes.push_back(count.fold(b));
    strides.push_back(b.getIndexAttr(count.is(1) ? 1 : item.step.value_or(1)));
    if (item.kind == Item::Slice)
      kept.push_back(sizes.back());
  }
  Value part = extractSlice(b, tensor, offsets, sizes, strides);
  return kept.size() == sizes.size() ? part : reshape(b, part, kept);
}

llvm::Error refops::takeParts(func::FuncOp entry,
                              ArrayRef<std::string> results) {
  entry.getContext()->loadDialect<arith::ArithDialect, tensor::TensorDialect>();
  SmallVector<Type> types(entry.getResultTypes());
  for (auto [position, result] : llvm::enumerate(results)) {
    SmallVector<Item> items = parseSubscript(result);
    auto name = entry.getResultAttrOfType<StringAttr>(position, kNameAttr);
    if (items.empty() || name == result)
      continue;
    OpsBuilder b(entry.getLoc(), entry.getContext());
    entry.setResultAttr(position, kNameAttr, b.getStringAttr(result));
    auto dimensions = dyn_cast_if_present<ArrayAttr>(
        entry.removeResultAttr(position, b.getStringAttr(kDimensionsAttr)));
    if (entry.isExternal()) {
      types[position] = b.getNoneType();
      entry.setResultAttr(position, kUntypedAttr,
                          b.getStringAttr("it is a part of a tensor"));
      continue;
    }
    if (std::string fault = fit(items, types[position]); !fault.empty())
      return llvm::createStringError("'" + printable(result) + "': " + fault);

    Operation *exit = entry.front().getTerminator();
    b.setInsertionPoint(exit);
    b.setLoc(NameLoc::get(b.getStringAttr(result)));
    exit->setOperand(position, partOf(b, exit->getOperand(position), items));
    types[position] = exit->getOperand(position).getType();
    if (!dimensions)
      continue;
    SmallVector<Attribute> names;
    for (auto [item, own] : llvm::zip(items, dimensions))
      if (item.kind == Item::Slice)
        names.push_back(
            item.start || item.stop || item.step ? b.getStringAttr("") : own);
    entry.setResultAttr(position, kDimensionsAttr, b.getArrayAttr(names));
  }
  entry.setFunctionType(
      FunctionType::get(entry.getContext(), entry.getArgumentTypes(), types));
  return llvm::Error::success();
}

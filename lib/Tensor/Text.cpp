#include "Tensor/Text.h"

#include "Tensor/Elements.h"
#include "Tensor/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <charconv>

using namespace refops;
using llvm::createStringError;
using llvm::StringRef;

llvm::Expected<Shape> refops::parseShape(StringRef text) {
  Shape shape;
  if (text.trim().empty() || text.trim() == "scalar")
    return shape;
  for (StringRef word : llvm::split(text, 'x')) {
    int64_t size = kDynamic;
    if (word.trim() != "?" && (word.trim().getAsInteger(10, size) || size < 0))
      return createStringError("'" + printable(word) +
                               "' is not a size; a shape looks like 4x640");
    shape.push_back(size);
  }
  return shape;
}

static llvm::Expected<ElementType> parseElementType(StringRef name) {
  std::vector<StringRef> names;
  for (ElementType type : allElementTypes()) {
    if (name == toString(type))
      return type;
    names.push_back(toString(type));
  }
  return createStringError("'" + printable(name) +
                           "' is not an element type; those are " +
                           llvm::join(names, ", "));
}

template <typename T>
static bool parseValue(StringRef word, T &value) {
  if (word.starts_with("+") && !word.starts_with("+-"))
    word = word.drop_front();
  if constexpr (std::is_same_v<T, Boolean>) {
    value.byte = word == "1" || word.equals_insensitive("true");
    return value.byte || word == "0" || word.equals_insensitive("false");
  } else {
    std::conditional_t<std::is_integral_v<T>, T, double> number{};
    auto [end, error] = std::from_chars(word.begin(), word.end(), number);
    value = static_cast<T>(number);
    bool overflows =
        std::isinf(static_cast<double>(value)) && !std::isinf(number);
    return error == std::errc() && end == word.end() && !overflows;
  }
}

/// Brackets and spaces are allowed, so that a printed tensor reads back.
static llvm::Expected<std::vector<StringRef>> splitValues(StringRef text) {
  constexpr llvm::StringLiteral kFiller = "[] \t\r\n";
  std::vector<StringRef> words;
  text = text.trim(kFiller);
  text.consume_back(",");
  if (text.empty())
    return words;
  bool hasCommas = text.contains(',');
  for (StringRef field : llvm::split(text, ',')) {
    llvm::SmallVector<StringRef> parts;
    llvm::SplitString(field, parts, kFiller);
    // With "1,5 2,5" the commas may be decimal ones.
    if (hasCommas && parts.size() != 1)
      return createStringError("expected one value between commas, not '" +
                               printable(field.take_front(40)) + "'");
    llvm::append_range(words, parts);
  }
  return words;
}

llvm::Expected<Tensor> refops::parseLiteral(StringRef text) {
  auto [head, values] = text.split('=');
  size_t cross = head.rfind('x');
  bool isScalar = cross == StringRef::npos;
  auto type = parseElementType(head.substr(isScalar ? 0 : cross + 1).trim());
  if (!type)
    return type.takeError();
  auto shape = parseShape(head.take_front(isScalar ? 0 : cross));
  if (!shape)
    return shape.takeError();
  auto words = splitValues(values);
  if (!words)
    return words.takeError();
  auto count = tensorBytes(*shape, 1);
  if (!count)
    return count.takeError();
  if (words->size() != *count && words->size() != 1)
    return createStringError(llvm::formatv("{0} takes {1} value(s), not {2}",
                                           toString(*shape, *type), *count,
                                           words->size()));
  auto tensor = Tensor::create(*type, *shape);
  if (!tensor)
    return tensor.takeError();

  llvm::Error error = withElementType(*type, [&](auto value) -> llvm::Error {
    auto *next = tensor->data<decltype(value)>();
    for (StringRef word : *words) {
      if (!parseValue(word, value))
        return createStringError("'" + printable(word.take_front(40)) +
                                 "' is not a value of " + toString(*type));
      next = std::fill_n(next, *count / words->size(), value);
    }
    return llvm::Error::success();
  });
  if (error)
    return error;
  return tensor;
}

std::string refops::formatNumber(double value, ElementType type) {
  if (std::isnan(value))
    return "nan";
  char text[32];
  // For 16 bits, the shortest f32 would show digits that the type lacks.
  auto written =
      type == ElementType::F64 ? std::to_chars(text, std::end(text), value)
      : type == ElementType::F32
          ? std::to_chars(text, std::end(text), static_cast<float>(value))
          : std::to_chars(text, std::end(text), value,
                          std::chars_format::general,
                          type == ElementType::F16 ? 5 : 4);
  return {text, written.ptr};
}

std::string refops::formatElement(const Tensor &tensor, size_t position) {
  return withElementType(tensor.type(), [&](auto zero) -> std::string {
    using T = decltype(zero);
    if constexpr (std::is_same_v<T, Boolean>)
      return tensor.get(position) != 0 ? "true" : "false";
    else if constexpr (std::is_integral_v<T>)
      return std::to_string(tensor.data<T>()[position]);
    else
      return formatNumber(tensor.get(position), tensor.type());
  });
}

namespace {
struct Printer {
  static constexpr size_t kMostElements = 1000;
  static constexpr int64_t kShownAtEachEnd = 3;

  const Tensor &tensor;
  llvm::raw_ostream &out;
  /// Ends alone can still be too many, as with twenty axes of size 2.
  size_t budget = 2 * kMostElements;

  void print(size_t axis, size_t outerPosition) {
    const Shape &shape = tensor.shape();
    if (axis == shape.size()) {
      out << formatElement(tensor, outerPosition);
      --budget;
      return;
    }
    int64_t size = shape[axis];
    bool abridges =
        tensor.elementCount() > kMostElements && size > 2 * kShownAtEachEnd;
    out << '[';
    for (int64_t i = 0; i < size; ++i) {
      if (i && axis + 1 == shape.size())
        out << ", ";
      else if (i)
        (out << ",\n").indent(axis + 1);
      if (!budget || (abridges && i == kShownAtEachEnd)) {
        out << "...";
        i = budget ? size - kShownAtEachEnd - 1 : size;
      } else {
        print(axis + 1, outerPosition * size + i);
      }
    }
    out << ']';
  }
};
} // namespace

void refops::printTensor(const Tensor &tensor, llvm::raw_ostream &out) {
  if (tensor.elementCount() == 0)
    out << "[]";
  else
    Printer{tensor, out}.print(0, 0);
  out << '\n';
}

std::string refops::printable(StringRef text) {
  const llvm::UTF8 *begin = text.bytes_begin();
  bool isUtf8 = llvm::isLegalUTF8String(&begin, text.bytes_end());
  std::string result;
  for (char c : text) {
    if (llvm::isPrint(c) || (isUtf8 && !llvm::isASCII(c)))
      result += c;
    else
      result += "\\x" + llvm::toHex(StringRef(&c, 1));
  }
  return result;
}

std::string refops::toUtf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

std::string refops::joinFew(llvm::ArrayRef<std::string> items,
                            StringRef separator) {
  constexpr size_t kMost = 32;
  std::string text = llvm::join(items.take_front(kMost), separator);
  if (items.size() > kMost)
    text += (separator + "and " + llvm::Twine(items.size() - kMost) + " more")
                .str();
  return text;
}

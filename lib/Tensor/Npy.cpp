// A .npy file is a magic string, a version, the length of a header, the header
// (a Python dictionary literal), and the elements.

#include "RefOps/Tensor/Npy.h"

#include "Tensor/Elements.h"
#include "Tensor/InputFiles.h"
#include "Tensor/Limits.h"
#include "Tensor/Text.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace refops;
using llvm::createStringError;
using llvm::StringRef;

constexpr llvm::StringLiteral kMagic = "\x93NUMPY";

/// NumPy's code for the type, without the byte order.
static std::string typeCode(ElementType type) {
  StringRef kind = type == ElementType::Bool   ? "b"
                   : type == ElementType::BF16 ? "V"
                                               : toString(type).take_front();
  return kind.str() + std::to_string(byteWidth(type));
}

namespace {
struct Header {
  std::optional<StringRef> descr;
  std::optional<bool> isFortranOrder;
  std::optional<Shape> shape;
};

struct HeaderParser {
  StringRef rest;

  bool accept(StringRef token) {
    rest = rest.ltrim();
    return rest.consume_front(token);
  }

  std::optional<StringRef> string() {
    for (StringRef quote : {"'", "\""}) {
      if (!accept(quote))
        continue;
      StringRef text;
      std::tie(text, rest) = rest.split(quote);
      return text;
    }
    return std::nullopt;
  }

  /// Elements and commas up to `close`, where a last comma is allowed.
  bool list(StringRef close, llvm::function_ref<bool()> element) {
    while (!accept(close)) {
      if (!element())
        return false;
      if (!accept(","))
        return accept(close);
    }
    return true;
  }

  bool size(Shape &shape) {
    rest = rest.ltrim();
    if (rest.consumeInteger(10, shape.emplace_back()))
      return false;
    accept("L"); // Python 2 wrote its long integers so.
    return true;
  }

  bool field(Header &header) {
    std::optional<StringRef> key = string();
    if (!key || !accept(":"))
      return false;
    if (key == "descr") {
      header.descr = accept("[") ? "records" : string();
      return header.descr.has_value();
    }
    if (key == "fortran_order") {
      header.isFortranOrder = accept("True");
      return *header.isFortranOrder || accept("False");
    }
    Shape &shape = header.shape.emplace();
    return key == "shape" && accept("(") &&
           list(")", [&] { return size(shape); });
  }

  bool dictionary(Header &header) {
    return accept("{") && list("}", [&] { return field(header); }) &&
           rest.trim().empty();
  }
};
} // namespace

/// A header may spell its type in any way that numpy.dtype takes. C's types
/// have their sizes on 64-bit Linux.
static StringRef resolveAlias(StringRef spelling) {
  return llvm::StringSwitch<StringRef>(spelling)
      .Cases({"?", "bool", "bool_", "bool8"}, "b1")
      .Cases({"b", "byte", "int8"}, "i1")
      .Cases({"B", "ubyte", "uint8"}, "u1")
      .Cases({"h", "short", "int16"}, "i2")
      .Cases({"H", "ushort", "uint16"}, "u2")
      .Cases({"i", "intc", "int32"}, "i4")
      .Cases({"I", "uintc", "uint32"}, "u4")
      .Cases({"l", "q", "p", "n", "int", "int_", "int0", "intp", "long",
              "longlong", "int64"},
             "i8")
      .Cases({"L", "Q", "P", "N", "uint", "uint0", "uintp", "ulong",
              "ulonglong", "uint64"},
             "u8")
      .Cases({"e", "half", "float16"}, "f2")
      .Case("bfloat16", "V2")
      .Cases({"f", "single", "float32"}, "f4")
      .Cases({"d", "double", "float", "float_", "float64"}, "f8")
      .Cases({"F", "D", "G"}, "complex")
      .Default(spelling);
}

static llvm::Expected<ElementType> parseDescr(StringRef descr) {
  StringRef code = resolveAlias(descr.ltrim("<>|="));
  for (ElementType type : allElementTypes())
    if (code == typeCode(type))
      return type;
  StringRef kind = code.starts_with("c")           ? "complex numbers"
                   : code.starts_with("O")         ? "Python objects"
                   : code.find_first_of("US") == 0 ? "text"
                   : code == "records"             ? "records"
                                                   : "an unsupported type";
  return createStringError(
      "holds " + kind +
      (kind == code ? "" : " ('" + printable(descr.take_front(40)) + "')") +
      "; only booleans, integers and floats of up to 64 bits are read");
}

/// Takes everything before the elements off `bytes`.
static llvm::Expected<StringRef> takeHeader(StringRef &bytes) {
  if (bytes.empty())
    return createStringError("the file is empty");
  if (bytes.starts_with("PK\3\4"))
    return createStringError("this is a zip archive, such as .npz; save each "
                             "array by itself with numpy.save");
  if (!bytes.consume_front(kMagic))
    return createStringError("not a .npy file; write one with numpy.save");
  unsigned version = bytes.empty() ? 1 : bytes.bytes_begin()[0];
  if (version < 1 || version > 3)
    return createStringError(".npy format version %u is not supported",
                             version);
  size_t start = version == 1 ? 4 : 6;
  if (bytes.size() >= start) {
    size_t length = version == 1
                        ? llvm::support::endian::read16le(bytes.data() + 2)
                        : llvm::support::endian::read32le(bytes.data() + 2);
    StringRef header = bytes.substr(start, length);
    bytes = bytes.substr(start + length);
    if (header.size() == length)
      return header;
  }
  return createStringError("the file ends within its header");
}

static void copyFromFortranOrder(StringRef source, Tensor &tensor) {
  const Shape &shape = tensor.shape();
  size_t width = byteWidth(tensor.type()), offset = 0;
  Shape index(shape.size()), strides(shape.size(), 1);
  for (size_t axis = 1; axis < shape.size(); ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  for (size_t at = 0; at < tensor.byteSize(); at += width) {
    llvm::copy(source.substr(offset * width, width), tensor.data<char>() + at);
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis])
        break;
      offset -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

static void swapBytes(Tensor &tensor) {
  size_t width = byteWidth(tensor.type());
  for (size_t at = 0; at < tensor.byteSize(); at += width)
    std::reverse(tensor.data<char>() + at, tensor.data<char>() + at + width);
}

llvm::Expected<Tensor> refops::parseNpy(StringRef bytes) {
  llvm::Expected<StringRef> text = takeHeader(bytes);
  if (!text)
    return text.takeError();
  Header header;
  bool parses = HeaderParser{*text}.dictionary(header);
  llvm::Expected<ElementType> type = parseDescr(header.descr.value_or("f4"));
  if (!type)
    return type.takeError();
  if (!parses || !header.descr || !header.isFortranOrder || !header.shape)
    return createStringError("the header is damaged: " +
                             printable(text->trim().take_front(100)));

  auto wanted = tensorBytes(*header.shape, byteWidth(*type));
  if (!wanted)
    return wanted.takeError();
  // More bytes are refused too: they may be a second array, or a wrong header.
  if (bytes.size() != *wanted)
    return createStringError(llvm::formatv(
        "the file is {0}: {1} takes {2} bytes, and {3} follow the header",
        bytes.size() < *wanted ? "cut short" : "too long",
        toString(*header.shape, *type), *wanted, bytes.size()));

  llvm::Expected<Tensor> tensor = Tensor::create(*type, *header.shape);
  if (!tensor)
    return tensor;
  if (*header.isFortranOrder)
    copyFromFortranOrder(bytes, *tensor);
  else
    llvm::copy(bytes, tensor->data<char>());
  if (header.descr->starts_with(">"))
    swapBytes(*tensor);
  return tensor;
}

llvm::Expected<Tensor> refops::loadNpy(StringRef path) {
  InputFiles files(/*mayMap=*/true);
  llvm::Expected<SharedFile> file = files.read(path);
  if (llvm::Error error = files.checkUnchanged(); error || !file)
    return llvm::createFileError(
        printable(path), llvm::joinErrors(file.takeError(), std::move(error)));
  llvm::Expected<Tensor> tensor = parseNpy((*file)->getBuffer());
  if (!tensor)
    return llvm::createFileError(printable(path), tensor.takeError());
  return tensor;
}

void refops::writeNpy(const Tensor &tensor, llvm::raw_ostream &out) {
  constexpr size_t kPreambleBytes = 10, kDataAlignment = 64;
  std::string header = llvm::formatv(
      "{{'descr': '{0}{1}', 'fortran_order': False, 'shape': ({2:$[, ]}{3}), }",
      byteWidth(tensor.type()) == 1 ? '|' : '<', typeCode(tensor.type()),
      llvm::iterator_range(tensor.shape()),
      tensor.shape().size() == 1 ? "," : "");
  size_t end =
      llvm::alignTo(kPreambleBytes + header.size() + 1, kDataAlignment);
  header.resize(end - kPreambleBytes, ' ');
  header.back() = '\n';

  out << kMagic << '\1' << '\0';
  llvm::support::endian::write<uint16_t>(out, header.size(),
                                         llvm::endianness::little);
  out << header << StringRef(tensor.data<char>(), tensor.byteSize());
}

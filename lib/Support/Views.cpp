#include "Support/Views.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ref;

namespace {
/// The strides are in bytes.
struct Loop {
  int64_t size, from, to;
};
} // namespace

template <size_t Bytes>
static void copy(ArrayRef<Loop> loops, const char *from, char *to) {
  Loop loop = loops.front();
  if (loops.size() == 1)
    for (int64_t i = 0; i < loop.size; ++i)
      std::memcpy(to + i * loop.to, from + i * loop.from, Bytes);
  else
    for (int64_t i = 0; i < loop.size; ++i)
      copy<Bytes>(loops.drop_front(), from + i * loop.from, to + i * loop.to);
}

void ref::copyElements(ArrayRef<int64_t> sizes, ConstantBytes from,
                       const Strided &source, char *to, const Strided &target) {
  int64_t width = from.elementBytes;
  SmallVector<Loop> loops{{1, 0, INT64_MAX}};
  for (auto [size, read, written] :
       llvm::zip_equal(sizes, source.strides, target.strides))
    if (size != 1)
      loops.push_back({size, from.isSplat ? 0 : read * width, written * width});
  llvm::sort(loops, [](Loop x, Loop y) { return x.to > y.to; });
  auto *run = width == 1   ? copy<1>
              : width == 2 ? copy<2>
              : width == 4 ? copy<4>
                           : copy<8>;
  run(loops, from.element(source.offset), to + target.offset * width);
}

float ref::floatOfHalf(uint16_t bits) {
  uint32_t size = bits & 0x7fff, bias = size < 0x7c00 ? 112 : 224;
  float real = size < 0x400
                   ? static_cast<float>(size) * 0x1p-24F
                   : llvm::bit_cast<float>((size << 13) + (bias << 23));
  return bits == size ? real : -real;
}

TypedAttr ref::makeConstant(RankedTensorType type, int64_t mostInline,
                            function_ref<void(MutableArrayRef<char>)> fill) {
  Type element = type.getElementType();
  if (type.getNumElements() > mostInline && !element.isInteger(1) &&
      !element.isIndex())
    return makeResource(type, fill);
  std::vector<char> bytes(type.getNumElements() * bytesOf(type));
  fill(bytes);
  if (element.isInteger(1))
    return DenseElementsAttr::get(
        type, ArrayRef(SmallVector<bool>(bytes.begin(), bytes.end())));
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

// Each column is unpacked to a byte for each integer, and packed again. Both
// steps take one run of bits through all the blocks, a word at a time.

#include "Memory/BlockPacking.h"

#include "IR/Blocks.h"
#include "System/Mappings.h"
#include "Tensor/Elements.h"

#include "llvm/Support/Endian.h"

#include <cstring>

using namespace mlir;
using namespace mlir::ref;

namespace {

/// One place in each block.
template <typename Byte>
struct Strided {
  Byte *first;
  int64_t stride;
};

/// The fields of a column's blocks, with no flip and no bias taken off.
struct Column {
  std::vector<char> codes, scale, minimum, zero, subs;
};

} // namespace

constexpr std::pair<BitField BlockFormat::*, std::vector<char> Column::*>
    kFields[] = {{&BlockFormat::codes, &Column::codes},
                 {&BlockFormat::scale, &Column::scale},
                 {&BlockFormat::minimum, &Column::minimum},
                 {&BlockFormat::zero, &Column::zero},
                 {&BlockFormat::subs, &Column::subs}};

/// to |= (from >> shift ^ flip) & mask, in each of `count` bytes.
template <typename Word = uint64_t>
static void moveBits(Strided<const char> from, Strided<char> to, int64_t blocks,
                     int64_t count, int shift, uint8_t flip, uint8_t mask) {
  constexpr Word kEach = std::numeric_limits<Word>::max() / UINT8_MAX;
  constexpr int64_t kBytes = sizeof(Word);
  for (; count >= kBytes;
       count -= kBytes, from.first += kBytes, to.first += kBytes) {
    for (int64_t block = 0; block < blocks; ++block) {
      Word bits = 0, others = 0;
      std::memcpy(&bits, from.first + block * from.stride, kBytes);
      std::memcpy(&others, to.first + block * to.stride, kBytes);
      others |= (llvm::rotr(bits, shift) ^ flip * kEach) & mask * kEach;
      std::memcpy(to.first + block * to.stride, &others, kBytes);
    }
  }
  if constexpr (kBytes > 1)
    moveBits<std::conditional_t<kBytes == 8, uint32_t, uint8_t>>(
        from, to, blocks, count, shift, flip, mask);
}

static void unpackStored(const BlockFormat &format, const char *row,
                         int64_t blocks, Column &column) {
  for (auto [member, bytes] : kFields) {
    const BitField &field = format.*member;
    (column.*bytes).assign(blocks * field.count, 0);
    for (const BitRun &run : field.runs)
      moveBits({row + field.start + run.byte, format.bytes},
               {&(column.*bytes)[run.first], field.count}, blocks, run.count,
               static_cast<int>(run.shift), field.flip, run.mask);
  }
}

namespace {

/// Reads weights whose integers, scales and zero points are tensors apart.
class TensorReader {
public:
  TensorReader(const Product &product, const Matrix &from)
      : format(product.format()), from(from),
        scales(*ConstantBytes::of(product.sum.getScalesAttr())),
        zeros(ConstantBytes::of(product.sum.getZerosAttr())),
        pairs(ConstantBytes::of(product.sum.getStoredAttr())),
        strides(*product.sum.getStrides()),
        pairFlip(static_cast<int64_t>(product.sum.getFlip().value_or(0))) {}

  void unpack(int64_t number, Column &column) const {
    int64_t size = format.size(), blocks = from.k / size;
    for (auto [member, bytes] : kFields)
      (column.*bytes).resize(blocks * (format.*member).count);
    for (int64_t block : llvm::seq(blocks)) {
      int64_t which = number * strides[0] + block * strides[1], flip = 0;
      if (format.zero.count > 1)
        std::memcpy(&column.zero[block * sizeof(float)], zeros->element(which),
                    sizeof(float));
      else if (zeros)
        flip = llvm::SignExtend64(*zeros->element(which), format.bits);
      if (format.zero.count == 1)
        column.zero[block] = static_cast<char>(std::exchange(flip, 0));
      // (q + 1) * scale = ~q * -scale
      float scale = 0;
      std::memcpy(&scale, scales.element(which), sizeof scale);
      scale = flip != 0 ? -scale : scale;
      if (format.scale.count == sizeof scale)
        std::memcpy(&column.scale[block * sizeof scale], &scale, sizeof scale);
      else
        llvm::support::endian::write16le(&column.scale[block * 2],
                                         refops::Float16<10>(scale).bits);
      unpackCodes(from.indexOf(number, block * size), flip ^ format.codes.bias,
                  &column.codes[block * size]);
    }
  }

private:
  void unpackCodes(int64_t first, int64_t flip, char *to) const {
    int64_t size = format.size(), stride = from.depthStride;
    int64_t mask = 2 * format.codes.bias - 1;
    ConstantBytes bytes = pairs.value_or(from.bytes);
    flip ^= pairFlip;
    if (pairs && stride == 1 && first % 2 == 0 && !bytes.isSplat) {
      for (int64_t step = 0; step < size; step += kBlockMultiple) {
        uint64_t word =
            llvm::support::endian::read32le(bytes.element((first + step) / 2));
        word = (word | word << 16) & 0x0000ffff0000ffff;
        word = (word | word << 8) & 0x00ff00ff00ff00ff;
        word = (word | word << 4) ^ (flip & mask) * 0x0101010101010101;
        llvm::support::endian::write64le(to + step, word & 0x0f0f0f0f0f0f0f0f);
      }
      return;
    }
    for (int64_t step = 0, at = first; step < size; ++step, at += stride)
      to[step] = static_cast<char>(
          ((pairs ? *bytes.element(at / 2) >> at % 2 * 4 : *bytes.element(at)) ^
           flip) &
          mask);
  }

  BlockFormat format;
  Matrix from;
  ConstantBytes scales;
  std::optional<ConstantBytes> zeros, pairs;
  ArrayRef<int64_t> strides;
  int64_t pairFlip;
};

} // namespace

static void pack(const Column &column, const Strips &strips, int64_t lane,
                 char *strip) {
  for (auto [member, bytes] : kFields) {
    const BitField &field = strips.format.*member;
    for (const BitRun &run : field.runs) {
      auto shift = static_cast<int>(-run.shift);
      auto moved = [&](int64_t bits) {
        return llvm::rotr(static_cast<uint8_t>(bits), shift);
      };
      for (int64_t done = 0; done < run.count; done += field.unit)
        moveBits(
            {&(column.*bytes)[run.first + done], field.count},
            {strip + strips.placeOf(field, run.byte + done) + lane * field.unit,
             strips.blockBytes()},
            strips.blocks, field.unit, shift, moved(field.flip),
            moved(run.mask));
    }
  }
}

static void writeStrips(const BlockFormat &format, ConstantBytes source,
                        const std::optional<TensorReader> &tensors,
                        const Strips &strips, const Matrix &from,
                        char *packed) {
  const BlockFormat &to = strips.format;
  int64_t rowBytes = strips.blocks * format.bytes;
  int64_t resident = std::max<int64_t>(1, kMostResidentBytes / from.k);
  Column column;
  for (int64_t number : llvm::seq(from.n)) {
    if (tensors)
      tensors->unpack(number, column);
    else
      unpackStored(format, source.element(number * rowBytes), strips.blocks,
                   column);
    if (format.levels.size() != to.levels.size())
      for (char &code : column.codes)
        code = static_cast<char>(format.levels[code] + to.codes.bias);
    for (char &sub : column.subs)
      sub = static_cast<char>(sub - format.subs.bias + to.subs.bias);
    pack(column, strips, number % strips.columns,
         packed + strips.rowOf(number / strips.columns) * strips.stripBytes());
    if (from.depthStride == 1 && (number + 1) % resident == 0)
      refops::evict(source.bytes);
  }
  refops::evict(source.bytes);
}

StripWriter ref::stripWriterFor(const Product &product, const Strips &strips,
                                const Matrix &from) {
  ConstantBytes source =
      ConstantBytes::of(product.sum.getStoredAttr()).value_or(from.bytes);
  std::optional<TensorReader> tensors;
  if (!product.sum.getFormat())
    tensors.emplace(product, from);
  return [=, format = product.format()](char *packed) {
    writeStrips(format, source, tensors, strips, from, packed);
  };
}

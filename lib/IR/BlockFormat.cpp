#include "IR/BlockFormat.h"

#include <numeric>

namespace mlir::ref {

namespace {
/// `width` bits of each integer. The first `run` integers have the lowest bits
/// of as many bytes, the next `run` those above, and so on until the bytes are
/// full.
struct Plane {
  int64_t start, width, run;
};
} // namespace

static int64_t ones(int64_t count) { return (int64_t{1} << count) - 1; }

/// The planes go from the lowest bits to the highest.
static BitField integers(int64_t count, int64_t bias, ArrayRef<Plane> planes) {
  BitField field{count, {}, bias};
  int64_t below = 0;
  for (auto [start, width, run] : planes) {
    for (int64_t first = 0; first < count; first += run) {
      int64_t bit = first / run * width;
      field.runs.push_back({first, run, start + bit / 8 * run, bit % 8 - below,
                            ones(width) << below});
    }
    below += width;
  }
  return field;
}

static BitField signedBytes(int64_t count, int64_t start) {
  return {count, {{0, count, 0, 0, 0xff}}, 128, 128, start};
}

static BitField number(int64_t bytes, int64_t start) {
  return {bytes, {{0, bytes, 0, 0, 0xff}}, 0, 0, start, bytes};
}

static BitField half(int64_t start) { return number(2, start); }

/// Eight sub-scales and eight sub-minimums in twelve bytes. The first four of
/// each have a byte, whose top bits belong to the other four.
static BitField sixBitSubs() {
  return {16,
          {{0, 4, 4, 0, 0x3f},
           {4, 4, 12, 0, 0x0f},
           {4, 4, 4, 2, 0x30},
           {8, 4, 8, 0, 0x3f},
           {12, 4, 12, 4, 0x0f},
           {12, 4, 8, 2, 0x30}}};
}

ArrayRef<BlockFormat> storedFormats() {
  static constexpr int8_t kCurved[] = {
      -127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  // clang-format off
  static const BlockFormat kFormats[] = {
    {"Q4_0", 2, 18, 4, integers(32, 8, {{2, 4, 16}}), half(0)},
    {"Q4_1", 3, 20, 4, integers(32, 0, {{4, 4, 16}}), half(0), half(2)},
    {"Q5_0", 6, 22, 5, integers(32, 16, {{6, 4, 16}, {2, 1, 1}}), half(0)},
    {"Q5_1", 7, 24, 5, integers(32, 0, {{8, 4, 16}, {4, 1, 1}}), half(0),
     half(2)},
    {"Q8_0", 8, 34, 8, signedBytes(32, 2), half(0)},
    {"Q2_K", 10, 84, 2, integers(256, 0, {{16, 2, 32}}), half(80), half(82),
     16, integers(32, 0, {{0, 4, 16}})},
    {"Q3_K", 11, 110, 3, integers(256, 4, {{32, 2, 32}, {0, 1, 32}}),
     half(108), {}, 16, integers(16, 32, {{96, 4, 8}, {104, 2, 4}})},
    {"Q4_K", 12, 144, 4, integers(256, 0, {{16, 4, 32}}), half(0), half(2),
     32, sixBitSubs()},
    {"Q5_K", 13, 176, 5, integers(256, 0, {{48, 4, 32}, {16, 1, 32}}), half(0),
     half(2), 32, sixBitSubs()},
    {"Q6_K", 14, 210, 6, integers(256, 32, {{0, 4, 64}, {128, 2, 32}}),
     half(208), {}, 16, signedBytes(16, 192)},
    {"IQ4_NL", 20, 18, 4, integers(32, 0, {{2, 4, 16}}), half(0), {}, 0, {},
     kCurved},
    {"IQ4_XS", 23, 136, 4, integers(256, 0, {{8, 4, 16}}), half(0), {}, 32,
     integers(8, 32, {{4, 4, 1}, {2, 2, 1}}), kCurved},
  };
  // clang-format on
  return kFormats;
}

const BlockFormat *storedFormat(StringRef name) {
  const BlockFormat *found = llvm::find_if(
      storedFormats(), [&](const auto &format) { return format.name == name; });
  return found == storedFormats().end() ? nullptr : found;
}

static std::vector<BitRun> wordsOf(int64_t count, int64_t bits, int64_t unit) {
  std::vector<BitRun> runs, leftOver;
  int64_t first = 0, gathered = 0;
  for (int64_t byte = 0; first < count; byte += unit) {
    int64_t bit = 0;
    for (; bit + bits <= 8; bit += bits, first += unit)
      runs.push_back({first, unit, byte, bit, ones(bits)});
    while (bit < 8) {
      int64_t width = std::min(8 - bit, bits - gathered);
      leftOver.push_back(
          {0, unit, byte, bit - gathered, ones(width) << gathered});
      bit += width;
      gathered = (gathered + width) % bits;
      if (gathered != 0)
        continue;
      for (BitRun &run : std::exchange(leftOver, {}))
        runs.emplace_back(run).first = first;
      first += unit;
    }
  }
  return runs;
}

BlockFormat packedFormat(const BlockFormat &format, Dot dot) {
  const DotInfo &info = infoOf(dot);
  BlockFormat packed = format;
  BitField &codes = packed.codes;
  // Only vector units can look levels up.
  if (!format.levels.empty() && info.intrinsics[0].empty())
    std::tie(packed.levels, packed.bits, codes.bias) =
        std::tuple(ArrayRef<int8_t>(), 8, 128);
  // An integer dot takes codes unsigned, so that they need no sign spread.
  bool isSigned =
      dot == Dot::Fma || (packed.bits == 8 && info.numbers == DotInfo::Signed);
  codes.flip = isSigned ? codes.bias : 0;
  codes.unit = dot == Dot::Fma && packed.bits == 8 ? 1 : 4 * info.rows;
  codes.runs = wordsOf(codes.count, packed.bits, codes.unit);

  packed.bytes = 0;
  auto take = [&](int64_t bytes) {
    return std::exchange(packed.bytes, packed.bytes + bytes);
  };
  for (BitField *field : {&packed.scale, &packed.minimum, &packed.zero})
    if (*field)
      *field = number(field->count, take(field->count));
  if (packed.subs)
    packed.subs = signedBytes(packed.subs.count, take(packed.subs.count));
  codes.start = take(codes.count * packed.bits / 8);
  return packed;
}

int64_t periodOf(const BlockFormat &packed) {
  return packed.codes.unit * 8 / std::gcd<int64_t>(packed.bits, 8);
}

int64_t partsOfLevel(const BlockFormat &format, Dot dot) {
  bool isWide = format.bits == 8 || !format.levels.empty();
  return infoOf(dot).saturates && isWide ? 2 : 1;
}

} // namespace mlir::ref

#include "InBlocks.h"

#include "llvm/ADT/StringExtras.h"

#include <numeric>
#include <random>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;

int64_t differential::drawBlockSize(Writer &writer, int64_t depth) {
  return std::gcd(
      depth, writer.choices.pick<int64_t>({8, 16, 32, 32, 128, 24, 6, depth}));
}

static std::string nested(llvm::ArrayRef<int64_t> counts,
                          llvm::function_ref<std::string()> next) {
  if (counts.empty())
    return next();
  std::vector<std::string> items(counts.front());
  for (std::string &item : items)
    item = nested(counts.drop_front(), next);
  return "{" + listOf(items) + "}";
}

/// Zero points are drawn from `least` to `most`.
static Element typeOf(Writer &writer, Shape counts, int64_t axis, int64_t size,
                      int64_t bits, double magnitude,
                      std::pair<int64_t, int64_t> zeros, bool mayShare) {
  std::vector<std::string> blocks;
  for (auto [each, count] : llvm::enumerate(counts)) {
    bool isAxis = static_cast<int64_t>(each) == axis;
    if (!isAxis && mayShare && writer.choices.oneIn(6)) {
      count = 1;
      continue;
    }
    blocks.push_back(formatv("{0}:{1}", each, isAxis ? size : 1));
    count /= isAxis ? size : 1;
  }
  std::mt19937_64 random(writer.choices.below(1000));
  std::string scales = nested(counts, [&] {
    double scale = std::ldexp(magnitude, static_cast<int>(1 - bits)) *
                   std::uniform_real_distribution(0.5, 1.0)(random);
    return formatv(
               "{0:e9}:{1}", scale,
               std::uniform_int_distribution(zeros.first, zeros.second)(random))
        .str();
  });
  return {ElementType::I8, std::nullopt,
          formatv("!quant.uniform<i{0}:f32:{{{1}}, {2}>", bits, listOf(blocks),
                  scales)};
}

/// The extremes are there to fill the sums of 16 bits.
static std::vector<uint8_t> drawBytes(Writer &writer, int64_t count,
                                      int64_t bits) {
  std::mt19937_64 random(writer.choices.below(1000));
  int64_t kind = writer.choices.below(8);
  std::vector<uint8_t> bytes(count);
  for (uint8_t &byte : bytes)
    byte = (kind == 6   ? llvm::maxIntN(bits)
            : kind == 7 ? llvm::minIntN(bits)
                        : random()) &
           llvm::maxUIntN(bits);
  return bytes;
}

static Value argumentOf(Writer &writer, const Element &element,
                        const Shape &shape, int64_t bits) {
  bool hadDynamicSizes = std::exchange(writer.hasDynamicSizes, false);
  Value value =
      writer.argument(element, shape, static_cast<double>(llvm::maxIntN(bits)));
  writer.hasDynamicSizes = hadDynamicSizes;
  return value;
}

Value differential::weightsInBlocks(Writer &writer, const Shape &shape,
                                    int64_t axis, int64_t size,
                                    double magnitude) {
  Choices &choices = writer.choices;
  int64_t bits = choices.pick({4, 4, 8}), kind = choices.below(3);
  std::pair<int64_t, int64_t> zeros[] = {
      {0, 0}, {-1, 0}, {llvm::minIntN(bits), llvm::maxIntN(bits)}};
  Element element =
      typeOf(writer, shape, axis, size, bits, magnitude, zeros[kind], true);
  Value weights = writer.fresh(element, shape, shape);
  // No other step can read it, so it is not offered.
  if (choices.oneIn(6)) {
    writer.inRegion(
        [&] { weights = argumentOf(writer, element, shape, bits); });
    return weights;
  }
  std::string type = formatv("tensor<{0}xi{1}>", toString(shape), bits);
  std::string stored =
      writer.scalar("arith.constant dense<\"0x{0}\"> : {1}",
                    llvm::toHex(drawBytes(writer, countOf(shape), bits)), type);
  writer.line("{0} = quant.scast {1} : {2} to {3}", weights.name, stored, type,
              weights.type());
  return weights;
}

Value differential::inputInBlocks(Writer &writer, const Shape &shape,
                                  int64_t size, double magnitude) {
  Element element =
      typeOf(writer, shape, static_cast<int64_t>(shape.size()) - 1, size, 8,
             magnitude, {0, 0}, false);
  Value bytes;
  writer.inRegion([&] { bytes = argumentOf(writer, element, shape, 8); });
  Value real = writer.fresh({ElementType::F32}, shape, shape);
  return writer.define(real, "quant.dcast {0} : {1} to {2}", bytes.name,
                       bytes.type(), real.type());
}

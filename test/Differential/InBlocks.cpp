#include "InBlocks.h"

#include "IR/Strips.h"

#include "mlir/IR/AsmState.h"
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

/// The importers' own ops, each name with that prefix; the last is
/// `prefix_real`.
static std::string decoding(const mlir::ref::BlockFormat &format, int64_t rows,
                            llvm::ArrayRef<uint8_t> bytes,
                            llvm::StringRef prefix) {
  using namespace mlir;
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<linalg::LinalgDialect>();
  ref::OpsBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(module->getBody());
  auto type = RankedTensorType::get(
      {rows, static_cast<int64_t>(bytes.size()) / rows}, b.getI8Type());
  mlir::Value real = ref::realValuesOf(
      b, {arith::ConstantOp::create(b, DenseElementsAttr::get(type, bytes)),
          &format});
  real.setLoc(NameLoc::get(b.getStringAttr("real")));
  AsmState state(*module,
                 OpPrintingFlags().useLocalScope().printNameLocAsPrefix());
  std::string text;
  llvm::raw_string_ostream out(text);
  for (Operation &op : *module->getBody()) {
    op.print(out, state);
    out << "\n";
  }
  return llvm::join(llvm::split(text, "%"), (prefix + "_").str());
}

std::pair<Value, int64_t> differential::storedWeights(Writer &writer,
                                                      int64_t rows) {
  auto formats = mlir::ref::storedFormats();
  const auto &format =
      formats[writer.choices.below(static_cast<int64_t>(formats.size()))];
  int64_t blocks = 1 + writer.choices.below(format.subs ? 2 : 5);
  std::vector<uint8_t> bytes =
      drawBytes(writer, rows * blocks * format.bytes, 8);
  // Halves near 2^-10, of either sign.
  for (const auto *half : {&format.scale, &format.minimum})
    for (size_t at = half->start + 1; *half && at < bytes.size();
         at += format.bytes)
      bytes[at] = (bytes[at] & 0x83) | 0x14;
  Shape shape{rows, blocks * format.size()};
  Value weights = writer.fresh({ElementType::F32}, shape, shape);
  writer.line("{0}", decoding(format, rows, bytes, weights.name));
  weights.name += "_real";
  return {weights, format.size()};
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

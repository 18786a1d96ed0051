#include "Codegen/Kernels/StripReader.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

namespace mlir::ref {

template <typename Op>
static Value with(OpsBuilder &b, Value vector, int64_t number) {
  return b.createOrFold<Op>(vector,
                            integerConstant(b, vector.getType(), number));
}

static Value real(OpsBuilder &b, Value any) {
  return convertElements(b, any, b.getF32Type());
}

StripReader::StripReader(const ProductKernel &kernel, const Panel &panel)
    : strips(kernel.product.strips(kernel.schedule)), format(strips.format),
      steps(stepsPerGroup(kernel.schedule)),
      turnSize(std::lcm(
          *kernel.schedule.unroll * steps,
          std::lcm(periodOf(format), std::max<int64_t>(format.subSize, 1)))),
      vectors(llvm::divideCeilSigned(panel.columns.width, strips.columns)),
      parts(partsOfLevel(format, *kernel.schedule.dot)), kernel(kernel),
      panel(panel), b(kernel.b),
      buffer(kernel.operand(kernel.product.rhs.operand)->buffer),
      dot(*kernel.schedule.dot) {
  for (int64_t vector : llvm::seq(vectors))
    starts.push_back(buffer.offset +
                     strips.rowOf(panel.firstColumn / strips.columns + vector) *
                         strips.stripBytes());
}

Values
StripReader::forEachBlock(Values state,
                          function_ref<Values(const Index &, Values)> visit) {
  return forEach(b, {0, strips.blocks}, 1, std::move(state),
                 [&](const Index &number, Values carried) {
                   block = number;
                   blockStarts =
                       llvm::map_to_vector(starts, [&](const Index &start) {
                         return start + block * strips.blockBytes();
                       });
                   return visit(block, std::move(carried));
                 });
}

Values StripReader::forEachTurn(Values state,
                                function_ref<Values(Values)> visit) {
  return forEach(b, {0, format.size() / turnSize}, 1, std::move(state),
                 [&](const Index &number, Values carried) {
                   turn = number;
                   return visit(std::move(carried));
                 });
}

Index StripReader::depthOf(int64_t step) const {
  return block * format.size() + turn * turnSize + step;
}

Index StripReader::subOf(int64_t step) const {
  return format.subs
             ? turn * (turnSize / format.subSize) + step / format.subSize
             : 0;
}

Value StripReader::spread(Value vector, int64_t copies) const {
  copies *= infoOf(dot).rows;
  return b.createOrFold<vector::ShuffleOp>(
      vector, vector,
      llvm::map_to_vector(llvm::seq(widthOf(vector) * copies),
                          [&](int64_t lane) { return lane / copies; }));
}

Value StripReader::load(int64_t vector, const BitField &field,
                        const Index &byte) const {
  return buffer.load(blockStarts[vector] + strips.placeOf(field) +
                         byte * strips.columns,
                     1, {strips.columns * field.unit});
}

Value StripReader::loadReal(int64_t vector, const BitField &field) const {
  Value bytes = load(vector, field, 0);
  if (field.unit > 1)
    bytes = reinterpret(
        b, bytes, field.unit == 2 ? Type(b.getF16Type()) : b.getF32Type());
  return spread(real(b, bytes), 1);
}

Value StripReader::loadSub(int64_t vector, const Index &sub,
                           int64_t copies) const {
  return spread(load(vector, format.subs, sub), copies);
}

Value StripReader::loadMinimum(int64_t vector, const Index &sub) const {
  Value minimum = loadReal(vector, format.minimum);
  if (!format.subs)
    return minimum;
  minimum = arith::NegFOp::create(b, minimum);
  return arith::MulFOp::create(b, minimum,
                               real(b, loadSub(vector, sub + subCount())));
}

/// Of the word that has that step, in lanes of `type`.
Value StripReader::loadCodes(int64_t vector, int64_t step, Type type) const {
  auto each = static_cast<int64_t>(
      llvm::maxUIntN(type.getIntOrFloatBitWidth()) / UINT8_MAX);
  Value codes;
  for (const BitRun &run : format.codes.runs) {
    if (run.first > step)
      break;
    if (run.first + run.count <= step)
      continue;
    Index byte = turn * (turnSize * format.bits / 8) + run.byte;
    Value bits = reinterpret(b, load(vector, format.codes, byte), type);
    bits = run.shift < 0 ? with<arith::ShLIOp>(b, bits, -run.shift)
                         : with<arith::ShRUIOp>(b, bits, run.shift);
    bits = with<arith::AndIOp>(b, bits, run.mask * each);
    codes = codes ? arith::OrIOp::create(b, codes, bits) : bits;
  }
  return codes;
}

int64_t StripReader::offset() const {
  if (format.levels.empty())
    return format.codes.bias - format.codes.flip;
  return infoOf(dot).numbers == DotInfo::Signed ? 0 : 128;
}

Value StripReader::decodeBytes(int64_t vector, int64_t step,
                               int64_t part) const {
  Value codes = loadCodes(vector, step, b.getI8Type());
  int64_t shift = part * kBitsOfPart, mask = parts > 1 ? 0x0f : 0xff;
  if (format.levels.empty())
    return with<arith::AndIOp>(b, with<arith::ShRUIOp>(b, codes, shift), mask);
  return lookUp(
      b, dot, codes, llvm::map_to_vector(format.levels, [&](int8_t level) {
        return static_cast<int8_t>((level + offset()) >> shift & mask);
      }));
}

Index StripReader::placeInScratch(int64_t vector, int64_t step,
                                  int64_t part) const {
  return panel.offset +
         (depthOf(step) * parts + part * steps) * *kernel.schedule.columns +
         vector * strips.columns * steps;
}

Value StripReader::loadBytes(int64_t vector, int64_t step, int64_t part) const {
  return kernel.scratch ? panel.packed->load(placeInScratch(vector, step, part),
                                             1, {strips.columns * steps})
                        : decodeBytes(vector, step, part);
}

void StripReader::widen() {
  auto widenTurn = [&](Values none) {
    prefetch();
    for (int64_t step = 0; step < turnSize; step += steps)
      for (int64_t part : llvm::seq(parts))
        for (int64_t vector : llvm::seq(vectors))
          panel.packed->store(decodeBytes(vector, step, part),
                              placeInScratch(vector, step, part), 1,
                              {strips.columns * steps});
    return none;
  };
  forEachBlock({}, [&](const Index &, const Values &) {
    return forEachTurn({}, widenTurn);
  });
}

bool StripReader::areScaledAhead() const {
  return dot == Dot::Fma && (format.subs || format.minimum);
}

Value StripReader::loadFloats(int64_t vector, int64_t step) const {
  int64_t unit = format.codes.unit, above = 8 * unit - format.bits;
  Value code = with<arith::ShLIOp>(
      b, loadCodes(vector, step, b.getIntegerType(8 * unit)),
      above - step % unit * 8);
  Value weights =
      real(b, format.codes.flip != 0 ? with<arith::ShRSIOp>(b, code, above)
                                     : with<arith::ShRUIOp>(b, code, above));
  if (format.zero)
    weights = arith::SubFOp::create(b, weights, loadReal(vector, format.zero));
  if (!areScaledAhead())
    return weights;
  Value scale = loadReal(vector, format.scale);
  if (format.subs)
    scale =
        arith::MulFOp::create(b, scale, real(b, loadSub(vector, subOf(step))));
  return format.minimum ? multiplyAdd(b, dot, loadMinimum(vector, subOf(step)),
                                      weights, scale)
                        : arith::MulFOp::create(b, weights, scale);
}

void StripReader::prefetch() const {
  int64_t distance = kernel.schedule.prefetch.value_or(0) / strips.streams;
  int64_t share = strips.blockBytes() * turnSize / format.size();
  for (const Index &start : blockStarts)
    for (int64_t done = 0; distance > 0 && done < share;
         done += kCacheLineBytes)
      buffer.prefetch(start + turn * share + (done + distance));
}

} // namespace mlir::ref

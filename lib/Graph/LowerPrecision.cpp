// What --weights and --compute ask for. docs/numerics.md says how each rounds.

#include "Graph/BlockProducts.h"
#include "Graph/Passes.h"
#include "Support/Views.h"
#include "System/Mappings.h"
#include "Target/Schedule.h"

#include <cmath>
#include <numeric>

namespace mlir::ref {
#define GEN_PASS_DEF_LOWERPRECISIONPASS
#include "Graph/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

constexpr int64_t kBlockSize = 32;
/// With fewer rows, converting a run-time rhs costs more than it saves.
constexpr int64_t kLeastRowsForBF16 = 16;

static float realAt(const ConstantBytes &bytes, Type type, int64_t index) {
  auto bits = static_cast<uint32_t>(bytes.integer(index, /*isSigned=*/false));
  if (type.isF16())
    return floatOfHalf(bits);
  return llvm::bit_cast<float>(type.isBF16() ? bits << 16 : bits);
}

static bool hasFloatWeights(const Product &product) {
  return product.rhs.elementType().isFloat() && product.hasWeights() &&
         hasOneMatrix(product);
}

/// In 8 bits the largest of a block becomes 127 in size. In 4 it becomes -8,
/// which uses every value. Empty if a weight is not finite.
static std::optional<Blocks> roundWeights(OpsBuilder &b, const Product &product,
                                          int64_t size, bool toNibbles) {
  auto type = cast<RankedTensorType>(product.rhs.operand->get().getType());
  ConstantBytes source = *ConstantBytes::of(product.rhs.operand->get());
  unsigned axis = product.rhs.axisOf(product.k);
  int64_t inner =
      ShapedType::getNumElements(type.getShape().drop_front(axis + 1));
  auto forEachWeight = [&](auto visit) {
    int64_t index = 0;
    for (int64_t row : llvm::seq(type.getNumElements() / inner))
      for (int64_t block :
           llvm::seq(row / size * inner, (row / size + 1) * inner)) {
        visit(index, block, realAt(source, type.getElementType(), index));
        ++index;
      }
  };
  std::vector<float> scales(type.getNumElements() / size);
  bool isFinite = true;
  forEachWeight([&](int64_t, int64_t block, float weight) {
    isFinite &= std::isfinite(weight);
    if (std::abs(weight) > std::abs(scales[block]))
      scales[block] = weight;
  });
  if (!isFinite)
    return std::nullopt;
  for (float &scale : scales)
    scale = toNibbles ? scale / -8 : std::abs(scale) / 127;

  float most = toNibbles ? 7 : 127;
  TypedAttr integers =
      makeResource(type.clone(b.getI8Type()), [&](MutableArrayRef<char> out) {
        forEachWeight([&](int64_t index, int64_t block, float weight) {
          if (scales[block] != 0)
            out[index] = static_cast<char>(std::lrint(
                std::clamp(weight / scales[block], -most - 1, most)));
        });
      });
  refops::evict(source.bytes);
  SmallVector<int64_t> counts(type.getShape());
  counts[axis] /= size;
  TypedAttr factors = makeResource(
      type.clone(counts, b.getF32Type()), [&](MutableArrayRef<char> out) {
        std::memcpy(out.data(), scales.data(), out.size());
      });
  return Blocks{arith::ConstantOp::create(b, integers),
                arith::ConstantOp::create(b, factors),
                {},
                axis,
                toNibbles};
}

/// A copy with K as its last axis, unless it has that already.
static Indexed lhsAlongK(OpsBuilder &b, const Product &product) {
  Indexed lhs{product.lhs.operand->get(), product.lhs.map()};
  auto order = llvm::to_vector(llvm::seq(lhs.map.getNumResults()));
  auto *k = order.begin() + product.lhs.axisOf(product.k);
  std::rotate(k, k + 1, order.end());
  if (llvm::is_sorted(order) && product.lhs.elementType().isF32())
    return lhs;
  return permuted(b, lhs, order, b.getF32Type(), [&](ValueRange in) {
    return convertElements(b, in[0], b.getF32Type());
  });
}

static bool hasStaticDepth(const Product &product) {
  return !cast<ShapedType>(product.lhs.operand->get().getType())
              .isDynamicDim(product.lhs.axisOf(product.k));
}

/// Multiplies bytes that have one scale for each column, or for each row too.
/// `columnScales` is null where the program applies them itself.
static void multiplyBytes(const Product &product, Value weights,
                          Value columnScales, bool roundsInput) {
  ProductOp op = product.op;
  OpsBuilder b(op.getLoc(), op);
  AffineMap resultMap = op.getIndexingMapsArray().back();
  SmallVector<Indexed> factors(1);
  auto addScales = [&](Value scales, AffineMap map) {
    // K has one block, and the result has no axis for it.
    factors.push_back(
        {scales,
         map.compose(inverseAndBroadcastProjectedPermutation(resultMap))});
  };
  Indexed lhs{product.lhs.operand->get(), product.lhs.map()};
  if (roundsInput) {
    lhs = lhsAlongK(b, product);
    Blocks rows = roundToBlocks(b, lhs.value, staticSizeOf(op, product.k));
    lhs.value = rows.integers;
    addScales(rows.scales, lhs.map);
  }
  if (columnScales)
    addScales(columnScales, product.rhs.map());
  factors[0] = whole(
      createProduct(b, {lhs}, {{weights, product.rhs.map()}},
                    roundsInput ? Type(b.getI32Type()) : b.getF32Type(),
                    tensor::getMixedSizes(b, b.getLoc(), op.getOutputs()[0]),
                    resultMap)
          .getResult(0));
  Value real = mapElements(b, b.getF32Type(), factors, [&](ValueRange in) {
    Value value = convertElements(b, in[0], b.getF32Type());
    for (Value scale : in.slice(1, factors.size() - 1))
      value = arith::MulFOp::create(b, value, scale);
    return value;
  });
  op.getResult(0).replaceAllUsesWith(
      b.createOrFold<tensor::CastOp>(op.getResult(0).getType(), real));
  op.erase();
}

static Indexed toBF16(OpsBuilder &b, const Product::Factor &factor) {
  Value tensor = factor.operand->get();
  auto type = cast<RankedTensorType>(tensor.getType());
  std::optional<ConstantBytes> source = ConstantBytes::of(tensor);
  if (!source || !type.hasStaticShape())
    return {mapElements(b, b.getBF16Type(), whole(tensor),
                        [&](ValueRange in) {
                          return convertElements(b, in[0], b.getBF16Type());
                        }),
            factor.map()};
  TypedAttr halves =
      makeResource(type.clone(b.getBF16Type()), [&](MutableArrayRef<char> out) {
        for (int64_t index : llvm::seq(type.getNumElements())) {
          float real = realAt(*source, type.getElementType(), index);
          auto bits = llvm::bit_cast<uint32_t>(std::isnan(real) ? NAN : real);
          // To the nearest, with ties to even.
          auto half =
              static_cast<uint16_t>((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
          std::memcpy(&out[index * sizeof half], &half, sizeof half);
        }
      });
  refops::evict(source->bytes);
  return {arith::ConstantOp::create(b, halves), factor.map()};
}

namespace {

struct LowerPrecision : ref::impl::LowerPrecisionPassBase<LowerPrecision> {
  using Base::Base;

  void lower(Product product) {
    OpsBuilder b(product.op.getLoc(), product.op);
    int64_t k = staticSizeOf(product.op, product.k);
    bool roundsInput =
        computeBits == 8 && hasStaticDepth(product) && !product.lhs.scale;
    if (int64_t size = hasFloatWeights(product) ? std::gcd(k, kBlockSize) : 1;
        weightBits == 4 && size % kBlockMultiple == 0) {
      if (std::optional<Blocks> weights = roundWeights(b, product, size, true))
        product = Product(readWeightsInBlocks(product, *weights));
      b.setInsertionPoint(product.op);
    }
    if (product.blockSize() != 0) {
      if (Indexed lhs = roundsInput ? lhsAlongK(b, product) : Indexed();
          lhs.value)
        readInputInBlocks(product, lhs.map,
                          roundToBlocks(b, lhs.value, product.blockSize()));
      return;
    }
    // The sums must fit 32 bits.
    roundsInput &= k > 0 && k <= INT32_MAX / (128 * 128);
    if (hasFloatWeights(product) && (weightBits != 0 || roundsInput)) {
      if (std::optional<Blocks> weights = roundWeights(b, product, k, false))
        multiplyBytes(product, weights->integers, weights->scales, roundsInput);
    } else if (roundsInput && product.hasWeights() &&
               product.rhs.elementType().isInteger(8) && product.rhs.isSigned &&
               !product.rhs.zero) {
      multiplyBytes(product, product.rhs.operand->get(), {}, true);
    } else if (computeBits == 16 && product.lhs.elementType().isF32() &&
               product.rhs.elementType().isF32() &&
               (product.hasWeights() ||
                staticSizeOf(product.op, product.rowLoops()) >=
                    kLeastRowsForBF16)) {
      Indexed lhs = toBF16(b, product.lhs);
      replaceFactors(product, {lhs}, {toBF16(b, product.rhs)});
    }
  }

  void runOnOperation() final {
    getOperation().walk([&](ProductOp op) {
      // A written schedule is for the types as they are.
      if (Product product(op); product.sum.getType().isF32() &&
                               product.isPlain() && !op->hasAttr(kScheduleAttr))
        lower(product);
    });
  }
};

} // namespace

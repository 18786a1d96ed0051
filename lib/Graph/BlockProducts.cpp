#include "Graph/BlockProducts.h"

#include "IR/Strips.h"
#include "Support/Constants.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/Endian.h"

using namespace mlir;
using namespace mlir::ref;

bool ref::hasOneMatrix(const Product &product) {
  auto type = cast<ShapedType>(product.rhs.operand->get().getType());
  return type.hasStaticShape() && type.getNumElements() > 0 &&
         type.getNumElements() ==
             type.getDimSize(product.rhs.axisOf(product.n)) *
                 type.getDimSize(product.rhs.axisOf(product.k));
}

ProductOp ref::replaceFactors(const Product &like, const NewFactor &lhs,
                              const NewFactor &rhs) {
  ProductOp old = like.op;
  OpsBuilder b(old.getLoc(), old);
  ProductOp op =
      createProduct(b, lhs, rhs, like.sum.getType(),
                    tensor::getMixedSizes(b, b.getLoc(), old.getOutputs()[0]),
                    old.getIndexingMapsArray().back());
  op->setDiscardableAttrs(old->getDiscardableAttrDictionary());
  SumOp::Properties &properties = Product(op).sum.getProperties();
  auto operands = properties.operandSegmentSizes;
  properties = like.sum.getProperties();
  properties.operandSegmentSizes = operands;
  old.getResult(0).replaceAllUsesWith(b.createOrFold<tensor::CastOp>(
      old.getResult(0).getType(), op.getResult(0)));
  old.erase();
  return op;
}

static bool needsZeros(const Blocks &weights) {
  return weights.zeros &&
         (bytesOf(weights.zeros.getType()) > 1 ||
          llvm::any_of(ConstantBytes::of(weights.zeros)->bytes, [&](char bits) {
            int64_t zero = llvm::SignExtend64(bits, weights.areNibbles ? 4 : 8);
            return zero != 0 && zero != -1;
          }));
}

/// Whether each is a multiple of 2^-24, of 11 bits at most, below 2^16.
static bool areHalves(Value scales) {
  ArrayRef<char> bytes = ConstantBytes::of(scales)->bytes;
  for (size_t at = 0; at < bytes.size(); at += sizeof(float)) {
    uint32_t bits = llvm::support::endian::read32le(&bytes[at]);
    float units = std::abs(llvm::bit_cast<float>(bits)) * 0x1p24F;
    if ((bits & 0x1fff) != 0 || !(units < 0x1p40F) ||
        units != std::trunc(units))
      return false;
  }
  return true;
}

/// The product, with an rhs of that type that takes no memory.
static ProductOp readStored(const Product &product, Value bytes, Type type) {
  product.sum.setStoredAttr(cast<ElementsAttr>(constantBehind(bytes)));
  OpsBuilder b(product.op.getLoc(), product.op);
  Value none = arith::ConstantOp::create(
      b, b.getZeroAttr(withElements(type, b.getI8Type())));
  return replaceFactors(product,
                        {{product.lhs.operand->get(), product.lhs.map()}},
                        {{none, product.rhs.map()}});
}

static std::optional<Pairs> constantPairsOf(const Blocks &weights) {
  std::optional<Pairs> pairs = pairsBehind(weights.integers);
  return weights.areNibbles && pairs && ConstantBytes::of(pairs->bytes)
             ? pairs
             : std::nullopt;
}

ProductOp ref::readWeightsInBlocks(const Product &product,
                                   const Blocks &weights) {
  ArrayRef<int64_t> counts =
      cast<ShapedType>(weights.scales.getType()).getShape();
  SmallVector<int64_t> strides = computeStrides(counts);
  unsigned nAxis = product.rhs.axisOf(product.n);
  SumOp sum = product.sum;
  sum.setBlockSize(weights.size());
  sum.setNibbles(weights.areNibbles);
  sum.setHalfScales(areHalves(weights.scales));
  if (needsZeros(weights))
    sum.setZeroBytes(bytesOf(weights.zeros.getType()));
  sum.setScalesAttr(cast<ElementsAttr>(constantBehind(weights.scales)));
  if (weights.zeros)
    sum.setZerosAttr(cast<ElementsAttr>(constantBehind(weights.zeros)));
  sum.setStrides(ArrayRef<int64_t>{counts[nAxis] == 1 ? 0 : strides[nAxis],
                                   strides[weights.axis]});
  if (std::optional<Pairs> pairs = constantPairsOf(weights)) {
    sum.setFlip(pairs->flip);
    return readStored(product, pairs->bytes, weights.integers.getType());
  }
  return replaceFactors(product,
                        {{product.lhs.operand->get(), product.lhs.map()}},
                        {{weights.integers, product.rhs.map()}});
}

ProductOp ref::readInputInBlocks(const Product &product, AffineMap lhs,
                                 const Blocks &input) {
  OpsBuilder b(product.op.getLoc(), product.op);
  auto toBlocks = [&](int64_t size) {
    return lhs.dropResult(input.axis)
        .insertResult(b.getAffineDimExpr(product.k).floorDiv(size), input.axis);
  };
  int64_t finest = product.format().finestSize();
  NewFactor bytes{{input.integers, lhs}};
  bytes.scale = {input.scales, toBlocks(input.size())};
  bytes.sum = {sumsOfBlocks(b, input.integers, finest), toBlocks(finest)};
  return replaceFactors(product, bytes,
                        {{product.rhs.operand->get(), product.rhs.map()}});
}

/// Null unless a kernel can read the weights behind the rhs.
static ProductOp recognizeWeights(OpsBuilder &b, const Product &plain) {
  Value rhs = plain.rhs.operand->get();
  if (!plain.sum.getType().isF32() || !hasOneMatrix(plain))
    return {};
  if (std::optional<Encoded> rows = encodedBehind(rhs)) {
    std::optional<ConstantBytes> bytes = ConstantBytes::of(rows->bytes);
    if (rows->rows || plain.rhs.axisOf(plain.k) != 1 || !bytes ||
        bytes->isSplat)
      return {};
    plain.sum.setBlockSize(rows->format->size());
    plain.sum.setFormat(rows->format->name);
    return readStored(plain, rows->bytes, rhs.getType());
  }
  std::optional<Blocks> weights = blocksBehind(b, rhs);
  if (!weights || weights->axis != plain.rhs.axisOf(plain.k) ||
      weights->size() % kBlockMultiple != 0 ||
      !(ConstantBytes::of(weights->integers) || constantPairsOf(*weights)) ||
      !ConstantBytes::of(weights->scales) ||
      !cast<ShapedType>(weights->integers.getType()).hasStaticShape() ||
      !cast<ShapedType>(weights->scales.getType()).hasStaticShape() ||
      (weights->zeros && !ConstantBytes::of(weights->zeros)))
    return {};
  return readWeightsInBlocks(plain, *weights);
}

void ref::recognizeBlocks(ProductOp op) {
  OpsBuilder b(op.getLoc(), op);
  op = recognizeWeights(b, Product(op));
  if (!op)
    return;
  Product product(op);
  b.setInsertionPoint(product.op);
  std::optional<Blocks> input = blocksBehind(b, product.lhs.operand->get());
  if (input && !input->zeros && !input->areNibbles &&
      input->size() == product.blockSize() &&
      input->axis == product.lhs.axisOf(product.k) &&
      input->axis + 1 == product.lhs.map().getNumResults() &&
      cast<ShapedType>(input->scales.getType()).getShape().drop_back() ==
          cast<ShapedType>(input->integers.getType()).getShape().drop_back())
    readInputInBlocks(product, product.lhs.map(), *input);
}

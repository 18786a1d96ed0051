#include "Graph/BlockProducts.h"

#include "Support/Constants.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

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

static bool hasOtherZeros(const Blocks &weights) {
  return weights.zeros &&
         llvm::any_of(ConstantBytes::of(weights.zeros)->bytes, [&](char bits) {
           int64_t zero = llvm::SignExtend64(bits, weights.areNibbles ? 4 : 8);
           return zero != 0 && zero != -1;
         });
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
  sum.setHasZeros(hasOtherZeros(weights));
  sum.setScalesAttr(cast<ElementsAttr>(constantBehind(weights.scales)));
  if (weights.zeros)
    sum.setZerosAttr(cast<ElementsAttr>(constantBehind(weights.zeros)));
  sum.setStrides(ArrayRef<int64_t>{counts[nAxis] == 1 ? 0 : strides[nAxis],
                                   strides[weights.axis]});
  Value integers = weights.integers;
  if (std::optional<Pairs> pairs = constantPairsOf(weights)) {
    sum.setPairsAttr(cast<ElementsAttr>(constantBehind(pairs->bytes)));
    sum.setFlip(pairs->flip);
    OpsBuilder b(product.op.getLoc(), product.op);
    integers = arith::ConstantOp::create(b, b.getZeroAttr(integers.getType()));
  }
  return replaceFactors(product,
                        {{product.lhs.operand->get(), product.lhs.map()}},
                        {{integers, product.rhs.map()}});
}

ProductOp ref::readInputInBlocks(const Product &product, AffineMap lhs,
                                 const Blocks &input) {
  OpsBuilder b(product.op.getLoc(), product.op);
  AffineMap toBlocks =
      lhs.dropResult(input.axis)
          .insertResult(b.getAffineDimExpr(product.k).floorDiv(input.size()),
                        input.axis);
  NewFactor bytes{{input.integers, lhs}};
  bytes.scale = {input.scales, toBlocks};
  bytes.sum = {sumsOfBlocks(b, input.integers, input.size()), toBlocks};
  return replaceFactors(product, bytes,
                        {{product.rhs.operand->get(), product.rhs.map()}});
}

void ref::recognizeBlocks(ProductOp op) {
  OpsBuilder b(op.getLoc(), op);
  Product plain(op);
  std::optional<Blocks> weights = blocksBehind(b, plain.rhs.operand->get());
  if (!weights || !plain.sum.getType().isF32() || !hasOneMatrix(plain) ||
      weights->axis != plain.rhs.axisOf(plain.k) ||
      weights->size() % kBlockMultiple != 0 ||
      !(ConstantBytes::of(weights->integers) || constantPairsOf(*weights)) ||
      !ConstantBytes::of(weights->scales) ||
      !cast<ShapedType>(weights->integers.getType()).hasStaticShape() ||
      !cast<ShapedType>(weights->scales.getType()).hasStaticShape() ||
      (weights->zeros && !ConstantBytes::of(weights->zeros)))
    return;
  Product product(readWeightsInBlocks(plain, *weights));

  b.setInsertionPoint(product.op);
  std::optional<Blocks> input = blocksBehind(b, product.lhs.operand->get());
  if (input && !input->zeros && !input->areNibbles &&
      input->size() == weights->size() &&
      input->axis == product.lhs.axisOf(product.k) &&
      input->axis + 1 == product.lhs.map().getNumResults() &&
      cast<ShapedType>(input->scales.getType()).getShape().drop_back() ==
          cast<ShapedType>(input->integers.getType()).getShape().drop_back())
    readInputInBlocks(product, product.lhs.map(), *input);
}

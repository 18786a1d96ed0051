#include "IR/Blocks.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

namespace mlir::ref {

constexpr int64_t kNibbleBits = 4;
constexpr double kLargestStep = 127;

static RankedTensorType typeOf(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

int64_t Blocks::size() const {
  return typeOf(integers).getDimSize(axis) / typeOf(scales).getDimSize(axis);
}

/// Each axis by itself, but for one that is two.
static SmallVector<ReassociationIndices> splitting(int64_t rank, int64_t axis) {
  SmallVector<ReassociationIndices> groups(rank);
  for (int64_t inner : llvm::seq(rank + 1))
    groups[inner <= axis ? inner : inner - 1].push_back(inner);
  return groups;
}

static Value split(OpsBuilder &b, Value tensor, int64_t axis, int64_t size) {
  RankedTensorType type = typeOf(tensor);
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(b, b.getLoc(), tensor);
  shape[axis] = b.getIndexAttr(size);
  shape.insert(shape.begin() + axis,
               b.getIndexAttr(type.getDimSize(axis) / size));
  return tensor::ExpandShapeOp::create(
      b, type.clone(decomposeMixedValues(shape).first), tensor,
      splitting(type.getRank(), axis), shape);
}

static Value joined(OpsBuilder &b, Value tensor, int64_t axis) {
  return b.createOrFold<tensor::CollapseShapeOp>(
      tensor, splitting(typeOf(tensor).getRank() - 1, axis));
}

/// From the loops of the split integers to the scales.
static AffineMap mapToScales(RankedTensorType split, RankedTensorType scales,
                             int64_t axis) {
  MLIRContext *context = split.getContext();
  SmallVector<AffineExpr> indices;
  for (int64_t each : llvm::seq(scales.getRank())) {
    int64_t loop = each <= axis ? each : each + 1;
    bool isShared = scales.getDimSize(each) == 1 && split.getDimSize(loop) != 1;
    indices.push_back(isShared ? getAffineConstantExpr(0, context)
                               : getAffineDimExpr(loop, context));
  }
  return AffineMap::get(split.getRank(), 0, indices, context);
}

Value realValuesOf(OpsBuilder &b, const Blocks &blocks) {
  Value integers = split(b, blocks.integers, blocks.axis, blocks.size());
  AffineMap toScales =
      mapToScales(typeOf(integers), typeOf(blocks.scales), blocks.axis);
  SmallVector<Indexed> inputs{whole(integers), {blocks.scales, toScales}};
  if (blocks.zeros)
    inputs.push_back({blocks.zeros, toScales});
  auto widen = [&](Value byte) {
    if (blocks.areNibbles && byte.getType().isInteger()) {
      Value bits = integerConstant(b, byte.getType(), kNibbleBits);
      byte =
          arith::ShRSIOp::create(b, arith::ShLIOp::create(b, byte, bits), bits);
    }
    return convertElements(b, byte, b.getF32Type());
  };
  Value real = mapElements(b, b.getF32Type(), inputs, [&](ValueRange in) {
    Value steps = widen(in[0]);
    if (blocks.zeros)
      steps = arith::SubFOp::create(b, steps, widen(in[2]));
    return arith::MulFOp::create(b, steps, in[1]);
  });
  return joined(b, real, blocks.axis);
}

/// Whether `real` is the byte, or its low half, as a float.
static bool isWidened(Value real, Value byte, bool isNibble) {
  using matchers::m_Val;
  if (!byte.getType().isSignlessInteger(8))
    return false;
  if (!isNibble)
    return matchPattern(real, m_Op<arith::SIToFPOp>(m_Val(byte)));
  APInt left, right;
  return matchPattern(
             real, m_Op<arith::SIToFPOp>(m_Op<arith::ShRSIOp>(
                       m_Op<arith::ShLIOp>(m_Val(byte), m_ConstantInt(&left)),
                       m_ConstantInt(&right)))) &&
         left == kNibbleBits && right == kNibbleBits;
}

static bool hasBodyOf(linalg::GenericOp op, bool areNibbles) {
  Block::BlockArgListType in = op.getRegionInputArgs();
  auto scaled = op.getBody()
                    ->getTerminator()
                    ->getOperand(0)
                    .getDefiningOp<arith::MulFOp>();
  if (!scaled || scaled.getRhs() != in[1] || !scaled.getType().isF32())
    return false;
  if (in.size() == 2)
    return isWidened(scaled.getLhs(), in[0], areNibbles);
  auto steps = scaled.getLhs().getDefiningOp<arith::SubFOp>();
  return steps && isWidened(steps.getLhs(), in[0], areNibbles) &&
         (steps.getRhs() == in[2] ||
          isWidened(steps.getRhs(), in[2], areNibbles));
}

std::optional<Blocks> blocksBehind(OpsBuilder &b, Value real) {
  auto join = real.getDefiningOp<tensor::CollapseShapeOp>();
  auto op = join ? join.getSrc().getDefiningOp<linalg::GenericOp>() : nullptr;
  if (!op || op.getNumResults() != 1 || !op.isAllParallelLoops() ||
      op.getNumLoops() != typeOf(real).getRank() + 1 || op.getNumLoops() < 2 ||
      (op.getNumDpsInputs() != 2 && op.getNumDpsInputs() != 3) ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return std::nullopt;
  Blocks blocks{op.getInputs()[0], op.getInputs()[1],
                op.getNumDpsInputs() == 3 ? op.getInputs()[2] : Value()};
  while (join.getReassociationIndices()[blocks.axis].size() == 1)
    ++blocks.axis;
  blocks.areNibbles = hasBodyOf(op, true);
  RankedTensorType integers = typeOf(blocks.integers),
                   scales = typeOf(blocks.scales);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  if (!maps.front().isIdentity() || !maps.back().isIdentity() ||
      (!blocks.areNibbles && !hasBodyOf(op, false)) ||
      scales.getRank() != typeOf(real).getRank() ||
      maps[1] != mapToScales(integers, scales, blocks.axis) ||
      (blocks.zeros && (maps[2] != maps[1] || typeOf(blocks.zeros).getShape() !=
                                                  scales.getShape())) ||
      integers.getDimSize(blocks.axis) <= 0 ||
      integers.getDimSize(blocks.axis + 1) <= 0 ||
      scales.getDimSize(blocks.axis) != integers.getDimSize(blocks.axis))
    return std::nullopt;
  blocks.integers = joined(b, blocks.integers, blocks.axis);
  return blocks;
}

static DenseElementsAttr shiftsOfPair(MLIRContext *context) {
  return DenseElementsAttr::get(
      RankedTensorType::get(2, IntegerType::get(context, 8)),
      ArrayRef<int8_t>{0, kNibbleBits});
}

Value unpack(OpsBuilder &b, const Pairs &pairs) {
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(b, b.getLoc(), pairs.bytes);
  shape.push_back(b.getIndexAttr(2));
  AffineMap loops = b.getMultiDimIdentityMap(shape.size());
  Value shifts = arith::ConstantOp::create(b, shiftsOfPair(b.getContext()));
  Value halves =
      mapElements(b, shape, b.getI8Type(),
                  {{pairs.bytes, loops.getMajorSubMap(shape.size() - 1)},
                   {shifts, loops.getMinorSubMap(1)}},
                  [&](ValueRange in) {
                    Value half = arith::ShRUIOp::create(b, in[0], in[1]);
                    return b.createOrFold<arith::XOrIOp>(
                        half, integerConstant(b, b.getI8Type(), pairs.flip));
                  });
  return joined(b, halves, typeOf(pairs.bytes).getRank() - 1);
}

std::optional<Pairs> pairsBehind(Value integers) {
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      integers.getDefiningOp()))
    integers = integers.getDefiningOp()->getOperand(0);
  auto op = integers.getDefiningOp<linalg::GenericOp>();
  Attribute shifts;
  if (!op || op.getNumResults() != 1 || op.getNumDpsInputs() != 2 ||
      op.getNumLoops() < 2 ||
      !matchPattern(op.getInputs()[1], m_Constant(&shifts)) ||
      shifts != shiftsOfPair(op.getContext()))
    return std::nullopt;
  AffineMap loops =
      AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext());
  auto half = m_Op<arith::ShRUIOp>(matchers::m_Val(op.getRegionInputArgs()[0]),
                                   matchers::m_Val(op.getRegionInputArgs()[1]));
  Value yielded = op.getBody()->getTerminator()->getOperand(0);
  APInt flip(8, 0);
  if (op.getIndexingMapsArray() !=
          ArrayRef{loops.getMajorSubMap(op.getNumLoops() - 1),
                   loops.getMinorSubMap(1), loops} ||
      !(matchPattern(yielded, half) ||
        matchPattern(yielded, m_Op<arith::XOrIOp>(half, m_ConstantInt(&flip)))))
    return std::nullopt;
  return Pairs{op.getInputs()[0], flip.getSExtValue()};
}

Blocks roundToBlocks(OpsBuilder &b, Value real, int64_t size) {
  Type f32 = b.getF32Type(), i32 = b.getI32Type();
  int64_t axis = typeOf(real).getRank() - 1;
  Indexed x = whole(split(b, real, axis, size));
  AffineMap toBlocks = x.map.dropResult(axis + 1);
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(b, b.getLoc(), x.value);
  shape.pop_back();
  // As integers, the sizes of floats keep their order, and a NaN is largest.
  Value none = filled(b, shape, integerConstant(b, i32, 0));
  Value largest = buildGeneric(b, x, {none, toBlocks}, [&](ValueRange in) {
    Value bits =
        arith::BitcastOp::create(b, i32, math::AbsFOp::create(b, in[0]));
    return arith::MaxSIOp::create(b, bits, in[1]);
  });
  Value scales = mapElements(b, f32, whole(largest), [&](ValueRange in) {
    Value each = arith::BitcastOp::create(b, f32, in[0]);
    return arith::DivFOp::create(b, each, floatConstant(b, f32, kLargestStep));
  });
  Value integers = mapElements(
      b, b.getI8Type(), {x, {scales, toBlocks}}, [&](ValueRange in) {
        Value inverse =
            arith::DivFOp::create(b, floatConstant(b, f32, 1), in[1]);
        Value steps = arith::MulFOp::create(b, in[0], inverse);
        Value isNumber =
            arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, steps, steps);
        steps = arith::SelectOp::create(b, isNumber, steps,
                                        floatConstant(b, f32, 0));
        Value least = floatConstant(b, f32, -kLargestStep);
        steps = clamp(b, steps, least, floatConstant(b, f32, kLargestStep));
        steps = convertElements(b, math::RoundEvenOp::create(b, steps), i32);
        return convertElements(b, steps, b.getI8Type());
      });
  return {joined(b, integers, axis), scales, {}, axis};
}

Value sumsOfBlocks(OpsBuilder &b, Value integers, int64_t size) {
  int64_t axis = typeOf(integers).getRank() - 1;
  Indexed x = whole(split(b, integers, axis, size));
  SmallVector<OpFoldResult> shape =
      tensor::getMixedSizes(b, b.getLoc(), x.value);
  shape.pop_back();
  return sumElements(
      b, shape, b.getF32Type(), x.map.dropResult(axis + 1), x,
      [&](ValueRange in) { return convertElements(b, in[0], b.getF32Type()); });
}

} // namespace mlir::ref

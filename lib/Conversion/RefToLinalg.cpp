// The layout of each op as indexing maps: transposes and broadcasts copy
// nothing.

#include "Conversion/RefToLinalg.h"

#include "Conversion/Adjugate.h"
#include "Conversion/Arithmetic.h"
#include "Conversion/Quantization.h"
#include "Dialect/ShapeRules.h"
#include "RefOps/Conversion/Passes.h"
#include "Support/Retype.h"
#include "Target/Schedule.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::ref {
#define GEN_PASS_DEF_CONVERTREFTOLINALGPASS
#include "RefOps/Conversion/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

/// Indexes `operand` by `axes`, a loop for each axis of the result, except
/// along the axes that it broadcasts. The axes in `matrixAxes`, counted from
/// the last, never do.
static Indexed broadcast(OpsBuilder &b, Value operand, Value other,
                         ArrayRef<Size> resultShape, AffineMap axes,
                         ArrayRef<int64_t> matrixAxes = {}) {
  auto type = cast<RankedTensorType>(operand.getType());
  ArrayRef<int64_t> otherShape = cast<ShapedType>(other.getType()).getShape();
  SmallVector<AffineExpr> indices(axes.getResults().take_back(type.getRank()));
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), operand);
  SmallVector<OpFoldResult> strides(type.getRank(), b.getIndexAttr(1));
  bool stretches = false;
  for (int64_t axis : llvm::seq(type.getRank())) {
    int64_t back = type.getRank() - axis;
    if (llvm::is_contained(matrixAxes, back) || operand == other ||
        back > static_cast<int64_t>(otherShape.size()) ||
        otherShape.end()[-back] == 1)
      continue;
    if (type.getDimSize(axis) == 1)
      indices[axis] = b.getAffineConstantExpr(0);
    if (!type.isDynamicDim(axis))
      continue;
    // A map cannot say that a `?` may be 1, but a slice with stride 0 can.
    Value own = getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[axis]);
    Value moves =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, own,
                              getValueOrCreateConstantIndexOp(
                                  b, b.getLoc(), resultShape.end()[-back]));
    strides[axis] =
        arith::IndexCastUIOp::create(b, b.getIndexType(), moves).getResult();
    sizes[axis] = resultShape.end()[-back];
    stretches = true;
  }
  if (stretches)
    operand = sliceFromStart(b, operand, sizes, strides);
  return {operand,
          AffineMap::get(axes.getNumDims(), 0, indices, b.getContext())};
}

static Value convert(OpsBuilder &b, LogicalBinaryOp op, const OpSizes &sizes) {
  AffineMap axes = b.getMultiDimIdentityMap(sizes.result.size());
  Indexed lhs = broadcast(b, op.getLhs(), op.getRhs(), sizes.result, axes);
  Indexed rhs = broadcast(b, op.getRhs(), op.getLhs(), sizes.result, axes);
  Value result = mapElements(b, sizes.result, b.getI1Type(), {lhs, rhs},
                             [&](ValueRange in) -> Value {
                               if (op.getKind() == LogicalKind::And)
                                 return arith::AndIOp::create(b, in[0], in[1]);
                               if (op.getKind() == LogicalKind::Or)
                                 return arith::OrIOp::create(b, in[0], in[1]);
                               return arith::XOrIOp::create(b, in[0], in[1]);
                             });
  if (Attribute schedule = op->getAttr(kScheduleAttr))
    result.getDefiningOp()->setAttr(kScheduleAttr, schedule);
  return result;
}

static Value convert(OpsBuilder &b, BatchMatmulOp op, const OpSizes &sizes) {
  auto rank = static_cast<int64_t>(sizes.result.size());
  int64_t rows = rowAxis(rank, op.getChannelsLast());
  auto withMatrix = [&](int64_t first, int64_t second, bool transpose) {
    auto loops = llvm::to_vector(llvm::seq<unsigned>(rank - 2));
    loops.insert(loops.begin() + rows,
                 {static_cast<unsigned>(transpose ? second : first),
                  static_cast<unsigned>(transpose ? first : second)});
    return AffineMap::getMultiDimMapWithTargets(rank + 1, loops,
                                                b.getContext());
  };
  bool hasAdjugate = op.getAdjugateLhs() || op.getAdjugateRhs();
  auto prepare = [&](Value operand, Value other, bool adjugate,
                     AffineMap axes) {
    bool isShared = operand == other;
    if (hasAdjugate && Quantization::of(operand.getType()))
      operand = dequantize(b, operand);
    if (adjugate)
      operand =
          buildAdjugate(b, operand,
                        rowAxis(cast<ShapedType>(operand.getType()).getRank(),
                                op.getChannelsLast()));
    return broadcast(b, operand, isShared ? operand : other, sizes.result, axes,
                     {rank - rows, rank - rows - 1});
  };

  int64_t m = rank - 2, n = rank - 1, k = rank;
  ProductForm form;
  form.lhs = prepare(op.getLhs(), op.getRhs(), op.getAdjugateLhs(),
                     withMatrix(m, k, op.getTransposeLhs()));
  form.rhs = prepare(op.getRhs(), op.getLhs(), op.getAdjugateRhs(),
                     withMatrix(k, n, op.getTransposeRhs()));
  form.resultMap = withMatrix(m, n, false);
  form.resultShape = sizes.result;
  form.k = sizes.k;
  form.schedule = op->getAttr(kScheduleAttr);
  std::optional<Quantization> result = Quantization::of(op.getType());
  if (hasAdjugate && result) {
    form.resultElementType = b.getF32Type();
    return quantize(b, buildProduct(b, form), *result);
  }
  form.resultElementType = op.getType().getElementType();
  return buildProduct(b, form);
}

static Value convert(OpsBuilder &b, FullyConnectedOp op, const OpSizes &sizes) {
  ProductForm form;
  form.resultShape = sizes.result;
  if (form.resultShape.size() == 1)
    form.resultShape.insert(form.resultShape.begin(), b.getIndexAttr(1));
  Value input = op.getInput();
  RankedTensorType inputType = op.getInput().getType();
  bool isInRows = op.getKeepDims() ? inputType.getRank() > 1
                                   : inputType.getRank() == 2 &&
                                         getConstantIntValue(sizes.k) ==
                                             inputType.getDimSize(1);
  if (!isInRows && getConstantIntValue(sizes.k) != 0)
    input = reshape(b, input, {form.resultShape[0], sizes.k});

  unsigned k = form.resultShape.size(), n = k - 1;
  AffineMap loops = b.getMultiDimIdentityMap(k + 1);
  form.lhs = {input, loops.dropResult(n)};
  form.rhs = {op.getWeights(), op.getTransposeWeights()
                                   ? loops.getSubMap({n, k})
                                   : loops.getSubMap({k, n})};
  form.resultMap = loops.dropResult(k);
  form.k = sizes.k;
  form.bias = op.getBias();
  form.activation = op.getActivation();
  form.resultElementType = op.getType().getElementType();
  form.schedule = op->getAttr(kScheduleAttr);
  Value result = buildProduct(b, form);
  return sizes.result.size() == 1 ? reshape(b, result, sizes.result) : result;
}

template <typename Op>
static Value buildMeaning(Op op, bool checkSizes) {
  OpsBuilder b(op.getLoc(), op);
  SizeAlgebra::RunTimeCheck check;
  if (checkSizes)
    check = [&](Value first, Value second, const Twine &complaint) {
      cf::AssertOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, first, second),
          (op->getName().getStringRef() + ": " + complaint).str());
    };
  SizeAlgebra algebra(b, op.getLoc(), check);
  OpSizes sizes = deriveSizes(algebra, op);

  RankedTensorType type = op.getType();
  std::optional<Quantization> quantization = Quantization::of(type);
  if (quantization)
    type = type.clone(quantization->storage);
  Value result =
      llvm::is_contained(SizeAlgebra::staticShape(sizes.result), 0)
          ? tensor::EmptyOp::create(b, sizes.result, type.getElementType())
          : convert(b, op, sizes);
  result = b.createOrFold<tensor::CastOp>(type, result);
  return quantization ? quant::StorageCastOp::create(b, op.getType(), result)
                      : result;
}

Value ref::buildLinalgFor(Operation *op, bool checkSizes) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<BatchMatmulOp, FullyConnectedOp, LogicalBinaryOp>(
          [&](auto own) { return buildMeaning(own, checkSizes); })
      .Default(Value());
}

namespace {

struct ConvertRefToLinalg
    : ref::impl::ConvertRefToLinalgPassBase<ConvertRefToLinalg> {
  using Base::Base;

  void runOnOperation() final {
    if (failed(lowerQuantCasts(getOperation())))
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      if (Value result = buildLinalgFor(op, checkSizes))
        IRRewriter(op).replaceOp(op, result);
    });
    retypeElements(getOperation(), [](Type type) {
      std::optional<Quantization> quantization = Quantization::of(type);
      return quantization ? quantization->storage : type;
    });
  }
};

} // namespace

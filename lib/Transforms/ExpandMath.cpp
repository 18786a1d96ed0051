// Generated code links against libm at most, and must not call even that for
// each lane of a hot loop. So 16-bit floats are computed in f32 and converted
// with integer arithmetic where the CPU has no instruction for it, and the
// common transcendental functions become polynomials.

#include "Support/Generic.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::ref {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;
using arith::CmpIPredicate;

static bool isHalf(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// An f32 that rounds to a 16-bit float as `wide` itself would: what is cut off
/// sets the last bit, so that no value becomes a tie.
static Value roundToOdd(OpsBuilder &b, Value wide) {
  Value nearest = convertElements(b, wide, b.getF32Type());
  Value size = math::AbsFOp::create(b, wide);
  Value nearestSize =
      convertElements(b, math::AbsFOp::create(b, nearest), b.getF64Type());
  auto oneIf = [&](arith::CmpFPredicate predicate) {
    return convertElements(
        b, arith::CmpFOp::create(b, predicate, nearestSize, size),
        b.getI32Type(), /*isSigned=*/false);
  };
  Value bits = arith::BitcastOp::create(
      b, withElements(wide.getType(), b.getI32Type()), nearest);
  bits = arith::SubIOp::create(b, bits, oneIf(arith::CmpFPredicate::OGT));
  bits = arith::OrIOp::create(b, bits, oneIf(arith::CmpFPredicate::ONE));
  return arith::BitcastOp::create(b, nearest.getType(), bits);
}

/// Upstream's polynomials convert an exponent that may be NaN to an integer.
/// That is poison, and would replace the NaN that they should give.
static void convertNaNToZero(arith::FPToSIOp op) {
  OpsBuilder b(op.getLoc(), op);
  Value real = op.getIn();
  Value isNumber =
      arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, real, real);
  op.getInMutable().set(arith::SelectOp::create(
      b, isNumber, real, floatConstant(b, real.getType(), 0)));
}

namespace {

/// Conversions between f32 and the bits of a 16-bit float, in i32 lanes.
class HalfBits {
public:
  HalfBits(OpsBuilder &b, Type shape)
      : b(b), i32(withElements(shape, b.getI32Type())),
        f32(withElements(shape, b.getF32Type())) {}

  Value widen(Value half) {
    Value bits = convertElements(b,
                                 b.createOrFold<arith::BitcastOp>(
                                     withElements(i32, b.getI16Type()), half),
                                 b.getI32Type(), /*isSigned=*/false);
    if (getElementTypeOrSelf(half).isBF16())
      return asFloat(with<arith::ShLIOp>(bits, 16));
    Value magnitude = with<arith::AndIOp>(bits, 0x7fff);
    Value moved = with<arith::ShLIOp>(magnitude, 13);
    Value normal = with<arith::AddIOp>(moved, (127 - 15) << 23);
    Value special = with<arith::OrIOp>(moved, 0x7f800000);
    Value whole = convertElements(b, magnitude, b.getF32Type());
    Value subnormal =
        asBits(arith::MulFOp::create(b, whole, floatConstant(b, f32, 0x1p-24)));
    Value result = ifBelow(magnitude, 0x7c00, normal, special);
    result = ifBelow(magnitude, 0x400, subnormal, result);
    Value sign = with<arith::ShLIOp>(with<arith::AndIOp>(bits, 0x8000), 16);
    return asFloat(arith::OrIOp::create(b, result, sign));
  }

  Value narrow(Value real, Type halfType) {
    Value bits = asBits(real);
    Value magnitude = with<arith::AndIOp>(bits, 0x7fffffff);
    Value result;
    if (getElementTypeOrSelf(halfType).isBF16()) {
      Value rounded = shiftRounding(magnitude, 16);
      result = ifBelow(magnitude, 0x7f800001, rounded, constant(0x7fc0));
    } else {
      Value normal =
          shiftRounding(with<arith::SubIOp>(magnitude, (127 - 15) << 23), 13);
      normal = with<arith::MinSIOp>(normal, 0x7c00);
      // Next to 0.5, an f32's last bit is worth an f16's smallest step.
      Value aligned = arith::AddFOp::create(b, asFloat(magnitude),
                                            floatConstant(b, f32, 0.5));
      Value subnormal = with<arith::SubIOp>(asBits(aligned), 126 << 23);
      result = ifBelow(magnitude, (127 - 14) << 23, subnormal, normal);
      result = ifBelow(magnitude, 0x7f800001, result, constant(0x7e00));
    }
    Value sign = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, 16), 0x8000);
    result = convertElements(b, arith::OrIOp::create(b, result, sign),
                             b.getI16Type());
    return arith::BitcastOp::create(b, halfType, result);
  }

private:
  Value constant(int64_t value) { return integerConstant(b, i32, value); }
  Value asBits(Value real) { return arith::BitcastOp::create(b, i32, real); }
  Value asFloat(Value bits) { return arith::BitcastOp::create(b, f32, bits); }

  template <typename Op>
  Value with(Value bits, int64_t operand) {
    return Op::create(b, bits, constant(operand));
  }

  Value ifBelow(Value bits, int64_t bound, Value below, Value otherwise) {
    return arith::SelectOp::create(
        b, arith::CmpIOp::create(b, CmpIPredicate::slt, bits, constant(bound)),
        below, otherwise);
  }

  /// Drops the lowest bits, with ties to even.
  Value shiftRounding(Value bits, int64_t count) {
    Value isOdd = with<arith::AndIOp>(with<arith::ShRUIOp>(bits, count), 1);
    Value biased = with<arith::AddIOp>(bits, (1 << (count - 1)) - 1);
    return with<arith::ShRUIOp>(arith::AddIOp::create(b, biased, isOdd), count);
  }

  OpsBuilder &b;
  Type i32, f32;
};

struct ExpandMath : ref::impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;

  bool isNative(Type half) const {
    return convertsF16 && getElementTypeOrSelf(half).isF16();
  }

  void computeHalvesInF32(Operation *op) {
    if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
        isa<arith::ConstantOp, arith::BitcastOp>(op) ||
        (llvm::none_of(op->getOperandTypes(), isHalf) &&
         llvm::none_of(op->getResultTypes(), isHalf)))
      return;
    OpsBuilder b(op->getLoc(), op);
    Type f32 = b.getF32Type();
    for (OpOperand &operand : op->getOpOperands())
      if (Type type = operand.get().getType(); isHalf(type))
        operand.set(isNative(type) ? convertElements(b, operand.get(), f32)
                                   : HalfBits(b, type).widen(operand.get()));
    b.setInsertionPointAfter(op);
    for (Value result : op->getResults()) {
      Type type = result.getType();
      if (!isHalf(type))
        continue;
      auto uses = llvm::to_vector(llvm::make_pointer_range(result.getUses()));
      // Rounding to the nearest f32 on the way would round twice.
      bool isFromWide = isa<arith::TruncFOp>(op) &&
                        getElementTypeOrSelf(op->getOperand(0)).isF64();
      result.setType(withElements(type, isFromWide ? b.getF64Type() : f32));
      Value real = isFromWide ? roundToOdd(b, result) : result;
      Value narrowed =
          isNative(type) || (narrowsBF16 && getElementTypeOrSelf(type).isBF16())
              ? convertElements(b, real, getElementTypeOrSelf(type))
              : HalfBits(b, type).narrow(real, type);
      for (OpOperand *use : uses)
        use->set(narrowed);
    }
    if (isa<arith::ExtFOp, arith::TruncFOp>(op) &&
        op->getOperand(0).getType() == op->getResult(0).getType()) {
      op->replaceAllUsesWith(op->getOperands());
      op->erase();
    }
  }

  /// Adding 2^mantissa leaves no room for a fraction, so the sum is rounded.
  static LogicalResult roundByAdding(math::RoundEvenOp op,
                                     PatternRewriter &rewriter) {
    OpsBuilder b(op.getLoc(), rewriter);
    Value limit = floatConstant(
        b, op.getType(), getElementTypeOrSelf(op).isF32() ? 0x1p23 : 0x1p52);
    Value size = math::AbsFOp::create(b, op.getOperand());
    Value rounded =
        arith::SubFOp::create(b, arith::AddFOp::create(b, size, limit), limit);
    Value hasFraction =
        arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, size, limit);
    rewriter.replaceOpWithNewOp<math::CopySignOp>(
        op, arith::SelectOp::create(b, hasFraction, rounded, size),
        op.getOperand());
    return success();
  }

  static LogicalResult splitFma(math::FmaOp op, PatternRewriter &rewriter) {
    rewriter.replaceOpWithNewOp<arith::AddFOp>(
        op, arith::MulFOp::create(rewriter, op.getLoc(), op.getA(), op.getB()),
        op.getC());
    return success();
  }

  void runOnOperation() final {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) { ops.push_back(op); });
    for (Operation *op : ops)
      computeHalvesInF32(op);

    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    populateMathAlgebraicSimplificationPatterns(patterns);
    // The other approximations are too coarse for large arguments.
    populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
      return llvm::is_contained({"math.exp", "math.expm1", "math.log",
                                 "math.log1p", "math.log2", "math.tanh",
                                 "math.erf", "math.erfc"},
                                name);
    });
    if (!roundsToEven)
      patterns.add(roundByAdding);
    if (!fusesMultiplyAdd)
      patterns.add(splitFma);
    ops.clear();
    DenseSet<Operation *> ownConversions;
    getOperation().walk([&](Operation *op) {
      if (isa<arith::FPToSIOp>(op))
        ownConversions.insert(op);
      if (isa<math::MathDialect>(op->getDialect()) ||
          isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
        ops.push_back(op);
    });
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
    getOperation().walk([&](arith::FPToSIOp op) {
      if (!ownConversions.contains(op))
        convertNaNToZero(op);
    });
  }
};

} // namespace

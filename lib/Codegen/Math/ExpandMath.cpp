// Generated code links against libm at most, and calls it only for functions of
// f64. So 16-bit floats are computed in f32, and functions of f32 become
// formulas.

#include "Codegen/Math/Functions.h"

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::ref {
#define GEN_PASS_DEF_EXPANDMATHPASS
#include "Codegen/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;
using formula::Number;

using Numbers = SmallVector<Number, 3>;
/// Gives what replaces the op's results, or nothing to keep the op.
using Expansion = Numbers (*)(Operation *op, Numbers operands);
using Unary = Number (*)(Number);

static bool isHalf(Type type) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(type));
}

/// The ops whose meaning would change if their halves became f32.
static Numbers expandByOwnType(Operation *op, Numbers in) {
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode())
    return {formula::narrow(in[0], getElementTypeOrSelf(narrowing.getType()),
                            *narrowing.getRoundingmode())};
  if (!isa<math::IsNormalOp>(op))
    return {};
  APFloat least = APFloat::getSmallestNormalized(
      cast<FloatType>(in[0].elementType()).getFloatSemantics());
  Number size = abs(in[0]), isFinite = size < HUGE_VAL;
  return {isFinite & (size >= least.convertToDouble())};
}

static Numbers computeHalvesInF32(Operation *op, Numbers in) {
  if (isa<arith::ConstantOp, arith::BitcastOp>(op) ||
      (llvm::none_of(op->getOperandTypes(), isHalf) &&
       llvm::none_of(op->getResultTypes(), isHalf)))
    return {};
  for (Number &operand : in)
    if (isHalf(operand.elementType()))
      operand = widenHalf(operand);
  if (isa<arith::ExtFOp>(op))
    return {in[0].to(getElementTypeOrSelf(op->getResult(0)))};
  if (isa<arith::TruncFOp>(op))
    return {narrowToHalf(in[0], getElementTypeOrSelf(op->getResult(0)))};

  OpsBuilder &b = in[0].builder();
  Operation *wide = b.clone(*op);
  wide->setOperands(llvm::map_to_vector(in, [](Number x) { return x.get(); }));
  return llvm::map_to_vector<3>(wide->getResults(), [&](Value result) {
    Type type = result.getType();
    if (!isHalf(type))
      return in[0].with(result);
    result.setType(withElements(type, b.getF32Type()));
    return narrowToHalf(in[0].with(result), getElementTypeOrSelf(type));
  });
}

/// The function of f32 that the op is. In f64, it is libm's.
static Unary transcendentalOf(Operation *op) {
  return StringSwitch<Unary>(op->getName().getStringRef())
      .Case("math.acos", formula::acos)
      .Case("math.acosh", formula::acosh)
      .Case("math.asin", formula::asin)
      .Case("math.asinh", formula::asinh)
      .Case("math.atan", formula::atan)
      .Case("math.atanh", formula::atanh)
      .Case("math.cbrt", formula::cbrt)
      .Case("math.cos", formula::cos)
      .Case("math.cosh", formula::cosh)
      .Case("math.erf", formula::erf)
      .Case("math.erfc", formula::erfc)
      .Case("math.exp", formula::exp)
      .Case("math.exp2", formula::exp2)
      .Case("math.expm1", formula::expm1)
      .Case("math.log", formula::log)
      .Case("math.log10", formula::log10)
      .Case("math.log1p", formula::log1p)
      .Case("math.log2", formula::log2)
      .Case("math.sin", formula::sin)
      .Case("math.sinh", formula::sinh)
      .Case("math.tan", formula::tan)
      .Case("math.tanh", formula::tanh)
      .Default(nullptr);
}

/// What a logistic function divides by.
static Numbers expandOnePlusExp(Operation *op, Numbers in) {
  if (!isa<arith::AddFOp>(op) || !in[0].elementType().isF32())
    return {};
  if (in[0].known())
    std::swap(in[0], in[1]);
  auto exp = in[0].get().getDefiningOp<math::ExpOp>();
  if (!exp || !exp->hasOneUse() || in[1].known() != 1.0)
    return {};
  return {onePlusExp(in[0].with(exp.getOperand()))};
}

static Numbers convertToNearest(Operation *op, Numbers in) {
  if (!isa<arith::FPToSIOp>(op) || !in[0].elementType().isF32() ||
      !getElementTypeOrSelf(op->getResult(0)).isInteger(32))
    return {};
  auto rounding = in[0].get().getDefiningOp<math::RoundEvenOp>();
  if (!rounding)
    return {};
  OpsBuilder &b = in[0].builder();
  Value real = rounding.getOperand();
  auto call = [&](StringRef name, Type type, Value operand) {
    return LLVM::CallIntrinsicOp::create(b, type, b.getStringAttr(name),
                                         operand)
        .getResult(0);
  };
  if (in[0].cpu().convertsToNearest)
    return {in[0].with(call("llvm.lrint", op->getResult(0).getType(), real))};
  if (!isa<VectorType>(real.getType()))
    return {};
  // Its integer stays in a register for floats.
  auto lanes = llvm::map_to_vector(
      vector::ToElementsOp::create(b, real).getResults(),
      [&](Value lane) { return call("llvm.arm.vcvtr", lane.getType(), lane); });
  return {in[0]
              .with(vector::FromElementsOp::create(b, real.getType(), lanes))
              .bits()};
}

static Numbers expandInF32(Operation *op, Numbers in) {
  if (Unary function = transcendentalOf(op))
    return {function(in[0])};
  if (isa<math::SincosOp>(op))
    return {sin(in[0]), cos(in[0])};
  if (isa<math::Atan2Op>(op))
    return {atan2(in[0], in[1])};
  if (isa<arith::RemFOp>(op))
    return {remainder(in[0], in[1])};
  if (isa<math::FmaOp>(op))
    return {exactMulAdd(in[0], in[1], in[2])};
  return {};
}

static Numbers expandFunction(Operation *op, Numbers in) {
  if (isa<math::RoundEvenOp>(op))
    return {roundEven(in[0])};
  if (isa<math::RoundOp>(op))
    return {round(in[0])};
  if (isa<math::FloorOp>(op))
    return {floor(in[0])};
  if (isa<math::CeilOp>(op))
    return {ceil(in[0])};
  if (isa<math::TruncOp>(op))
    return {trunc(in[0])};
  if (isa<math::PowFOp>(op))
    return {pow(in[0], in[1])};
  if (isa<math::FPowIOp>(op))
    return {powToInteger(in[0], in[1])};
  if (isa<math::IPowIOp>(op))
    return {integerPow(in[0], in[1])};
  if (isa<arith::SIToFPOp>(op) && in[0].cpu().convertsI64ByLane &&
      isa<VectorType>(in[0].get().getType()) &&
      in[0].elementType().isInteger(64) &&
      getElementTypeOrSelf(op->getResult(0)).isF32())
    return {fromWideInteger(in[0])};
  if (!in.empty() && in[0].elementType().isF32())
    return expandInF32(op, in);
  // Not every libm has a sincos.
  if (isa<math::SincosOp>(op))
    return {in[0].apply<math::SinOp>(), in[0].apply<math::CosOp>()};
  return {};
}

namespace {

struct ExpandMath : ref::impl::ExpandMathPassBase<ExpandMath> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const final {
    Base::getDependentDialects(registry);
    registry.insert<LLVM::LLVMDialect>();
  }

  /// New ops go before the old one, so the walk does not come to them.
  void expandEach(Expansion expand) {
    ExpandMathPassOptions cpu{convertsF16,       narrowsBF16,      roundsToEven,
                              convertsToNearest, fusesMultiplyAdd, hasVcvtr,
                              convertsI64ByLane};
    getOperation().walk([&](Operation *op) {
      if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
        return;
      formula::Emitter emitter{OpsBuilder(op->getLoc(), op), cpu};
      Numbers results =
          expand(op, llvm::map_to_vector<3>(op->getOperands(), [&](Value x) {
                   return Number(emitter, x);
                 }));
      if (results.empty())
        return;
      op->replaceAllUsesWith(
          llvm::map_to_vector(results, [](Number x) { return x.get(); }));
      op->erase();
    });
  }

  void runOnOperation() final {
    expandEach(expandByOwnType);
    expandEach(computeHalvesInF32);
    expandEach(expandOnePlusExp);
    if (convertsToNearest || hasVcvtr)
      expandEach(convertToNearest);
    expandEach(expandFunction);

    RewritePatternSet patterns(&getContext());
    arith::populateCeilFloorDivExpandOpsPatterns(patterns);
    populateMathToLibmConversionPatterns(patterns);
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (transcendentalOf(op) ||
          isa<arith::CeilDivSIOp, arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
        ops.push_back(op);
    });
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig().setStrictness(
            GreedyRewriteStrictness::ExistingAndNewOps));
  }
};

} // namespace

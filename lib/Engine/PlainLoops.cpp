// Upstream's lowering, with a check before whatever could crash.

#include "Engine/PlainLoops.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/MathToFuncs/MathToFuncs.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace refops;

static void require(OpBuilder &builder, Location loc,
                    arith::CmpIPredicate predicate, Value lhs, Value rhs,
                    StringRef message) {
  cf::AssertOp::create(builder, loc,
                       arith::CmpIOp::create(builder, loc, predicate, lhs, rhs),
                       message);
}

static void guardAccess(Operation *op, MemRefType type, ValueRange indices) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  for (auto [index, size] : llvm::zip(indices, type.getShape()))
    require(builder, loc, arith::CmpIPredicate::ult, index,
            arith::ConstantIndexOp::create(builder, loc, size),
            "reaches index {0} on an axis of size {1}");
}

/// Either case would be a signal on x86.
static void guardDivision(Operation *op, bool isSigned) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  Type type = op->getResult(0).getType();
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  auto constant = [&](const APInt &number) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getIntegerAttr(type, number));
  };
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Value zero = constant(APInt::getZero(bits));
  require(builder, loc, arith::CmpIPredicate::ne, divisor, zero,
          "divides by zero");
  if (!isSigned)
    return;
  Value negates =
      arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::eq, divisor,
                            constant(APInt::getAllOnes(bits)));
  require(builder, loc, arith::CmpIPredicate::ne,
          arith::SelectOp::create(builder, loc, negates, dividend, zero),
          constant(APInt::getSignedMinValue(bits)),
          "overflows in dividing {0} by -1");
}

/// A negative power is a quotient.
static void guardPower(math::IPowIOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(op.getType()));
  Value divides =
      arith::CmpIOp::create(b, arith::CmpIPredicate::slt, op.getRhs(), zero);
  Value one = arith::ConstantOp::create(b, b.getOneAttr(op.getType()));
  require(b, op.getLoc(), arith::CmpIPredicate::ne,
          arith::SelectOp::create(b, divides, op.getLhs(), one), zero,
          "divides by zero");
}

static void guard(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    guardAccess(op, load.getMemRefType(), load.getIndices());
  else if (auto store = dyn_cast<memref::StoreOp>(op))
    guardAccess(op, store.getMemRefType(), store.getIndices());
  else if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    guardDivision(op, /*isSigned=*/true);
  else if (isa<arith::DivUIOp, arith::RemUIOp>(op))
    guardDivision(op, /*isSigned=*/false);
  else if (auto power = dyn_cast<math::IPowIOp>(op))
    guardPower(power);
}

/// Upstream would abort. This fills in the PlainFault and returns.
static void returnOnFailure(cf::AssertOp op, int64_t number, Value fault) {
  Location loc = op.getLoc();
  Block *before = op->getBlock(), *after = before->splitBlock(op);
  OpBuilder builder(op.getContext());
  Block *failing = builder.createBlock(after);

  SmallVector<Value> fields{
      arith::ConstantIntOp::create(builder, loc, number, 64)};
  if (auto comparison = op.getArg().getDefiningOp<arith::CmpIOp>())
    llvm::append_range(fields, comparison.getOperands());
  for (auto [slot, field] : llvm::enumerate(fields))
    memref::StoreOp::create(builder, loc,
                            getValueOrCreateCastToIndexLike(
                                builder, loc, builder.getI64Type(), field),
                            fault,
                            Value(arith::ConstantIndexOp::create(
                                builder, loc, static_cast<int64_t>(slot))));
  func::ReturnOp::create(builder, loc);

  builder.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(builder, loc, op.getArg(), after, failing);
  op.erase();
}

template <typename Op, llvm::FPClassTest Class>
static LogicalResult testClass(Op op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<LLVM::IsFPClass>(op, op.getType(),
                                               op.getOperand(), Class);
  return success();
}

/// Upstream's expansion has the two bounds the wrong way round.
static LogicalResult expandClamp(math::ClampFOp op, PatternRewriter &rewriter) {
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(
      op,
      arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                op.getMax()),
      op.getMin());
  return success();
}

static Value convert(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType().isIndex())
    value = arith::IndexCastOp::create(b, b.getI64Type(), value);
  return convertScalarToDtype(b, b.getLoc(), value, type,
                              /*isUnsignedCast=*/false);
}

/// Upstream only tells LLVM to assume that the CPU is in that mode.
static LogicalResult obeyRoundingMode(arith::TruncFOp op,
                                      PatternRewriter &rewriter) {
  if (!op.getRoundingmode())
    return failure();
  // In the order of arith::RoundingMode.
  constexpr std::array kModes{APFloat::rmNearestTiesToEven,
                              APFloat::rmTowardNegative,
                              APFloat::rmTowardPositive, APFloat::rmTowardZero,
                              APFloat::rmNearestTiesToAway};
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value wide = convert(b, op.getIn(), b.getF64Type());
  Value semantics = arith::ConstantIntOp::create(
      b,
      APFloat::SemanticsToEnum(
          cast<FloatType>(op.getType()).getFloatSemantics()),
      32);
  Value mode = arith::ConstantIntOp::create(
      b, static_cast<int>(kModes[static_cast<size_t>(*op.getRoundingmode())]),
      32);
  auto call = func::CallOp::create(b, kRoundFunction, b.getF64Type(),
                                   ValueRange{wide, semantics, mode});
  rewriter.replaceOp(op, convert(b, call.getResult(0), op.getType()));
  return success();
}

/// Upstream multiplies in the base's own type, where the errors add up.
static LogicalResult powerInF64(math::FPowIOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value base = convert(b, op.getLhs(), b.getF64Type());
  Value power =
      math::PowFOp::create(b, base, convert(b, op.getRhs(), b.getF64Type()));
  // An f64 loses the last bit of a large exponent, which gives the sign.
  Value isOdd = convert(b, op.getRhs(), b.getI1Type());
  Value withSign = math::CopySignOp::create(b, power, base);
  power = arith::SelectOp::create(b, isOdd, withSign, power);
  rewriter.replaceOp(op, convert(b, power, op.getType()));
  return success();
}

/// Upstream's function for this takes no index.
static LogicalResult powerInI64(math::IPowIOp op, PatternRewriter &rewriter) {
  if (!op.getType().isIndex())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value base = convert(b, op.getLhs(), b.getI64Type());
  Value power =
      math::IPowIOp::create(b, base, convert(b, op.getRhs(), b.getI64Type()));
  rewriter.replaceOpWithNewOp<arith::IndexCastOp>(op, op.getType(), power);
  return success();
}

/// Calls the C library where it has the function. Upstream's pass for that
/// refuses every other math op, and calls an `rsqrtf` that does not exist.
static LogicalResult lowerMath(ModuleOp module) {
  module.getContext()->loadDialect<LLVM::LLVMDialect>();
  auto b = OpBuilder::atBlockEnd(module.getBody());
  Type f64 = b.getF64Type(), i32 = b.getI32Type();
  func::FuncOp::create(b, module.getLoc(), kRoundFunction,
                       b.getFunctionType({f64, i32, i32}, f64))
      .setPrivate();
  RewritePatternSet patterns(module.getContext());
  populateMathToLibmConversionPatterns(patterns, /*benefit=*/0);
  math::populateExpansionPatterns(patterns, {"rsqrt"});
  patterns.add(expandClamp).add(obeyRoundingMode);
  patterns.add(powerInF64).add(powerInI64);
  patterns.add(testClass<math::IsInfOp, llvm::fcInf>);
  patterns.add(testClass<math::IsNormalOp, llvm::fcNormal>);
  return applyPatternsGreedily(module, std::move(patterns),
                               GreedyRewriteConfig().enableFolding(false));
}

/// With these flags, some inputs would have no defined result to compare.
static void dropFlags(ModuleOp module) {
  AttrTypeReplacer replacer;
  auto none = [](auto flags) -> Attribute {
    return decltype(flags)::get(flags.getContext(), {});
  };
  replacer.addReplacement(
      [&](arith::FastMathFlagsAttr flags) { return none(flags); });
  replacer.addReplacement(
      [&](arith::IntegerOverflowFlagsAttr flags) { return none(flags); });
  replacer.recursivelyReplaceElementsIn(module);
  module.walk([](Operation *op) { op->removeAttr("isExact"); });
}

FailureOr<std::vector<std::string>> refops::lowerToPlainLoops(ModuleOp module) {
  dropFlags(module);
  PassManager toBranches(module.getContext());
  toBranches.addPass(createConvertLinalgToLoopsPass());
  toBranches.addPass(createLowerAffinePass());
  toBranches.addPass(arith::createArithExpandOpsPass());
  toBranches.addPass(createSCFToControlFlowPass());
  if (failed(toBranches.run(module)))
    return failure();

  auto function = module.lookupSymbol<func::FuncOp>(kPlainFunction);
  function.walk(guard);
  SmallVector<cf::AssertOp> checks;
  function.walk([&](cf::AssertOp check) { checks.push_back(check); });
  std::vector<std::string> messages;
  for (cf::AssertOp check : checks) {
    messages.push_back(check.getMsg().str());
    returnOnFailure(check, static_cast<int64_t>(messages.size()),
                    function.getArgument(0));
  }

  if (failed(lowerMath(module)))
    return failure();

  ConvertFuncToLLVMPassOptions barePointers;
  barePointers.useBarePtrCallConv = true;
  PassManager toLLVM(module.getContext());
  toLLVM.addPass(createConvertMathToFuncs());
  toLLVM.addPass(createSCFToControlFlowPass());
  toLLVM.addPass(createConvertFuncToLLVMPass(barePointers));
  toLLVM.addPass(createConvertToLLVMPass());
  toLLVM.addPass(createReconcileUnrealizedCastsPass());
  if (failed(toLLVM.run(module)))
    return failure();
  return messages;
}

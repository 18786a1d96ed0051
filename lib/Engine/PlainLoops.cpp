#include "Engine/PlainLoops.h"

#include "Reference/Evaluator.h"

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
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace refops;

/// For a quantized or unsigned type, the signless integer that stores it.
static Type storageOf(Type type) {
  if (auto quantized = dyn_cast<quant::QuantizedType>(type))
    type = quantized.getStorageType();
  if (auto integer = dyn_cast<IntegerType>(type))
    return IntegerType::get(type.getContext(), integer.getWidth());
  return type;
}

/// The strides are spelt out: upstream takes those of an empty buffer as
/// unknown, and would then not pass it as a bare pointer.
static MemRefType bufferType(Value value, const Shape &shape) {
  return MemRefType::get(
      shape, storageOf(getElementTypeOrSelf(value)),
      StridedLayoutAttr::get(value.getContext(), 0, computeStrides(shape)));
}

static void useStorageTypes(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(storageOf);
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/false,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk([](quant::StorageCastOp cast) {
    cast.replaceAllUsesWith(cast.getInput());
    cast.erase();
  });
}

/// A linalg body may read a tensor from outside, which is now a buffer.
static void readFromBuffers(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    if (!isa<tensor::ExtractOp, tensor::DimOp>(op) ||
        !isa<MemRefType>(op->getOperand(0).getType()))
      return;
    rewriter.setInsertionPoint(op);
    if (isa<tensor::DimOp>(op))
      rewriter.replaceOpWithNewOp<memref::DimOp>(op, op->getOperand(0),
                                                 op->getOperand(1));
    else
      rewriter.replaceOpWithNewOp<memref::LoadOp>(
          op, op->getOperand(0), op->getOperands().drop_front());
  });
}

static void buildStructured(OpBuilder &builder, linalg::LinalgOp op,
                            IRMapping &mapping, ValueRange results) {
  OperationState state(op.getLoc(), op->getName());
  for (Value input : op.getDpsInputs())
    state.addOperands(mapping.lookup(input));
  state.addOperands(results);
  state.addAttributes(op->getAttrs());
  op->getRegion(0).cloneInto(state.addRegion(), mapping);
  builder.create(state);
}

/// Also takes a scalar op, as one on tensors of rank 0.
static void buildElementwise(OpBuilder &builder, Operation *op,
                             ValueRange inputs, ValueRange results) {
  int64_t rank = cast<MemRefType>(results[0].getType()).getRank();
  SmallVector<AffineMap> maps;
  for (Value buffer : llvm::concat<Value>(inputs, results))
    maps.push_back(AffineMap::getMinorIdentityMap(
        rank, cast<MemRefType>(buffer.getType()).getRank(), op->getContext()));
  linalg::GenericOp::create(
      builder, op->getLoc(), inputs, results, maps,
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &body, Location loc, ValueRange elements) {
        IRMapping mapping;
        mapping.map(reference::inputsOf(op), elements);
        Operation *scalar = body.clone(*op, mapping);
        for (Value result : scalar->getResults())
          result.setType(getElementTypeOrSelf(result));
        linalg::YieldOp::create(body, loc, scalar->getResults());
      });
}

OwningOpRef<ModuleOp> refops::wrapInFunction(Operation *op,
                                             ArrayRef<Shape> shapes) {
  op->getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    linalg::LinalgDialect, memref::MemRefDialect>();
  Location loc = op->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(module->getBody());

  SmallVector<Value> inputs = reference::inputsOf(op), values = inputs;
  llvm::append_range(values, op->getResults());
  SmallVector<Type> types{MemRefType::get({3}, builder.getI64Type())};
  for (auto [value, shape] : llvm::zip(values, shapes))
    types.push_back(bufferType(value, shape));
  auto function = func::FuncOp::create(builder, loc, kPlainFunction,
                                       builder.getFunctionType(types, {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  ValueRange buffers = function.getArguments().slice(1, inputs.size());
  ValueRange results = function.getArguments().take_back(op->getNumResults());

  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    IRMapping mapping;
    for (auto [input, buffer] : llvm::zip(inputs, buffers))
      mapping.map(input, isa<TensorType>(input.getType())
                             ? buffer
                             : memref::LoadOp::create(builder, loc, buffer));
    buildStructured(builder, structured, mapping, results);
  } else {
    buildElementwise(builder, op, buffers, results);
  }
  func::ReturnOp::create(builder, loc);
  readFromBuffers(*module);
  useStorageTypes(*module);
  return module;
}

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

static void guard(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    guardAccess(op, load.getMemRefType(), load.getIndices());
  else if (auto store = dyn_cast<memref::StoreOp>(op))
    guardAccess(op, store.getMemRefType(), store.getIndices());
  else if (isa<arith::DivSIOp, arith::RemSIOp>(op))
    guardDivision(op, /*isSigned=*/true);
  else if (isa<arith::DivUIOp, arith::RemUIOp>(op))
    guardDivision(op, /*isSigned=*/false);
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

FailureOr<std::vector<std::string>> refops::lowerToPlainLoops(ModuleOp module) {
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

  ConvertFuncToLLVMPassOptions barePointers;
  barePointers.useBarePtrCallConv = true;
  PassManager toLLVM(module.getContext());
  toLLVM.addPass(createConvertMathToFuncs());
  toLLVM.addPass(createConvertMathToLibmPass());
  toLLVM.addPass(createSCFToControlFlowPass());
  toLLVM.addPass(createConvertFuncToLLVMPass(barePointers));
  toLLVM.addPass(createConvertToLLVMPass());
  toLLVM.addPass(createReconcileUnrealizedCastsPass());
  if (failed(toLLVM.run(module)))
    return failure();
  return messages;
}

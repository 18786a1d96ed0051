// One op as a function of buffers, still in linalg.

#include "Engine/PlainLoops.h"

#include "Reference/Evaluator.h"
#include "Reference/Quantization.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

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

/// Inlines the functions that a body calls, as seen from `scope`.
static void inlineCalls(ModuleOp module, Operation *scope) {
  // Only recursion gets this far, and the call that is left is then refused.
  constexpr size_t kMostCalls = 10'000;
  SmallVector<func::CallOp> calls;
  auto collect = [&](func::CallOp call) { calls.push_back(call); };
  module.walk(collect);
  for (size_t i = 0; i < std::min(calls.size(), kMostCalls); ++i) {
    func::CallOp call = calls[i];
    auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        scope, call.getCalleeAttr());
    if (!callee.getBody().hasOneBlock())
      continue;
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping)->walk(collect);
    for (auto [result, returned] : llvm::zip(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
  }
}

/// Spells out Quantizer::quantize or dequantize, for a cast within a body.
static void expandCast(Operation *op) {
  Value input = op->getOperand(0), result = op->getResult(0);
  bool quantizes = isa<quant::QuantizeCastOp>(op);
  auto type = dyn_cast<quant::UniformQuantizedType>(
      (quantizes ? result : input).getType());
  if (!type)
    return;
  reference::Quantizer quantizer =
      *reference::Quantizer::of(quantizes ? result : input);
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Type f32 = b.getF32Type(), f64 = b.getF64Type();
  auto constant = [&](Type to, double number) -> Value {
    return arith::ConstantOp::create(b, b.getFloatAttr(to, number));
  };
  auto convert = [&](Value value, Type to) {
    return convertScalarToDtype(b, b.getLoc(), value, to, !type.isSigned());
  };
  Value scale = constant(f32, quantizer.scale);
  Value zero = constant(f64, quantizer.zero), x;
  if (quantizes) {
    x = arith::DivFOp::create(b, convert(input, f32), scale);
    x = arith::AddFOp::create(b, math::RoundEvenOp::create(b, convert(x, f64)),
                              zero);
    x = arith::SelectOp::create(b, math::IsNaNOp::create(b, x), zero, x);
    x = arith::MaximumFOp::create(b, x, constant(f64, quantizer.min));
    x = arith::MinimumFOp::create(b, x, constant(f64, quantizer.max));
    x = quant::StorageCastOp::create(b, type, convert(x, storageOf(type)));
  } else {
    x = quant::StorageCastOp::create(b, storageOf(type), input);
    x = arith::SubFOp::create(b, convert(x, f64), zero);
    x = convert(arith::MulFOp::create(b, convert(x, f32), scale),
                result.getType());
  }
  result.replaceAllUsesWith(x);
  op->erase();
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
                    linalg::LinalgDialect, math::MathDialect,
                    memref::MemRefDialect>();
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
  inlineCalls(*module, op);
  module->walk([](Operation *inner) {
    if (isa<quant::QuantizeCastOp, quant::DequantizeCastOp>(inner))
      expandCast(inner);
  });
  readFromBuffers(*module);
  useStorageTypes(*module);
  return module;
}

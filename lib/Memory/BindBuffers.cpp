// Gives each public function the calling convention of Dialect/Interface.h.

#include "Memory/Passes.h"
#include "Support/Entry.h"
#include "Support/TraceSizes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

namespace mlir::ref {
#define GEN_PASS_DEF_BINDBUFFERSPASS
#include "Memory/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;

static RankedTensorType asTensorType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor : RankedTensorType::get({}, type);
}

static RankedTensorType describe(Type type) {
  RankedTensorType tensor = asTensorType(type);
  return tensor.getElementType().isIndex()
             ? tensor.clone(IntegerType::get(type.getContext(), 64))
             : tensor;
}

/// The results as tensors, each as static as its sizes turn out to be.
static SmallVector<Value> refineResults(func::FuncOp function) {
  auto terminator = cast<func::ReturnOp>(function.front().getTerminator());
  OpsBuilder b(terminator.getLoc(), terminator);
  SmallVector<Value> resultsAndSizes;
  for (Value result : terminator.getOperands()) {
    if (!isa<TensorType>(result.getType()))
      result = tensor::FromElementsOp::create(b, asTensorType(result.getType()),
                                              result);
    resultsAndSizes.push_back(result);
    llvm::append_range(
        resultsAndSizes,
        getValueOrCreateConstantIndexOp(
            b, b.getLoc(), tensor::getMixedSizes(b, b.getLoc(), result)));
  }
  terminator->setOperands(resultsAndSizes);
  traceSizes(function);

  SmallVector<Value> results;
  for (auto [position, result] : llvm::enumerate(terminator.getOperands())) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type)
      continue;
    SmallVector<OpFoldResult> sizes = getAsOpFoldResult(
        terminator.getOperands().slice(position + 1, type.getRank()));
    results.push_back(b.createOrFold<tensor::CastOp>(
        type.clone(decomposeMixedValues(sizes).first), result));
  }
  return results;
}

static void bind(func::FuncOp function) {
  SmallVector<Value> results = refineResults(function);
  Block &body = function.front();
  SmallVector<Value> arguments(body.getArguments());
  EntryInterface interface;
  int64_t slots = kFirstSizeSlot;
  for (auto [values, types] : {std::pair(&arguments, &interface.arguments),
                               std::pair(&results, &interface.results)}) {
    for (Value value : *values) {
      types->push_back(describe(value.getType()));
      slots += static_cast<int64_t>(types->back().getNumDynamicDims());
    }
  }

  auto b = OpsBuilder::atBlockBegin(function.getLoc(), &body);
  auto addBuffer = [&](Type elementType, ArrayRef<int64_t> shape = {}) {
    return body.addArgument(MemRefType::get(shape, elementType), b.getLoc());
  };
  Value sizes =
      interface.takesSizes() ? addBuffer(b.getI64Type(), slots) : Value();
  int64_t slot = kFirstSizeSlot;
  for (Value argument : arguments) {
    RankedTensorType type = asTensorType(argument.getType());
    SmallVector<Value> dynamicSizes(type.getNumDynamicDims());
    for (Value &size : dynamicSizes) {
      Value index = arith::ConstantIndexOp::create(b, slot++);
      size = convertElements(b, memref::LoadOp::create(b, sizes, index),
                             b.getIndexType());
    }
    Value buffer = denseView(b, addBuffer(type.getElementType()),
                             getMixedValues(type.getShape(), dynamicSizes, b));
    Value tensor =
        bufferization::ToTensorOp::create(b, type, buffer, /*restrict=*/true);
    if (type != argument.getType())
      tensor = tensor::ExtractOp::create(b, tensor, ValueRange());
    argument.replaceAllUsesWith(tensor);
    llvm::replace(results, argument, tensor);
  }

  b.setInsertionPoint(body.getTerminator());
  for (Value result : results) {
    b.setLoc(result.getLoc());
    SmallVector<OpFoldResult> shape =
        tensor::getMixedSizes(b, b.getLoc(), result);
    // ref-plan-workspace moves these stores to the plan function.
    for (OpFoldResult size : shape) {
      if (auto value = dyn_cast<Value>(size)) {
        Value index = arith::ConstantIndexOp::create(b, slot++);
        memref::StoreOp::create(b, convertElements(b, value, b.getI64Type()),
                                sizes, index);
      }
    }
    Value buffer = denseView(b, addBuffer(getElementTypeOrSelf(result)), shape);
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), result, buffer, /*restrict=*/false, /*writable=*/true);
  }
  b.setLoc(function.getLoc());
  addBuffer(b.getI8Type());
  body.getTerminator()->setOperands(integerConstant(b, b.getI32Type(), 0));

  body.eraseArguments(0, arguments.size());
  function.setType(b.getFunctionType(body.getArgumentTypes(), b.getI32Type()));
  function.removeArgAttrsAttr();
  function.removeResAttrsAttr();
  function->setAttr("llvm.bareptr", b.getUnitAttr());
  interface.writeTo(function);
}

namespace {

struct BindBuffers : ref::impl::BindBuffersPassBase<BindBuffers> {
  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() && !function.isExternal())
        bind(function);
  }
};

} // namespace

#include "Host/Calls.h"

#include "Support/Generic.h"
#include "Target/Interface.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::ref;

static Type storageOf(Type type) {
  Type element = getElementTypeOrSelf(type);
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  return quantized ? quantized.getStorageType() : element;
}

namespace {

class Caller {
public:
  Caller(func::CallOp call, const SymbolTable &lowered)
      : call(call), lowered(lowered), b(call.getLoc(), call),
        interface(*EntryInterface::of(function())) {}

  void replace() {
    SmallVector<Value> arguments = llvm::map_to_vector(
        call.getOperands(), [&](Value operand) { return bufferOf(operand); });
    if (interface.takesSizes())
      plan(arguments);
    for (Value argument : arguments)
      pointers.push_back(pointerTo(argument));
    SmallVector<Value> results;
    for (size_t position : llvm::seq(interface.results.size()))
      pointers.push_back(pointerTo(results.emplace_back(
          interface.lendsResults ? temporary({}, b.getIndexType())
                                 : allocateResult(position))));
    auto [workspace, status] = runUntilItFits();
    check(status);
    for (auto [position, result] : llvm::enumerate(results)) {
      if (interface.lendsResults)
        result =
            allocateResult(position, workspace,
                           memref::LoadOp::create(b, result, ValueRange()));
      call.getResult(position).replaceAllUsesWith(
          valueIn(result, call.getType(position)));
    }
    temporaries.push_back(workspace);
    llvm::for_each(temporaries, [&](Value buffer) { release(buffer); });
    call.erase();
  }

private:
  LLVM::LLVMFuncOp function(StringRef suffix = "") {
    auto found =
        lowered.lookup<LLVM::LLVMFuncOp>((call.getCallee() + suffix).str());
    found.setLinkage(LLVM::Linkage::Internal);
    return found;
  }

  Value index(int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  }

  Value sizeAt(int64_t slot) {
    return convertElements(b, memref::LoadOp::create(b, sizes, index(slot)),
                           b.getIndexType());
  }

  void setSize(int64_t slot, Value size) {
    memref::StoreOp::create(b, convertElements(b, size, b.getI64Type()), sizes,
                            index(slot));
  }

  /// Upstream's deallocation refuses a dealloc without this mark.
  template <typename Op>
  static Op byHand(Op op) {
    op->setAttr(bufferization::BufferizationDialect::kManualDeallocation,
                UnitAttr::get(op.getContext()));
    return op;
  }

  void release(Value buffer) { byHand(memref::DeallocOp::create(b, buffer)); }

  /// Not on the stack, since the call may stand in a loop.
  Value temporary(ArrayRef<int64_t> shape, Type type) {
    return temporaries.emplace_back(
        byHand(memref::AllocOp::create(b, MemRefType::get(shape, type))));
  }

  Value addressOf(Value buffer) {
    return memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
  }

  Value pointerTo(Value buffer) {
    return LLVM::IntToPtrOp::create(
        b, LLVM::LLVMPointerType::get(b.getContext()),
        convertElements(b, addressOf(buffer), b.getI64Type()));
  }

  Value bufferOf(Value value) {
    Type storage = storageOf(value.getType());
    if (storage != getElementTypeOrSelf(value))
      value = quant::StorageCastOp::create(
          b, withElements(value.getType(), storage), value);
    if (auto type = dyn_cast<RankedTensorType>(value.getType()))
      return bufferization::ToBufferOp::create(
          b, MemRefType::get(type.getShape(), storage), value,
          /*read_only=*/true);
    Value buffer = temporary({}, storage);
    memref::StoreOp::create(b, value, buffer, ValueRange());
    return buffer;
  }

  Value valueIn(Value buffer, Type type) {
    Type stored = withElements(type, storageOf(type));
    Value value =
        isa<TensorType>(type)
            ? b.createOrFold<tensor::CastOp>(
                  stored,
                  bufferization::ToTensorOp::create(
                      b, memref::getTensorTypeFromMemRefType(buffer.getType()),
                      buffer, /*restrict=*/true, /*writable=*/true))
            : memref::LoadOp::create(b, buffer, ValueRange());
    return stored == type ? value
                          : quant::StorageCastOp::create(b, type, value);
  }

  void check(Value status) {
    for (auto [position, check] : llvm::enumerate(interface.checks))
      cf::AssertOp::create(
          b, check.location,
          arith::CmpIOp::create(
              b, arith::CmpIPredicate::ne, status,
              integerConstant(b, status.getType(),
                              static_cast<int64_t>(position) + 1)),
          fillCheckMessage(check.message, "?", "?"));
  }

  void plan(ArrayRef<Value> arguments) {
    nextResultSlot = interface.firstResultSlot();
    int64_t slots = nextResultSlot, slot = kFirstSizeSlot;
    for (RankedTensorType result : interface.results)
      slots += static_cast<int64_t>(result.getNumDynamicDims());
    sizes = temporary(slots, b.getI64Type());
    for (auto [argument, type] : llvm::zip(arguments, interface.arguments))
      for (int64_t axis : llvm::seq(type.getRank()))
        if (type.isDynamicDim(axis))
          setSize(slot++, memref::DimOp::create(b, argument, axis));
    pointers.push_back(pointerTo(sizes));
    check(LLVM::CallOp::create(b, function(kPlanSuffix), pointers).getResult());
  }

  /// A new buffer; with a workspace, a copy of what lies there at `address`.
  Value allocateResult(size_t position, Value workspace = {},
                       Value address = {}) {
    auto type = MemRefType::get(interface.results[position].getShape(),
                                storageOf(call.getType(position)));
    SmallVector<Value> open(type.getNumDynamicDims());
    for (Value &size : open)
      size = sizeAt(nextResultSlot++);
    Value buffer = memref::AllocOp::create(
        b, type, open, b.getI64IntegerAttr(kBufferAlignment));
    if (workspace) {
      Value offset = arith::SubIOp::create(b, address, addressOf(workspace));
      memref::CopyOp::create(
          b, memref::ViewOp::create(b, type, workspace, offset, open), buffer);
    }
    return buffer;
  }

  /// The workspace, and the status. Folding a constant size into the type would
  /// drop the mark.
  std::pair<Value, Value> run(OpFoldResult bytes) {
    Value workspace = byHand(memref::AllocOp::create(b, bytes, b.getI8Type()));
    SmallVector<Value> all = pointers;
    all.push_back(pointerTo(workspace));
    return {workspace, LLVM::CallOp::create(b, function(), all).getResult()};
  }

  std::pair<Value, Value> runUntilItFits() {
    if (interface.workspaceSize)
      return run(b.getIndexAttr(*interface.workspaceSize));
    Value planned = sizeAt(kWorkspaceSizeSlot);
    if (!interface.grows)
      return run(planned);
    auto attempt = [&](OpBuilder &inner, Location location, ValueRange bytes) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(inner.getBlock());
      setSize(kWorkspaceSizeSlot, bytes[0]);
      auto [workspace, status] = run(bytes[0]);
      Value wantsMore = arith::CmpIOp::create(
          b, arith::CmpIPredicate::sgt, sizeAt(kWorkspaceSizeSlot), bytes[0]);
      scf::ConditionOp::create(b, wantsMore, ValueRange{workspace, status});
    };
    auto enlarge = [&](OpBuilder &inner, Location location, ValueRange last) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(inner.getBlock());
      release(last[0]);
      Value wanted = sizeAt(kWorkspaceSizeSlot);
      scf::YieldOp::create(
          b, arith::AddIOp::create(b, wanted, wanted).getResult());
    };
    SmallVector<Type> types{
        MemRefType::get(ShapedType::kDynamic, b.getI8Type()), b.getI32Type()};
    // The builders above move `b`, so the loop gets one of its own.
    OpBuilder outer = b;
    auto loop = scf::WhileOp::create(outer, b.getLoc(), types, planned, attempt,
                                     enlarge);
    return {loop.getResult(0), loop.getResult(1)};
  }

  func::CallOp call;
  const SymbolTable &lowered;
  OpsBuilder b;
  EntryInterface interface;
  Value sizes;
  int64_t nextResultSlot = 0;
  SmallVector<Value> pointers, temporaries;
};

} // namespace

void ref::callCompiled(func::CallOp call, const SymbolTable &lowered) {
  Caller(call, lowered).replace();
}

// Gives each public function the calling convention of Target/Interface.h.

#include "IR/Entry.h"
#include "Memory/Passes.h"
#include "Memory/SizeGuards.h"
#include "Memory/States.h"
#include "Sizes/Sources.h"
#include "Sizes/TraceSizes.h"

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

/// The size if all choices by a value go one way, or null if it is late still.
static Value sizeIfAll(OpsBuilder &b, bool hold, Value size,
                       SizeAnalysis &analysis) {
  IRMapping copies;
  for (Operation *op : sourcesOf(size, [&](Operation *step) {
         return analysis.onlyComputes(step) &&
                analysis.lastReadFor(step->getResults());
       })) {
    auto choice = dyn_cast<arith::SelectOp>(op);
    if (choice && analysis.lastReadFor(choice.getCondition()))
      copies.map(choice.getResult(),
                 copies.lookupOrDefault(op->getOperand(hold ? 1 : 2)));
    else
      b.clone(*op, copies);
  }
  size = copies.lookupOrDefault(size);
  return analysis.lastReadFor(size) ? Value() : size;
}

/// A state's buffer is planned before the call. So along an axis whose size
/// only the call knows, it must get the size that both sides of the branches
/// give it, or else keep its own.
static Value keepingSizes(OpsBuilder &b, Value result, Value argument,
                          SmallVector<Value> &sizes, SizeAnalysis &analysis) {
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (!analysis.lastReadFor(size))
      continue;
    Value before = b.createOrFold<tensor::DimOp>(argument, axis);
    Value x = sizeIfAll(b, true, size, analysis),
          y = sizeIfAll(b, false, size, analysis);
    Value planned = before;
    if (x && y)
      planned = arith::SelectOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, x, y), x,
          before);
    SizeGuards(b, EntryInterface(), argument)
        .require(arith::CmpIPredicate::eq, planned, size,
                 "a state cannot change its size by a value, but goes from {0} "
                 "to {1}");
    size = planned;
  }
  return sliceFromStart(
      b, result, getAsOpFoldResult(sizes),
      SmallVector<OpFoldResult>(sizes.size(), b.getIndexAttr(1)));
}

/// The results as tensors, each as static as its sizes turn out to be. `isLate`
/// is set if only the call can know some.
static SmallVector<Value> refineResults(func::FuncOp function, bool &isLate) {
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
  SizeAnalysis analysis;
  for (auto [position, result] : llvm::enumerate(terminator.getOperands())) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    if (!type)
      continue;
    SmallVector<Value> values(
        terminator.getOperands().slice(position + 1, type.getRank()));
    auto state =
        function.getResultAttrOfType<IntegerAttr>(results.size(), kStateAttr);
    Value tensor = result;
    // findStates refuses one that does not fit its argument.
    auto given = state && state.getValue().ult(function.getNumArguments())
                     ? dyn_cast<RankedTensorType>(
                           function.getArgumentTypes()[state.getInt()])
                     : nullptr;
    if (given && given.getRank() == type.getRank() &&
        analysis.lastReadFor(values)) {
      b.setLoc(result.getLoc());
      tensor = keepingSizes(b, result, function.getArgument(state.getInt()),
                            values, analysis);
    }
    isLate |= analysis.lastReadFor(values) != nullptr;
    SmallVector<OpFoldResult> sizes = getAsOpFoldResult(values);
    results.push_back(b.createOrFold<tensor::CastOp>(
        type.clone(decomposeMixedValues(sizes).first), tensor));
  }
  return results;
}

namespace {

class Binder {
public:
  Binder(func::FuncOp function, SmallVector<Value> results,
         SmallVector<State> states, bool lendsResults)
      : function(function), body(function.front()),
        arguments(body.getArguments()), results(std::move(results)),
        states(std::move(states)),
        b(OpsBuilder::atBlockBegin(function.getLoc(), &body)) {
    interface.grows = interface.lendsResults = lendsResults;
  }

  void run() {
    addParameters();
    for (size_t position : llvm::seq(arguments.size()))
      bindArgument(position);
    b.setInsertionPoint(body.getTerminator());
    for (size_t position : llvm::seq(results.size()))
      bindResult(position);
    // Last, since any result may yet have had to read what they overwrite.
    for (auto [tensor, view] : updates)
      copy(tensor, view);
    b.setLoc(function.getLoc());
    // At the very end, which keeps these buffers alive.
    for (auto [buffer, place] : lent)
      memref::StoreOp::create(
          b, memref::ExtractAlignedPointerAsIndexOp::create(b, buffer), place,
          ValueRange());
    body.getTerminator()->setOperands(integerConstant(b, b.getI32Type(), 0));
    for (const State &state : states)
      if (state.append)
        appendInPlace(state, resultBuffers[state.pair.result], capacity);
    if (!states.empty()) {
      traceSizes(function);
      eraseDeadOps(function);
    }

    body.eraseArguments(0, arguments.size());
    function.setType(
        b.getFunctionType(body.getArgumentTypes(), b.getI32Type()));
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    function->setAttr("llvm.bareptr", b.getUnitAttr());
    interface.writeTo(function);
  }

private:
  const State *stateWith(int64_t StatePair::*side, size_t position) const {
    const State *found = llvm::find_if(states, [&](const State &state) {
      return state.pair.*side == static_cast<int64_t>(position);
    });
    return found == states.end() ? nullptr : found;
  }

  void addParameters() {
    for (Value argument : arguments)
      interface.arguments.push_back(describe(argument.getType()));
    for (const State &state : states)
      interface.states.push_back(state.pair);
    int64_t slots = interface.firstResultSlot();
    for (Value result : results)
      slots += static_cast<int64_t>(
          interface.results.emplace_back(describe(result.getType()))
              .getNumDynamicDims());

    auto addBuffer = [&](Type elementType,
                         ArrayRef<int64_t> shape = {}) -> Value {
      return body.addArgument(MemRefType::get(shape, elementType), b.getLoc());
    };
    if (interface.takesSizes())
      sizes = addBuffer(b.getI64Type(), slots);
    for (auto [position, argument] : llvm::enumerate(arguments))
      argumentBuffers.push_back(
          stateWith(&StatePair::argument, position)
              ? Value()
              : addBuffer(getElementTypeOrSelf(argument)));
    for (auto [position, result] : llvm::enumerate(results))
      resultBuffers.push_back(addBuffer(
          interface.lendsResults && !stateWith(&StatePair::result, position)
              ? b.getIndexType()
              : getElementTypeOrSelf(result)));
    addBuffer(b.getI8Type());
    if (interface.takesCapacity())
      capacity = loadSize(interface.firstResultSlot() - 1);
    nextResultSlot = interface.firstResultSlot();
  }

  Value loadSize(int64_t slot) {
    Value index = arith::ConstantIndexOp::create(b, slot);
    return convertElements(b, memref::LoadOp::create(b, sizes, index),
                           b.getIndexType());
  }

  void copy(Value tensor, Value buffer) {
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), tensor, buffer, /*restrict=*/false, /*writable=*/true);
  }

  void bindArgument(size_t position) {
    Value argument = arguments[position];
    RankedTensorType type = asTensorType(argument.getType());
    SmallVector<Value> dynamicSizes(type.getNumDynamicDims());
    for (Value &size : dynamicSizes)
      size = loadSize(nextArgumentSlot++);
    ArrayRef<OpFoldResult> shape = argumentShapes.emplace_back(
        getMixedValues(type.getShape(), dynamicSizes, b));
    const State *state = stateWith(&StatePair::argument, position);
    Value buffer = state ? viewOfState(b, resultBuffers[state->pair.result],
                                       state->pair, capacity, shape)
                         : denseView(b, argumentBuffers[position], shape);
    Value tensor =
        bufferization::ToTensorOp::create(b, type, buffer, /*restrict=*/true);
    if (type != argument.getType())
      tensor = tensor::ExtractOp::create(b, tensor, ValueRange());
    argument.replaceAllUsesWith(tensor);
    llvm::replace(results, argument, tensor);
  }

  /// ref-plan-workspace moves these checks ahead of all work.
  void checkRoom(const StatePair &pair, ArrayRef<OpFoldResult> shape) {
    using arith::CmpIPredicate;
    SizeGuards guards(b, interface, sizes);
    for (auto [axis, before, after] :
         llvm::enumerate(argumentShapes[pair.argument], shape)) {
      if (static_cast<int64_t>(axis) != pair.axis) {
        if (!isEqualConstantIntOrValue(before, after))
          guards.require(CmpIPredicate::eq, before, after,
                         "a state can grow along one axis only, but another "
                         "goes from {0} to {1}");
        continue;
      }
      for (OpFoldResult length : {after, before})
        guards.require(
            CmpIPredicate::sle, length, capacity,
            "the state would have a length of {0}, past its capacity of {1}");
    }
  }

  void bindResult(size_t position) {
    Value result = results[position];
    b.setLoc(result.getLoc());
    SmallVector<OpFoldResult> shape =
        tensor::getMixedSizes(b, b.getLoc(), result);
    // ref-plan-workspace moves these stores to the plan function.
    for (OpFoldResult size : shape) {
      if (auto value = dyn_cast<Value>(size)) {
        Value index = arith::ConstantIndexOp::create(b, nextResultSlot++);
        memref::StoreOp::create(b, convertElements(b, value, b.getI64Type()),
                                sizes, index);
      }
    }
    const State *state = stateWith(&StatePair::result, position);
    if (!state && interface.lendsResults) {
      lent.emplace_back(
          memref::AllocOp::create(b, shape, getElementTypeOrSelf(result)),
          resultBuffers[position]);
      if (auto slice = result.getDefiningOp<tensor::ExtractSliceOp>();
          slice && slice->hasAttr(kWholeAttr))
        result = slice.getSource();
      return copy(result, lent.back().first);
    }
    if (!state)
      return copy(result, denseView(b, resultBuffers[position], shape));
    checkRoom(state->pair, shape);
    if (state->pair.appends)
      return;
    // It may be a view of a state's own buffer.
    Value empty =
        tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(result));
    Value own = linalg::CopyOp::create(b, result, empty).getResult(0);
    updates.emplace_back(own, viewOfState(b, resultBuffers[position],
                                          state->pair, capacity, shape));
  }

  func::FuncOp function;
  Block &body;
  SmallVector<Value> arguments, results;
  SmallVector<State> states;
  OpsBuilder b;
  EntryInterface interface;
  Value sizes, capacity;
  SmallVector<Value> argumentBuffers, resultBuffers;
  SmallVector<SmallVector<OpFoldResult>> argumentShapes;
  int64_t nextArgumentSlot = kFirstSizeSlot, nextResultSlot = 0;
  /// Each state that is written whole, and where.
  SmallVector<std::pair<Value, Value>> updates;
  /// Each result in the workspace, and where its address goes.
  SmallVector<std::pair<Value, Value>> lent;
};

struct BindBuffers : ref::impl::BindBuffersPassBase<BindBuffers> {
  void runOnOperation() final {
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!function.isPublic() || function.isExternal())
        continue;
      bool isLate = false;
      SmallVector<Value> results = refineResults(function, isLate);
      FailureOr<SmallVector<State>> states = findStates(function, results);
      if (failed(states))
        return signalPassFailure();
      Binder(function, results, *states, isLate).run();
    }
  }
};

} // namespace

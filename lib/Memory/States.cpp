#include "Memory/States.h"

#include "IR/Appends.h"
#include "Sizes/SizeAnalysis.h"
#include "Support/Index.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::ref;

/// One that plainly does, or else the last that is not known to stay; or -1.
static int64_t axisThatMayChange(Value argument, Value result) {
  auto before = cast<ShapedType>(argument.getType()),
       after = cast<ShapedType>(result.getType());
  int64_t last = -1;
  for (int64_t axis : llvm::seq(before.getRank())) {
    if (failed(verifyCompatibleDims(
            {before.getDimSize(axis), after.getDimSize(axis)})))
      return axis;
    if (!isSizeOf(knownSize(result, axis), argument, axis))
      last = axis;
  }
  return last;
}

FailureOr<SmallVector<State>> ref::findStates(func::FuncOp function,
                                              ArrayRef<Value> results) {
  SmallVector<State> states;
  DenseSet<Operation *> appends;
  llvm::SmallBitVector isTaken(function.getNumArguments());
  for (auto [number, result] : llvm::enumerate(results)) {
    auto position =
        function.getResultAttrOfType<IntegerAttr>(number, kStateAttr);
    if (!position)
      continue;
    uint64_t index = position.getValue().getLimitedValue();
    auto type = cast<RankedTensorType>(result.getType());
    auto given =
        index < isTaken.size() && !isTaken[index]
            ? dyn_cast<RankedTensorType>(function.getArgument(index).getType())
            : nullptr;
    if (!given || given.getRank() != type.getRank() ||
        given.getElementType() != type.getElementType())
      return function.emitError("result ")
             << number
             << " can be the state only of one tensor argument, of its own "
                "type and rank";
    isTaken.set(index);
    Value argument = function.getArgument(index);
    State state{{static_cast<int64_t>(index), static_cast<int64_t>(number)},
                {}};
    if (std::optional<Append> append = findAppend(argument, result)) {
      state.pair.axis = append->axis;
      state.pair.appends = true;
      state.append = append->second;
    }
    if (state.append && !appends.insert(state.append).second)
      return function.emitError("result ") << number << " is a state twice";
    if (!state.append && behindCasts(result) != argument)
      state.pair.axis = axisThatMayChange(argument, result);
    for (int64_t axis : llvm::seq(type.getRank()))
      if (axis != state.pair.axis &&
          failed(verifyCompatibleDims(
              {given.getDimSize(axis), type.getDimSize(axis)})))
        return function.emitError(
                   "a state can grow along one axis only, but result ")
               << number << " is " << type << " and its argument " << given;
    state.pair.appends |= behindCasts(result) == argument;
    states.push_back(state);
  }
  return states;
}

Value ref::viewOfState(OpsBuilder &b, Value buffer, const StatePair &pair,
                       Value capacity, ArrayRef<OpFoldResult> shape,
                       OpFoldResult start) {
  // Upstream allows no slice of nothing.
  if (llvm::any_of(shape, isZeroInteger))
    return denseView(b, buffer, shape);
  SmallVector<OpFoldResult> room(shape),
      offsets(shape.size(), b.getIndexAttr(0));
  if (pair.axis >= 0)
    room[pair.axis] = capacity;
  if (start)
    offsets[pair.axis] = start;
  return memref::SubViewOp::create(
      b, denseView(b, buffer, room), offsets, shape,
      SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(1)));
}

void ref::appendInPlace(const State &state, Value buffer, Value capacity) {
  tensor::InsertSliceOp op = state.append;
  OpsBuilder b(op.getLoc(), op);
  auto viewOf = [&](Value tensor, OpFoldResult start) {
    return viewOfState(b, buffer, state.pair, capacity,
                       tensor::getMixedSizes(b, b.getLoc(), tensor), start);
  };
  bufferization::MaterializeInDestinationOp::create(
      b, TypeRange(), op.getSource(),
      viewOf(op.getSource(), op.getMixedOffsets()[state.pair.axis]),
      /*restrict=*/false, /*writable=*/true);
  op.replaceAllUsesWith(
      bufferization::ToTensorOp::create(
          b, op.getType(), viewOf(op.getDest(), {}), /*restrict=*/true)
          .getResult());
  op.erase();
}

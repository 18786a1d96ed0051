#include "Reference/Loops.h"

#include "Reference/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>

using namespace mlir;
using namespace refops;
using namespace refops::reference;

SmallVector<Value> reference::inputsOf(Operation *op) {
  SetVector<Value> outer;
  getUsedValuesDefinedAbove(op->getRegions(), outer);
  SmallVector<Value> inputs(op->getOperands());
  llvm::append_range(inputs, outer);
  return inputs;
}

static FailureOr<Tensors> runElementwise(Operation *op, const Tensors &inputs) {
  Shape shape;
  for (const SharedTensor &input : inputs) {
    if (shape.empty())
      shape = input->shape();
    if (!input->shape().empty() && input->shape() != shape)
      return op->emitOpError("has operands of ")
             << toString(shape) << " and " << toString(input->shape());
  }
  Tensors results;
  for (Value result : op->getResults())
    if (!results.emplace_back(create(result, shape)))
      return failure();

  std::deque<Scalar> places;
  auto placeFor = [&](const SharedTensor &tensor) {
    return &places.emplace_back(Scalar::of(tensor->type()));
  };
  auto in = llvm::map_to_vector(inputs, placeFor);
  auto out = llvm::map_to_vector(results, placeFor);
  Step step = stepOf(op, in, out);
  if (!step)
    return op->emitOpError("is not an op that the reference can evaluate");
  for (int64_t i : llvm::seq(ShapedType::getNumElements(shape))) {
    for (auto [place, input] : llvm::zip(in, inputs))
      place->load(*input, input->shape().empty() ? 0 : i);
    if (failed(step()))
      return failure();
    for (auto [place, result] : llvm::zip(out, results))
      place->store(*result, i);
  }
  return results;
}

namespace {

/// A linalg op as a list of steps: its loads, its body and its stores.
class Nest {
public:
  Nest(linalg::LinalgOp op, const Tensors &inputs, RunNested runNested)
      : op(op), inputs(inputs), runNested(runNested) {}

  FailureOr<Tensors> run() {
    if (failed(findRanges()) || failed(makePlaces()) || failed(makeSteps()))
      return failure();
    loops.assign(ranges.size(), 0);
    if (!llvm::is_contained(ranges, 0) && failed(walk(0)))
      return failure();
    for (auto [value, result] : llvm::zip(op->getResults(), results)) {
      if (result->type() == storageTypeOf(value.getType()))
        continue;
      SharedTensor wide = std::exchange(result, create(value, result->shape()));
      if (!result)
        return failure();
      convert(*wide, *result);
    }
    return results;
  }

private:
  /// An operand's position, which each loop moves by a stride.
  struct Cursor {
    int64_t position = 0;
    Shape strides;
  };

  LogicalResult walk(size_t loop) {
    if (loop == ranges.size())
      return success(
          llvm::all_of(steps, [](Step &step) { return step().succeeded(); }));
    for (int64_t index : llvm::seq(ranges[loop])) {
      loops[loop] = index;
      if (failed(walk(loop + 1)))
        return failure();
      for (const auto &cursor : cursors)
        cursor->position += cursor->strides[loop];
    }
    for (const auto &cursor : cursors)
      cursor->position -= cursor->strides[loop] * ranges[loop];
    return success();
  }

  /// Null unless the indices are linear and stay within the tensor. It spares a
  /// convolution most of its time.
  Cursor *cursorFor(ArrayRef<AffineExpr> map, const Tensor &tensor) {
    Cursor cursor{0, Shape(ranges.size())};
    for (auto [index, size] : llvm::zip(map, tensor.shape())) {
      auto divides = [](AffineExpr part) {
        return isa<AffineBinaryOpExpr>(part) &&
                       (!part.isPureAffine() ||
                        (part.getKind() != AffineExprKind::Add &&
                         part.getKind() != AffineExprKind::Mul))
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      };
      if (index.walk(divides).wasInterrupted())
        return nullptr;
      Shape at(ranges.size());
      int64_t first = valueOf(index, at, 0).value_or(-1);
      __int128 least = first, most = first;
      for (size_t loop : llvm::seq(ranges.size())) {
        at[loop] = ranges[loop] > 1;
        __int128 step = __int128{valueOf(index, at, 0).value_or(-1)} - first;
        at[loop] = 0;
        (step < 0 ? least : most) += step * (ranges[loop] - 1);
        if (least < 0 || most >= size)
          return nullptr;
        cursor.strides[loop] =
            cursor.strides[loop] * size + static_cast<int64_t>(step);
      }
      if (least < 0 || most >= size)
        return nullptr;
      cursor.position = cursor.position * size + first;
    }
    return cursors.emplace_back(std::make_unique<Cursor>(cursor)).get();
  }

  static void convert(const Tensor &from, Tensor &to) {
    for (size_t i : llvm::seq(from.elementCount()))
      to.set(i, from.get(i));
  }

  LogicalResult findRanges() {
    ranges.assign(op.getNumLoops(), -1);
    for (auto [map, input] : llvm::zip(op.getIndexingMapsArray(), inputs))
      for (auto [index, size] : llvm::zip(map.getResults(), input->shape()))
        if (auto loop = dyn_cast<AffineDimExpr>(index))
          if (int64_t first = std::exchange(ranges[loop.getPosition()], size);
              first != -1 && first != size)
            return op.emitOpError("has sizes ")
                   << first << " and " << size << " for one loop";
    return success();
  }

  LogicalResult addPlace(Value value) {
    if (isa<TensorType>(value.getType()))
      return success();
    std::optional<ElementType> type = storageTypeOf(value.getType());
    if (!type)
      return op.emitOpError("computes with ")
             << value.getType() << ", which the reference cannot hold";
    places[value] = &storage.emplace_back(Scalar::of(*type));
    return success();
  }

  /// A float sum, and a product that is its term, round only at the end. So
  /// does a product of 16-bit floats.
  void widenIfSum(BlockArgument sum, Value next) {
    Operation *combiner = next.getDefiningOp();
    if (op.getNumReductionLoops() == 0 ||
        !(isa_and_present<arith::AddFOp>(combiner) ||
          (isa_and_present<arith::MulFOp>(combiner) &&
           places[sum]->width == 16)) ||
        !next.hasOneUse() || !sum.hasOneUse() || *sum.user_begin() != combiner)
      return;
    *places[sum] = *places[next] = Scalar::of(ElementType::F64);
    for (Value term : combiner->getOperands())
      if (term.getDefiningOp<arith::MulFOp>() && term.hasOneUse() &&
          term.getParentBlock() == op.getBlock())
        *places[term] = Scalar::of(ElementType::F64);
  }

  void set(Value value, const SharedTensor &tensor) {
    if (Scalar *place = places.lookup(value))
      place->load(*tensor, 0);
    else
      tensors[value] = tensor;
  }

  SharedTensor get(Value value) {
    Scalar *place = places.lookup(value);
    SharedTensor tensor = place ? create(value, {}) : tensors.lookup(value);
    if (place && tensor)
      place->store(*tensor, 0);
    return tensor;
  }

  LogicalResult makePlaces() {
    SmallVector<Value> outer = inputsOf(op), values = outer;
    llvm::append_range(values, op.getBlock()->getArguments());
    for (Operation &step : *op.getBlock())
      llvm::append_range(values, step.getResults());
    for (Value value : values)
      if (failed(addPlace(value)))
        return failure();
    for (auto [value, input] : llvm::zip(outer, inputs))
      set(value, input);
    return success();
  }

  template <typename Indices>
  FailureOr<int64_t> locate(const Tensor &tensor, Indices &&indices) {
    int64_t position = 0;
    for (auto [index, size] : llvm::zip(indices, tensor.shape())) {
      if (index < 0 || index >= size)
        return op.emitOpError("reaches index ")
               << index << " on an axis of size " << size;
      position = position * size + index;
    }
    return position;
  }

  Step access(OpOperand &operand, Tensor *tensor, Scalar *place, bool stores) {
    ArrayRef<AffineExpr> map = op.getMatchingIndexingMap(&operand).getResults();
    return [=, cursor = cursorFor(map, *tensor)] {
      FailureOr<int64_t> position =
          cursor ? FailureOr<int64_t>(cursor->position)
                 : locate(*tensor, llvm::map_range(map, [&](AffineExpr index) {
                     return valueOf(index, loops, 0).value_or(-1);
                   }));
      if (failed(position))
        return failure();
      stores ? place->store(*tensor, *position)
             : place->load(*tensor, *position);
      return success();
    };
  }

  Step nested(Operation *step) {
    return [=, names = inputsOf(step)] {
      Tensors values =
          llvm::map_to_vector<2>(names, [&](Value name) { return get(name); });
      FailureOr<Tensors> computed = runNested(step, names, values);
      if (failed(computed))
        return failure();
      for (auto [value, tensor] : llvm::zip(step->getResults(), *computed))
        set(value, tensor);
      return success();
    };
  }

  Step stepFor(Operation *step) {
    auto placeOf = [&](Value value) { return places.lookup(value); };
    auto in = llvm::map_to_vector(step->getOperands(), placeOf);
    auto out = llvm::map_to_vector(step->getResults(), placeOf);
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      return [=, loop = index.getDim()] {
        out[0]->setInteger(loops[loop]);
        return success();
      };
    if (isa<tensor::ExtractOp>(step))
      return [=] {
        const Tensor &source = *tensors[step->getOperand(0)];
        FailureOr<int64_t> position =
            locate(source, llvm::map_range(llvm::drop_begin(in),
                                           std::mem_fn(&Scalar::integer)));
        if (succeeded(position))
          out[0]->load(source, *position);
        return success(succeeded(position));
      };
    if (!llvm::is_contained(in, nullptr) && !llvm::is_contained(out, nullptr))
      if (Step scalar = stepOf(step, in, out))
        return scalar;
    return nested(step);
  }

  LogicalResult makeSteps() {
    SmallVector<Step> stores;
    for (OpOperand &output : op.getDpsInitsMutable()) {
      BlockArgument before = op.getMatchingBlockArgument(&output);
      Value after = op.getMatchingYieldValue(&output)->get();
      widenIfSum(before, after);
      const Tensor &start = *inputs[output.getOperandNumber()];
      llvm::Expected<Tensor> made =
          Tensor::create(places[before]->type, start.shape());
      if (!made)
        return op.emitOpError(llvm::toString(made.takeError()));
      auto result = std::make_shared<Tensor>(std::move(*made));
      if (result->type() == start.type())
        llvm::copy(ArrayRef(start.data<char>(), start.byteSize()),
                   result->data<char>());
      else
        convert(start, *result);
      results.push_back(result);
      steps.push_back(access(output, result.get(), places[before], false));
      stores.push_back(access(output, result.get(), places[after], true));
    }
    for (OpOperand *input : op.getDpsInputOperands())
      steps.push_back(access(*input, inputs[input->getOperandNumber()].get(),
                             places[op.getMatchingBlockArgument(input)],
                             false));
    for (Operation &step : op.getBlock()->without_terminator()) {
      if (!isa<arith::ConstantOp>(step))
        steps.push_back(stepFor(&step));
      else if (failed(nested(&step)()))
        return failure();
    }
    llvm::append_range(steps, stores);
    return success();
  }

  linalg::LinalgOp op;
  const Tensors &inputs;
  RunNested runNested;
  Shape ranges;
  /// Where each loop now is.
  Shape loops;
  std::vector<std::unique_ptr<Cursor>> cursors;
  std::deque<Scalar> storage;
  DenseMap<Value, Scalar *> places;
  DenseMap<Value, SharedTensor> tensors;
  std::vector<Step> steps;
  Tensors results;
};

} // namespace

FailureOr<Tensors> reference::runLoops(Operation *op, const Tensors &inputs,
                                       RunNested runNested) {
  if (auto structured = dyn_cast<linalg::LinalgOp>(op))
    return Nest(structured, inputs, runNested).run();
  return runElementwise(op, inputs);
}

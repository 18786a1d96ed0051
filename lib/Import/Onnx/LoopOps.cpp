#include "Import/Onnx/LoopOps.h"

#include "Import/Builders/Known.h"
#include "Import/Builders/Loop.h"
#include "Import/Builders/Sequence.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"

#include "llvm/ADT/StringSwitch.h"

namespace mlir::ref::importer {

/// The body gives a condition if `isTested`, then `carried` values, then a row
/// for each other output of the node.
static Trip buildTrip(const Node &n, GraphFn body, ArrayRef<Value> inputs,
                      size_t carried, bool isTested = false) {
  SmallVector<bool> wanted(carried + isTested, true);
  for (size_t output = carried; output < n.wanted.size(); ++output)
    wanted.push_back(n.wants(output));
  Values given = body(inputs, wanted);
  ArrayRef<Value> rest = ArrayRef(given).drop_front(isTested);
  Trip trip{Values(rest.take_front(carried))};
  for (size_t output = carried; output < n.wanted.size(); ++output)
    if (n.wants(output))
      trip.rows.push_back(rest[output]);
  if (isTested) {
    require(!isSequence(given[0]), "its condition must be a tensor");
    trip.goesOn = given[0];
  }
  return trip;
}

/// The node's outputs from a loop's results. `finish` takes the number of a
/// row, and its sequence.
static Values outputsOf(const Node &n, ArrayRef<Value> results, size_t carried,
                        function_ref<Value(size_t, Value)> finish) {
  Values outputs(results.take_front(carried));
  for (size_t next = carried; outputs.size() < n.wanted.size();) {
    Value rows = n.wants(outputs.size()) ? results[next++] : nullptr;
    outputs.push_back(rows ? finish(outputs.size() - carried, rows) : nullptr);
  }
  return outputs;
}

static Values inputsFrom(const Node &n, size_t first) {
  Values inputs;
  for (size_t index = first; index < n.operands.size(); ++index)
    inputs.push_back(n.input(index));
  return inputs;
}

static Values importLoop(const Node &n, GraphFn body) {
  GraphBuilder &b = n.b;
  Value most = n.optionalInput(0), starts = n.optionalInput(1);
  require(!isSequence(most) && !isSequence(starts),
          "its trip count and its condition must be tensors");
  Size limit = most ? onlySizeOf(b, most, "trip count") : Size();
  Values initial = inputsFrom(n, 2);
  // As in ONNX Runtime, these two have the ranks that the body declares.
  auto asDeclared = [&](size_t input, Value x) {
    ArrayRef<onnx::ValueInfo> infos = n.graph("body").inputs;
    bool isVector = input < infos.size() && infos[input].shape &&
                    !infos[input].shape->empty();
    return isVector ? unsqueeze(b, x, 0) : x;
  };
  Values results =
      loop(b, limit, starts, initial, [&](Value number, Values inputs) {
        inputs.insert(inputs.begin(),
                      {asDeclared(0, number),
                       asDeclared(1, scalar(b, b.getI1Type(), 1))});
        return buildTrip(n, body, inputs, initial.size(), /*isTested=*/true);
      });
  return outputsOf(n, results, initial.size(), [&](size_t, Value rows) {
    return concatSequence(b, rows, 0, /*isNew=*/true);
  });
}

/// A list with a number for each of `count` tensors, by default 0.
static Integers perTensor(const Node &n, StringRef name, size_t count) {
  Integers numbers = n.has(name) ? n.integers(name) : Integers(count);
  require(numbers.size() == count, "'{0}' has {1} numbers for {2} tensors",
          name, numbers.size(), count);
  return numbers;
}

/// Takes each of `scanned` along its first axis.
static Values scanOnce(const Node &n, GraphFn body, ArrayRef<Value> initial,
                       ArrayRef<Value> scanned, ArrayRef<int64_t> backwards) {
  GraphBuilder &b = n.b;
  Size length = b.shapeOf(scanned[0])[axisOf(0, rankOf(scanned[0]))];
  for (Value x : scanned)
    length = b.same(length, b.shapeOf(x)[axisOf(0, rankOf(x))],
                    "its inputs have {0} and {1} steps");
  Size last = b.subtract(length, b.size(1));
  return loop(b, length, {}, Values(initial), [&](Value number, Values inputs) {
    Size step = sizesOf(b, number, "step")[0];
    for (auto [x, isBackwards] : llvm::zip(scanned, backwards)) {
      Span span{isBackwards ? b.subtract(last, step) : step, b.size(1)};
      inputs.push_back(squeeze(b, sliceAlong(b, x, 0, span), 0));
    }
    return buildTrip(n, body, inputs, initial.size());
  });
}

/// Before opset 9, all tensors start with an axis for the batch.
static Values scanBatch(const Node &n, GraphFn body, ArrayRef<Value> inputs,
                        size_t carried) {
  GraphBuilder &b = n.b;
  Integers backwards = perTensor(n, "directions", inputs.size() - carried);
  auto stack = [&](Value rows) {
    return rows ? concatSequence(b, rows, 0, /*isNew=*/true) : nullptr;
  };
  Size batch = b.shapeOf(inputs[0])[axisOf(0, rankOf(inputs[0]))];
  Values results = loop(b, batch, {}, {}, [&](Value number, const Values &) {
    Values own = llvm::map_to_vector<2>(inputs, [&](Value x) {
      b.same(b.shapeOf(x)[axisOf(0, rankOf(x))], batch,
             "batch sizes {0} and {1} differ");
      return tensorAt(b, unstack(b, x), sizesOf(b, number, "step")[0]);
    });
    Values rows = scanOnce(n, body, ArrayRef(own).take_front(carried),
                           ArrayRef(own).drop_front(carried), backwards);
    for (Value &row : llvm::drop_begin(rows, carried))
      row = stack(row);
    return Trip{{}, rows};
  });
  llvm::transform(results, results.begin(), stack);
  return outputsOf(n, results, carried, [](size_t, Value x) { return x; });
}

static Values importScan(const Node &n, GraphFn body) {
  GraphBuilder &b = n.b;
  Values inputs = inputsFrom(n, n.opset < 9 ? 1 : 0);
  require(llvm::none_of(inputs, isSequence), "it does not take a sequence");
  int64_t count = n.integer("num_scan_inputs");
  require(count > 0 && count <= static_cast<int64_t>(inputs.size()),
          "it cannot scan {0} of {1} inputs", count, inputs.size());
  size_t carried = inputs.size() - count;
  if (n.opset < 9)
    return scanBatch(n, body, inputs, carried);
  Values scanned(ArrayRef(inputs).drop_front(carried));
  for (auto [x, axis] :
       llvm::zip(scanned, perTensor(n, "scan_input_axes", count)))
    x = moveAxis(b, x, axis, 0);
  size_t rows = std::max(n.wanted.size(), carried) - carried;
  Integers axes = perTensor(n, "scan_output_axes", rows),
           backwards = perTensor(n, "scan_output_directions", rows);
  Values results =
      scanOnce(n, body, ArrayRef(inputs).take_front(carried), scanned,
               perTensor(n, "scan_input_directions", count));
  return outputsOf(n, results, carried, [&](size_t row, Value sequence) {
    Value all = concatSequence(b, sequence, axes[row], /*isNew=*/true);
    return backwards[row] ? flip(b, all, axes[row]) : all;
  });
}

static Values importSequenceMap(const Node &n, GraphFn body) {
  GraphBuilder &b = n.b;
  Values inputs = n.inputs();
  require(isSequence(inputs[0]), "its first input must be a sequence");
  Size length = lengthOf(b, inputs[0]);
  for (Value input : llvm::make_filter_range(inputs, isSequence))
    b.same(length, lengthOf(b, input),
           "its sequences hold {0} and {1} tensors");
  Values results = loop(b, length, {}, {}, [&](Value number, Values own) {
    for (Value input : inputs)
      own.push_back(isSequence(input)
                        ? tensorAt(b, input, sizesOf(b, number, "step")[0])
                        : input);
    return buildTrip(n, body, own, 0);
  });
  return outputsOf(n, results, 0, [](size_t, Value rows) { return rows; });
}

LoopImportFn findLoopOp(StringRef name) {
  return llvm::StringSwitch<LoopImportFn>(name)
      .Case("Loop", importLoop)
      .Case("Scan", importScan)
      .Case("SequenceMap", importSequenceMap)
      .Default(nullptr);
}

} // namespace mlir::ref::importer

// TFLite's LSTMs over sequences. A quantized one is computed in f32. It
// saturates its sums, and rounds its state, where TFLite's integers do.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Normalization.h"
#include "Import/Builders/Recurrence.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/TFLite/Layer.h"

namespace mlir::ref::importer {

using tflite::Opcode;

constexpr size_t kOneWayStates[] = {18, 19}, kTwoWayStates[] = {35, 36, 37, 38};

ArrayRef<size_t> stateInputsOf(Opcode code) {
  if (code == Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM)
    return kOneWayStates;
  if (code == Opcode::BIDIRECTIONAL_SEQUENCE_LSTM)
    return kTwoWayStates;
  return {};
}

namespace {

/// One direction. Its gates are input, forget, cell and output; without weights
/// for the first, that is what the second leaves.
class Lstm {
public:
  /// `norms` is where the scales of its layer normalizations start, if it has
  /// any.
  Lstm(const Layer &l, size_t first, ArrayRef<size_t> states,
       std::optional<size_t> norms)
      : l(l), b(l.b), first(first), states(states), norms(norms),
        firstGate(l.optionalInput(first) ? 0 : 1),
        cellClip(l.options.real("cell_clip")),
        projectionClip(l.options.real("proj_clip")) {}

  /// The outputs, and the two states.
  Values run(bool backwards) {
    bool isTimeMajor = l.options.flag("time_major");
    requireRank(l.input(0), 3, "input");
    Value x = isTimeMajor ? l.real(0) : transpose(b, l.real(0), {1, 0, 2});
    Recurrence loop{
        project(b, x, joined(kInput), norms ? Value() : joined(kBias)),
        {},
        backwards};
    if (isQuantized(elementOf(l.input(0)))) {
      Values gates = splitEvenly(b, loop.projected, -1, 4 - firstGate);
      for (auto [index, sum] : llvm::enumerate(gates))
        sum = saturated(firstGate + index, sum);
      loop.projected = concat(b, gates, -1);
    }
    recurrent = joined(kRecurrent);
    requireRank(recurrent, 2, "recurrent weights");
    Size batch = b.shapeOf(x)[1];
    Size sizes[] = {b.shapeOf(recurrent)[1],
                    b.shapeOf(l.input(first + kInput + 1))[0]};
    for (auto [index, size] : llvm::zip_equal(states, sizes))
      loop.state.push_back(startOf(index, {batch, size}));
    Values results = recur(b, loop, [&](Value projected, Values state) {
      return step(projected, state[0], state[1]);
    });
    if (!isTimeMajor)
      results[0] = transpose(b, results[0], {1, 0, 2});
    return results;
  }

private:
  /// Where the tensors of each kind start, from `first` on.
  enum : uint8_t {
    kInput = 0,
    kRecurrent = 4,
    kPeephole = 8,
    kBias = 11,
    kProjection = 15
  };

  /// An i32 has a scale here, though its type leaves that out.
  Value real(size_t index) {
    if (!l.optionalInput(index))
      return {};
    Value x = dequantize(b, l.weights(index));
    if (elementOf(x).isFloat())
      return x;
    const tflite::Quantization *given =
        l.graph.tensors()->Get(l.op.inputs()->Get(index))->quantization();
    require(given && countOf(given->scale()) == 1, "input {0} needs one scale",
            index);
    return scaled(b, convert(b, x, b.getF32Type()), given->scale()->Get(0));
  }

  Value joined(size_t kind) {
    Values parts;
    for (size_t gate : llvm::seq<size_t>(firstGate, 4)) {
      l.input(first + kind + gate);
      parts.push_back(real(first + kind + gate));
    }
    return concat(b, parts, 0);
  }

  /// A variable that no call carries is zeros, for a batch of any size.
  Value startOf(size_t index, ArrayRef<Size> shape) {
    Value start = l.real(index);
    return rankOf(start) == 0 ? expand(b, start, shape)
                              : reshape(b, start, shape);
  }

  Value asStored(Type stored, Value x) {
    return isQuantized(stored) ? dequantize(b, quantize(b, x, stored)) : x;
  }

  /// Of the sums of the four gates, and then of what is projected. A layer with
  /// a float input has them as floats, whatever the file says.
  Type intermediate(size_t index) {
    Integers all = listOf(l.op.intermediates());
    return index < all.size() && isQuantized(elementOf(l.input(0)))
               ? tfliteElementType(
                     b, entryOf(l.graph.tensors(), all[index], "tensor"))
               : b.getF32Type();
  }

  /// Without a normalization, a gate's sum has 3 bits before the point.
  Value saturated(size_t gate, Value sum) {
    if (norms)
      return asStored(intermediate(gate), sum);
    return clipped(sum, isQuantized(elementOf(l.input(0))) ? 8 : 0);
  }

  Value clipped(Value x, double bound) {
    return bound > 0 ? clip(b, x, -bound, bound) : x;
  }

  Value times(Value x, Value y) { return binary(b, Binary::Mul, x, y); }

  Values step(Value projected, Value output, Value cell) {
    Values sums = splitEvenly(
        b, plus(b, project(b, output, recurrent), projected), 1, 4 - firstGate);
    auto sumOf = [&](size_t gate) {
      Value sum = saturated(gate, sums[gate - firstGate]);
      if (Value peephole =
              gate == 2 ? Value()
                        : real(first + kPeephole + std::min<size_t>(gate, 2)))
        sum = saturated(gate, plus(b, sum, times(peephole, cell)));
      if (!norms)
        return sum;
      Value scale = real(*norms + gate);
      return standardize(b, sum, -1, 1e-8, scale, real(first + kBias + gate))
          .result;
    };
    Value forget = unary(b, Unary::Logistic, sumOf(1));
    Value input =
        firstGate == 0
            ? unary(b, Unary::Logistic, sumOf(0))
            : binary(b, Binary::Sub, scalar(b, elementOf(forget), 1), forget);
    Value added = times(input, l.activate(sumOf(2)));
    cell = asStored(elementOf(l.input(states[1])),
                    clipped(plus(b, times(forget, cell), added), cellClip));
    output = unary(b, Unary::Logistic, sumOf(3));
    output = times(output, l.activate(cell));
    if (Value weights = real(first + kProjection))
      output = clipped(project(b, asStored(intermediate(4), output), weights,
                               real(first + kProjection + 1)),
                       projectionClip);
    return {asStored(elementOf(l.input(states[0])), output), cell};
  }

  const Layer &l;
  GraphBuilder &b;
  size_t first;
  ArrayRef<size_t> states;
  std::optional<size_t> norms;
  size_t firstGate;
  double cellClip, projectionClip;
  Value recurrent;
};

} // namespace

static Values importOneWay(const Layer &l) {
  require(!l.options.flag("diagonal_recurrent_tensors"),
          "diagonal recurrent weights are not supported");
  constexpr size_t kNorms = 20;
  return Lstm(l, 1, kOneWayStates,
              l.optionalInput(kNorms + 1) ? std::optional(kNorms)
                                          : std::nullopt)
      .run(/*backwards=*/false);
}

static Values importTwoWays(const Layer &l) {
  require(!l.optionalInput(39), "an auxiliary input is not supported");
  ArrayRef<size_t> states = kTwoWayStates;
  Values ahead = Lstm(l, 1, states.take_front(2), {}).run(/*backwards=*/false);
  Values back = Lstm(l, 18, states.take_back(2), {}).run(/*backwards=*/true);
  Values results{ahead[0], back[0]};
  if (l.options.flag("merge_outputs"))
    results = {concat(l.b, results, 2)};
  results.append({ahead[1], ahead[2], back[1], back[2]});
  return results;
}

constexpr TFLiteOp kOps[] = {
    {Opcode::BIDIRECTIONAL_SEQUENCE_LSTM, importTwoWays},
    {Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM, importOneWay},
};

ArrayRef<TFLiteOp> tfliteRecurrentOps() { return kOps; }

} // namespace mlir::ref::importer

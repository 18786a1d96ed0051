// The ops of a chain. Each takes the value so far and returns the next.

#ifndef REFOPS_TEST_DIFFERENTIAL_STEPS_H
#define REFOPS_TEST_DIFFERENTIAL_STEPS_H

#include "Writer.h"

namespace refops::differential {

/// About the largest real value between ops: enough for relu6 to clamp.
constexpr double kMagnitude = 8;

/// The longest sum that f32 holds exactly in an exact case.
constexpr int64_t kMaxExactDepth = 2000;

/// Each step returns `x` itself where it does not apply.
using Step = Value (*)(Writer &writer, const Value &x);

Value batchMatmul(Writer &writer, const Value &x);
Value fullyConnected(Writer &writer, const Value &x);
Value logicalBinary(Writer &writer, const Value &x);
/// A ref op whose result has the type of `x`.
Value recurrentLayer(Writer &writer, const Value &x);

Value unary(Writer &writer, const Value &x);
Value binary(Writer &writer, const Value &x);
Value choose(Writer &writer, const Value &x);
Value convert(Writer &writer, const Value &x);
Value reduce(Writer &writer, const Value &x);
Value softmax(Writer &writer, const Value &x);

Value generic(Writer &writer, const Value &x);
Value contraction(Writer &writer, const Value &x);
Value window(Writer &writer, const Value &x);
Value namedElementwise(Writer &writer, const Value &x);

Value transpose(Writer &writer, const Value &x);
Value broadcast(Writer &writer, const Value &x);
/// With `padding`, or sometimes with numbers that follow from the position.
Value padBy(Writer &writer, const Value &x, const Shape &before,
            const Shape &after, double padding);
Value slice(Writer &writer, const Value &x);
/// A gather of one position along an axis, which a tensor gives.
Value gatherOne(Writer &writer, const Value &x);
Value updateSlice(Writer &writer, const Value &x);
Value updateElement(Writer &writer, const Value &x);
Value pad(Writer &writer, const Value &x);
Value concat(Writer &writer, const Value &x);
Value reshape(Writer &writer, const Value &x);
/// Puts as much of `patch` into `x` as fits.
Value overlay(Writer &writer, const Value &x, Value patch);

Value loop(Writer &writer, const Value &x);
Value whileLoop(Writer &writer, const Value &x);
/// Joins a part to a tensor in each trip.
Value growingLoop(Writer &writer, const Value &x);
Value branch(Writer &writer, const Value &x);
/// Its sides give different sizes.
Value unevenBranch(Writer &writer, const Value &x);
/// A slice whose size is an argument's value.
Value partByValue(Writer &writer, const Value &x);

Value normalization(Writer &writer, const Value &x);
Value perceptron(Writer &writer, const Value &x);
/// Several products that read `x`, with constant weights.
Value siblingLayers(Writer &writer, const Value &x);
Value attention(Writer &writer, const Value &x);
/// Blocks on [batch, steps, width] that hide the steps whose mark is 0, and a
/// head that reads few of those.
Value encoder(Writer &writer, Value x, const Value &marks);
/// A step that takes [?, ?, width] at any sizes.
Value anyLengthLayer(Writer &writer, const Value &x);
/// The same, or one row of it, or a matrix over its positions.
Value anyLengthHead(Writer &writer, const Value &x);

/// Any step whose result has the elements and the sizes of `x`.
Value drawTypeKeepingStep(Writer &writer, const Value &x);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_STEPS_H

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
Value convert(Writer &writer, const Value &x);
Value reduce(Writer &writer, const Value &x);
Value softmax(Writer &writer, const Value &x);

Value transpose(Writer &writer, const Value &x);
Value slice(Writer &writer, const Value &x);
Value concat(Writer &writer, const Value &x);
Value reshape(Writer &writer, const Value &x);
Value loop(Writer &writer, const Value &x);
Value branch(Writer &writer, const Value &x);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_STEPS_H

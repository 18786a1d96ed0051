// One product to time: its sizes, its operands and its right answer.

#ifndef REFOPS_BENCHMARKS_PROBLEM_H
#define REFOPS_BENCHMARKS_PROBLEM_H

#include "RefOps/Tensor/Tensor.h"

#include <functional>

namespace bench {

/// The value, or else exits with the error's message.
inline const llvm::ExitOnError orExit("error: ");

enum class Types : uint8_t {
  F32,
  BF16,      ///< With an f32 bias.
  Int8,      ///< u8 x i8 with zero points of 0, oneDNN's fastest case.
  Q8Weights, ///< f32 apart from the weights.
};

struct Sizes {
  /// Whether rhs is a constant, and a bias and a ReLU follow.
  bool isLayer = false;
  int64_t batch = 1, m = 1, n = 1, k = 1;
  bool transposeRhs = false;
  /// Whether 8-bit weights are spread as trained ones are, and not evenly.
  bool hasBellWeights = false;

  int64_t operations() const { return 2 * batch * m * n * k; }
};

/// Every contender reads and writes these same buffers.
struct Problem : Sizes {
  /// Fills the operands with seeded random values.
  Problem(Sizes sizes, Types types);

  /// Whether `run` leaves the right values in `result`.
  bool isSolvedBy(const std::function<void()> &run);

  /// The same for int8 inputs below 128, whose pair sums fit in 16 bits.
  bool isSolvedOnSevenBitsBy(const std::function<void()> &run);

  Types types;
  refops::Tensor lhs, rhs, bias, result;
  /// Of quantized weights, for each column. Those of lhs and result are 1.
  std::vector<float> scales;

private:
  std::vector<float> solve() const;
  bool gives(const std::function<void()> &run, llvm::ArrayRef<float> wanted);

  std::vector<float> expected;
};

} // namespace bench

#endif // REFOPS_BENCHMARKS_PROBLEM_H

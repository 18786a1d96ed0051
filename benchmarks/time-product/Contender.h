// The ways to solve a problem, ours and the peers'.

#ifndef REFOPS_BENCHMARKS_CONTENDER_H
#define REFOPS_BENCHMARKS_CONTENDER_H

#include "Problem.h"

#include <memory>

namespace bench {

/// Ready to be called over and over: all that can be done ahead has been.
struct Contender {
  /// How the library is used.
  std::string variant;
  std::function<void()> run;
  /// Sets the library's global state before a turn.
  std::function<void()> prepare = [] {};
};

/// From the allocator that RefOps takes its own packed weights from, so that
/// alignment and huge pages are the same on every side.
inline std::shared_ptr<refops::Buffer> allocate(size_t bytes) {
  return std::make_shared<refops::Buffer>(
      orExit(refops::Buffer::allocate(bytes)));
}

struct RefOpsOptions {
  unsigned threads = 1;
  /// The fields of a `ref.schedule` attribute.
  std::string schedule;
  bool dynamicRows = false;
  /// Empty for the host's.
  std::string cpu;
};

/// `compileMs` covers parsing the program and compiling it.
Contender compileWithRefOps(Problem &problem, const RefOpsOptions &options,
                            double &compileMs);

// Each peer gives every variant worth trying; none if it lacks the types.
std::vector<Contender> oneDnnVariants(Problem &problem, int threads);
std::vector<Contender> openBlasVariants(Problem &problem, int threads);
std::vector<Contender> libxsmmVariants(Problem &problem, int threads);

/// What a BLAS leaves to its caller.
inline void addBiasAndRelu(float *__restrict values,
                           const float *__restrict bias, int64_t rows,
                           int64_t columns, int64_t stride) {
  for (int64_t row = 0; row < rows; ++row, values += stride)
    for (int64_t column = 0; column < columns; ++column)
      values[column] = std::max(values[column] + bias[column], 0.0f);
}

} // namespace bench

#endif // REFOPS_BENCHMARKS_CONTENDER_H

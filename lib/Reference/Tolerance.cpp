// A worst-case bound grows so fast through a chain that it would let anything
// pass. Tolerances are measured instead, by evaluating with noise.

#include "Reference/Evaluator.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace refops;
using namespace refops::reference;

constexpr unsigned kNoisyRuns = 4;

static double largestDifference(const Tensor &a, const Tensor &b) {
  double largest = 0;
  if (a.shape() == b.shape())
    for (size_t i : llvm::seq(a.elementCount()))
      if (double difference = a.get(i) - b.get(i); std::isfinite(difference))
        largest = std::max(largest, std::fabs(difference));
  return largest;
}

std::vector<double> reference::measureTolerances(func::FuncOp function,
                                                 ArrayRef<Tensor> inputs,
                                                 ArrayRef<Tensor> results) {
  // Noise may trip a check that the program passes. Such a run tells nothing.
  ScopedDiagnosticHandler quiet(function.getContext(), [](Diagnostic &) {});
  std::vector<double> tolerances(results.size(), 0);
  for (unsigned seed : llvm::seq(kNoisyRuns)) {
    Noise noise(seed);
    FailureOr<std::vector<Tensor>> moved = evaluate(function, inputs, &noise);
    if (!noise.wasUsed())
      break;
    if (failed(moved))
      continue;
    for (auto [tolerance, plain, noisy] :
         llvm::zip(tolerances, results, *moved))
      tolerance = std::max(tolerance, largestDifference(plain, noisy) *
                                          (isFloat(plain.type()) ? 2 : 1));
  }
  return tolerances;
}

// OpenBLAS: sgemm, or sgemv for one row; constant weights in either layout; its
// own threads, or ours across the batch.

#include "Contender.h"

#include <cblas.h>

using namespace bench;

namespace {

struct Operands : Sizes {
  const float *lhs, *rhs, *bias;
  float *result;

  CBLAS_TRANSPOSE rhsForm() const {
    return transposeRhs ? CblasTrans : CblasNoTrans;
  }
  int64_t rhsStride() const { return transposeRhs ? k : n; }

  void multiply(int64_t index) const {
    const float *a = lhs + index * m * k, *b = rhs + index * k * n;
    float *c = result + index * m * n;
    if (m > 1)
      cblas_sgemm(CblasRowMajor, CblasNoTrans, rhsForm(), m, n, k, 1, a, k, b,
                  rhsStride(), 0, c, n);
    else if (transposeRhs)
      cblas_sgemv(CblasRowMajor, CblasNoTrans, n, k, 1, b, k, a, 1, 0, c, 1);
    else
      cblas_sgemv(CblasRowMajor, CblasTrans, k, n, 1, b, n, a, 1, 0, c, 1);
    if (isLayer)
      addBiasAndRelu(c, bias, m, n, n);
  }

  void multiplyEach() const {
    for (int64_t index = 0; index < batch; ++index)
      multiply(index);
  }

  void multiplyEachOn(int threads) const {
#pragma omp parallel for num_threads(threads)
    for (int64_t index = 0; index < batch; ++index)
      multiply(index);
  }
};

} // namespace

std::vector<Contender> bench::openBlasVariants(Problem &problem, int threads) {
  if (problem.types != Types::F32)
    return {};
  auto useThreads = [](int count) {
    return [count] { openblas_set_num_threads(count); };
  };
  Operands given{{static_cast<Sizes &>(problem)},
                 problem.lhs.data<float>(),
                 problem.rhs.data<float>(),
                 problem.bias.data<float>(),
                 problem.result.data<float>()};
  std::string routine = problem.m > 1 ? "sgemm" : "sgemv";
  std::vector<Contender> variants = {
      {routine, [given] { given.multiplyEach(); }, useThreads(threads)}};

  if (problem.isLayer) {
    auto weights = allocate(problem.rhs.byteSize());
    auto *transposed = reinterpret_cast<float *>(weights->data());
    int64_t columns = given.rhsStride(), rows = problem.n * problem.k / columns;
    cblas_somatcopy(CblasRowMajor, CblasTrans, rows, columns, 1, given.rhs,
                    columns, transposed, rows);
    Operands flipped = given;
    flipped.rhs = transposed;
    flipped.transposeRhs = !given.transposeRhs;
    variants.push_back({routine + ", weights transposed ahead",
                        [flipped, weights] { flipped.multiplyEach(); },
                        useThreads(threads)});
  }
  if (problem.batch > 1 && threads > 1)
    variants.push_back({routine + ", batch split by OpenMP",
                        [given, threads] { given.multiplyEachOn(threads); },
                        useThreads(1)});
  return variants;
}

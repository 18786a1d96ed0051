// LIBXSMM: dispatched kernels, on whole matrices or on blocks of them. It is
// column-major, so it is given the product with its operands swapped.

#include "Contender.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <libxsmm.h>
#include <omp.h>

using namespace bench;

namespace {

struct Blocking {
  int64_t rows, columns, depth;
};

/// Copies rhs into panels `[k, blocking.columns]`, ahead if it is a constant,
/// and multiplies them block by block. Threads split the batch or the panels.
class BlockedProduct : Sizes {
public:
  BlockedProduct(Problem &problem, Blocking blocking, int threads);

  bool hasKernels() const { return isDispatched; }
  void run(int64_t thread) const;

private:
  /// The first and the last of the steps that fall to a thread.
  std::pair<int64_t, int64_t> share(int64_t steps, int64_t thread) const {
    return {steps * thread / threads, steps * (thread + 1) / threads};
  }
  void pack(const float *matrix, float *panels, int64_t from, int64_t to) const;
  void multiply(int64_t index, const float *panels, int64_t from,
                int64_t to) const;

  Problem &problem;
  Blocking blocking;
  int64_t threads;
  /// Whether rhs is one panel already.
  bool usesRhsInPlace;
  bool isDispatched = true;
  std::shared_ptr<refops::Buffer> packed;
  int64_t packedFloats;
  /// By whether the rows, the columns and the depth are cut short, and whether
  /// the kernel adds to its result.
  libxsmm_smmfunction kernels[2][2][2][2] = {};
};

} // namespace

BlockedProduct::BlockedProduct(Problem &problem, Blocking blocking, int threads)
    : Sizes(problem), problem(problem), blocking(blocking), threads(threads),
      usesRhsInPlace(!transposeRhs && blocking.columns == n),
      packedFloats(llvm::alignTo(llvm::alignTo(n, blocking.columns) * k, 16)) {
  packed = allocate(packedFloats * sizeof(float) * (batch > 1 ? threads : 1));
  if (isLayer)
    pack(problem.rhs.data<float>(), reinterpret_cast<float *>(packed->data()),
         0, n);

  auto extent = [](int64_t size, int64_t block, bool isCutShort) {
    return isCutShort && size % block ? size % block : block;
  };
  libxsmm_blasint panelStride = blocking.columns, lhsStride = k, stride = n;
  int flags = LIBXSMM_GEMM_FLAG_NONE, prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  for (int choice = 0; choice < 16; ++choice) {
    bool rows = choice & 1, columns = choice & 2, depth = choice & 4;
    bool adds = choice & 8;
    float alpha = 1, beta = adds;
    libxsmm_smmfunction &kernel = kernels[rows][columns][depth][adds];
    kernel = libxsmm_smmdispatch(
        extent(n, blocking.columns, columns), extent(m, blocking.rows, rows),
        extent(k, blocking.depth, depth), &panelStride, &lhsStride, &stride,
        &alpha, &beta, &flags, &prefetch);
    isDispatched &= kernel != nullptr;
  }
}

void BlockedProduct::pack(const float *matrix, float *panels, int64_t from,
                          int64_t to) const {
  for (int64_t column = from; column < to; column += blocking.columns) {
    int64_t width = std::min(blocking.columns, n - column);
    float *panel = panels + column * k;
    if (transposeRhs)
      libxsmm_otrans(panel, matrix + column * k, sizeof(float), k, width, k,
                     blocking.columns);
    else
      for (int64_t step = 0; step < k; ++step)
        std::copy_n(matrix + step * n + column, width,
                    panel + step * blocking.columns);
  }
}

void BlockedProduct::multiply(int64_t index, const float *panels, int64_t from,
                              int64_t to) const {
  auto [rows, columns, depth] = blocking;
  for (int64_t row = 0; row < m; row += rows) {
    const float *lhs = problem.lhs.data<float>() + (index * m + row) * k;
    float *result = problem.result.data<float>() + (index * m + row) * n;
    for (int64_t column = from; column < to; column += columns) {
      for (int64_t step = 0; step < k; step += depth)
        kernels[row + rows > m][column + columns > n][step + depth > k]
               [step > 0](panels + column * k + step * columns, lhs + step,
                          result + column);
      if (isLayer)
        addBiasAndRelu(result + column, problem.bias.data<float>() + column,
                       std::min(rows, m - row), std::min(columns, n - column),
                       n);
    }
  }
}

void BlockedProduct::run(int64_t thread) const {
  const float *rhs = problem.rhs.data<float>();
  auto *panels = reinterpret_cast<float *>(packed->data());
  int64_t first = 0, last = 1, from = 0, to = n;
  if (batch > 1) {
    std::tie(first, last) = share(batch, thread);
    panels += thread * packedFloats;
  } else {
    std::tie(from, to) = share(llvm::divideCeil(n, blocking.columns), thread);
    from *= blocking.columns;
    to = std::min(to * blocking.columns, n);
  }

  // Tiny matrices would feel the block loops.
  if (batch > 1 && usesRhsInPlace && blocking.rows == m &&
      blocking.depth == k) {
    const float *lhs = problem.lhs.data<float>();
    auto *result = problem.result.data<float>();
    libxsmm_smmfunction kernel = kernels[0][0][0][0];
    int64_t rhsSize = k * n, lhsSize = m * k, resultSize = m * n;
    for (int64_t index = first; index < last; ++index)
      kernel(rhs + index * rhsSize, lhs + index * lhsSize,
             result + index * resultSize);
    return;
  }
  for (int64_t index = first; index < last; ++index) {
    const float *matrix = rhs + index * k * n;
    if (!isLayer && !usesRhsInPlace)
      pack(matrix, panels, from, to);
    multiply(index, usesRhsInPlace ? matrix : panels, from, to);
  }
}

/// The whole size if it is at most `largest`, and each block that divides it
/// into several.
static std::vector<int64_t> blockSizes(int64_t size, int64_t largest,
                                       llvm::ArrayRef<int64_t> blocks) {
  std::vector<int64_t> sizes;
  if (size <= largest)
    sizes.push_back(size);
  for (int64_t block : blocks)
    if (block < size)
      sizes.push_back(block);
  return sizes;
}

std::vector<Contender> bench::libxsmmVariants(Problem &problem, int threads) {
  if (problem.types != Types::F32)
    return {};
  std::vector<Contender> variants;
  for (int64_t rows : blockSizes(problem.m, 1024, {96}))
    for (int64_t columns : blockSizes(problem.n, 512, {16, 24, 32, 64}))
      for (int64_t depth : blockSizes(problem.k, 4096, {256})) {
        BlockedProduct product(problem, {rows, columns, depth}, threads);
        if (!product.hasKernels())
          continue;
        auto alone = [product] { product.run(0); };
        auto together = [product, threads] {
#pragma omp parallel num_threads(threads)
          product.run(omp_get_thread_num());
        };
        variants.push_back(
            {llvm::formatv("blocks of {0}x{1}x{2}", rows, columns, depth),
             threads == 1 ? std::function<void()>(alone) : together});
      }
  return variants;
}

#include "Reference/Adjugate.h"

#include <algorithm>
#include <cmath>

/// The cofactor (i, j) is the determinant with row i replaced by the j-th unit
/// vector. One elimination of the other rows, by column operations, gives it
/// for every j: each column carries the n unit vectors below its n - 1 entries.
static std::vector<double> cofactorsOfRow(const std::vector<double> &matrix,
                                          int64_t n, int64_t i) {
  std::vector<std::vector<double>> columns(n);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t row = 0; row < n; ++row)
      if (row != i)
        columns[j].push_back(matrix[row * n + j]);
    for (int64_t unit = 0; unit < n; ++unit)
      columns[j].push_back(unit == j ? 1 : 0);
  }

  // Moving row i to the bottom takes n - 1 - i swaps.
  double determinant = (n - 1 - i) % 2 ? -1 : 1;
  for (int64_t step = 0; step < n - 1; ++step) {
    auto pivot = columns.begin() + step;
    auto largest =
        std::max_element(pivot, columns.end(), [&](auto &a, auto &b) {
          return std::fabs(a[step]) < std::fabs(b[step]);
        });
    if (largest != pivot) {
      std::iter_swap(largest, pivot);
      determinant = -determinant;
    }
    if ((*pivot)[step] == 0)
      return std::vector<double>(n, 0);
    determinant *= (*pivot)[step];
    for (auto column = pivot + 1; column != columns.end(); ++column) {
      double factor = (*column)[step] / (*pivot)[step];
      for (int64_t row = step; row < 2 * n - 1; ++row)
        (*column)[row] -= factor * (*pivot)[row];
    }
  }

  std::vector<double> cofactors(n);
  for (int64_t j = 0; j < n; ++j)
    cofactors[j] = determinant * columns.back()[n - 1 + j];
  return cofactors;
}

std::vector<double>
refops::reference::adjugateOf(const std::vector<double> &matrix, int64_t n) {
  if (n == 1)
    return matrix;
  std::vector<double> adjugate(n * n);
  for (int64_t i = 0; i < n; ++i) {
    std::vector<double> cofactors = cofactorsOfRow(matrix, n, i);
    for (int64_t j = 0; j < n; ++j)
      adjugate[j * n + i] = cofactors[j];
  }
  return adjugate;
}

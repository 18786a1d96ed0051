// The transpose of a matrix's cofactors.

#ifndef REFOPS_LIB_REFERENCE_ADJUGATE_H
#define REFOPS_LIB_REFERENCE_ADJUGATE_H

#include <cstdint>
#include <vector>

namespace refops::reference {

/// Of a row-major n x n matrix, in O(n^4). A 1x1 matrix stays as it is.
std::vector<double> adjugateOf(const std::vector<double> &matrix, int64_t n);

} // namespace refops::reference

#endif // REFOPS_LIB_REFERENCE_ADJUGATE_H

// Operands of a sub-channel type.

#ifndef REFOPS_TEST_DIFFERENTIAL_INBLOCKS_H
#define REFOPS_TEST_DIFFERENTIAL_INBLOCKS_H

#include "Writer.h"

namespace refops::differential {

/// A divisor of `depth`, and most often one that the kernels read.
int64_t drawBlockSize(Writer &writer, int64_t depth);

/// A constant or an argument that is not empty, in blocks of `size` along
/// `axis`.
Value weightsInBlocks(Writer &writer, const Shape &shape, int64_t axis,
                      int64_t size, double magnitude);

/// The real values of `rows` rows in one of GGUF's formats, and how many of
/// them share a scale.
std::pair<Value, int64_t> storedWeights(Writer &writer, int64_t rows);

/// The real values of an argument that is in blocks along its last axis, as an
/// input is once it has been rounded.
Value inputInBlocks(Writer &writer, const Shape &shape, int64_t size,
                    double magnitude);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_INBLOCKS_H

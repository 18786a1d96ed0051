// One matrix product, in each of the ways that frontends spell it.

#ifndef REFOPS_TEST_DIFFERENTIAL_PRODUCTS_H
#define REFOPS_TEST_DIFFERENTIAL_PRODUCTS_H

#include "Writer.h"

namespace refops::differential {

enum class Spelling : uint8_t { Ref, Named, Contract, Generic };

Spelling drawSpelling(Choices &choices);

/// Of floats: `lhs` is [batch..., m, k]. `rhs` is [k, n], or has the batch axes
/// too, where a size of 1 broadcasts.
struct Product {
  Value lhs, rhs;
  /// Whether `rhs` ends in [n, k].
  bool isTransposed = false;
  /// [n].
  std::optional<Value> bias = std::nullopt;
};

Value multiply(Writer &writer, Spelling spelling, const Product &product);

} // namespace refops::differential

#endif // REFOPS_TEST_DIFFERENTIAL_PRODUCTS_H

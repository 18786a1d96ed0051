// Resampling along one axis, as a weighted sum of a few gathers. Each format
// computes the places in its own arithmetic, since the last bit of a place can
// decide which element is the nearest.

#ifndef REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H
#define REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Known.h"

namespace mlir::ref::importer {

/// Arithmetic on one float, or on a vector with one for each new element.
struct Reals {
  static Reals of(GraphBuilder &b, Size size, Type real) {
    return {&b, convert(b, scalarOfSize(b, size), real)};
  }
  /// 0, 1, 2 and so on.
  static Reals below(GraphBuilder &b, Size count, Type real);

  Reals as(Type real) const { return {b, convert(*b, values, real)}; }
  Reals like(double number) const {
    return {b, scalar(*b, elementOf(values), number)};
  }
  Reals like(const Reals &other) const { return other; }
  template <typename T>
  Reals with(Binary kind, const T &other) const {
    return {b, binary(*b, kind, values, like(other).values)};
  }
  Reals with(Unary kind) const { return {b, unary(*b, kind, values)}; }
  template <typename T>
  Reals operator+(const T &other) const {
    return with(Binary::Add, other);
  }
  template <typename T>
  Reals operator-(const T &other) const {
    return with(Binary::Sub, other);
  }
  template <typename T>
  Reals operator*(const T &other) const {
    return with(Binary::Mul, other);
  }
  template <typename T>
  Reals operator/(const T &other) const {
    return with(Binary::Div, other);
  }
  /// Of comparisons.
  Reals choose(const Reals &ifTrue, const Reals &ifFalse) const {
    return {b, select(*b, values, ifTrue.values, ifFalse.values)};
  }
  /// To the nearest whole number. Within `slack` of a half is a tie.
  Reals rounded(bool tiesUp = true, float slack = 0) const;

  GraphBuilder *b;
  Value values;
};

/// The elements at whole places. Those beyond the axis repeat its ends.
Value sample(Value x, int64_t axis, const Reals &places);

struct Interpolation {
  bool isCubic = false;
  /// Of the cubic kernel, at a distance of 1.
  double slope = 0;
  /// Whether elements beyond the axis get no weight.
  bool excludesOutside = false;
};

Value interpolate(Value x, int64_t axis, const Reals &places,
                  const Interpolation &how = {});

} // namespace mlir::ref::importer

#endif // REFOPS_LIB_IMPORT_BUILDERS_RESIZE_H

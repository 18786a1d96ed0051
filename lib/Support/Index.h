// Index arithmetic and loops that vanish where their sizes are static.

#ifndef REFOPS_LIB_SUPPORT_INDEX_H
#define REFOPS_LIB_SUPPORT_INDEX_H

#include "Support/Generic.h"

#include <optional>

namespace mlir::ref {

/// A run-time value plus a constant, either of which may be missing. Keeping
/// them apart lets neighbouring addresses share the value.
class Index {
public:
  Index(int64_t constant = 0) : constant(constant) {}
  Index(OpsBuilder &b, OpFoldResult value);

  std::optional<int64_t> known() const {
    return variable ? std::nullopt : std::optional(constant);
  }
  bool is(int64_t number) const { return known() == number; }
  int64_t constantPart() const { return constant; }
  Value build(OpsBuilder &b) const;
  /// An attribute, if it is known.
  OpFoldResult fold(OpsBuilder &b) const {
    return variable ? OpFoldResult(build(b)) : b.getIndexAttr(constant);
  }

  friend Index operator+(const Index &x, const Index &y);
  friend Index operator-(const Index &x, const Index &y);
  friend Index operator*(const Index &x, const Index &y);
  /// Of numbers that are not negative.
  friend Index operator/(const Index &x, const Index &y);
  friend Index operator%(const Index &x, const Index &y);
  friend Index min(const Index &x, const Index &y);
  friend Index max(const Index &x, const Index &y);

private:
  template <typename Op>
  static Index apply(const Index &x, const Index &y);

  OpsBuilder *builder = nullptr;
  Value variable;
  int64_t constant = 0;
};

Index min(const Index &x, const Index &y);
Index max(const Index &x, const Index &y);

inline Index ceilDiv(const Index &x, int64_t y) { return (x + (y - 1)) / y; }

/// The digits of `flat`, outermost first, where each counts up to its own
/// limit.
SmallVector<Index> delinearize(Index flat, ArrayRef<Index> counts);

struct Interval {
  Index begin, end;
};

/// One of `parts` nearly equal shares of some work.
struct Share {
  Index part = 0, parts = 1;

  Interval of(const Index &total) const {
    return {total * part / parts, total * (part + 1) / parts};
  }
  /// The same for items that each take some work, of 1 or more.
  Interval byWork(OpsBuilder &b, const Index &total,
                  function_ref<Index(const Index &)> workOf) const;
};

/// How many vector lanes there are, and how many of them are in use.
struct Extent {
  int64_t width = 1;
  /// At most `width`. Empty where all lanes are in use.
  std::optional<Index> count = std::nullopt;

  /// Up to `limit` of these lanes, from `first` on.
  Extent slice(int64_t first, int64_t limit) const;
};

using Values = SmallVector<Value>;

/// A loop that carries `state`. With no step or just one, there is no loop.
Values forEach(OpsBuilder &b, const Interval &range, int64_t step, Values state,
               function_ref<Values(const Index &, Values)> body);
void forEach(OpsBuilder &b, const Interval &range, int64_t step,
             function_ref<void(const Index &)> body);

/// One of two ways, picked at run time unless the sizes are static.
Values ifEqual(OpsBuilder &b, const Index &x, const Index &y,
               function_ref<Values()> then, function_ref<Values()> otherwise);

} // namespace mlir::ref

#endif // REFOPS_LIB_SUPPORT_INDEX_H

// Arithmetic on sizes that may be `?`, for the shape rules.

#ifndef REFOPS_LIB_DIALECT_SIZES_H
#define REFOPS_LIB_DIALECT_SIZES_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

#include <functional>
#include <string>

namespace mlir::ref {

/// A constant, an index value, or null for a `?` where no IR may be built.
using Size = OpFoldResult;
using Shape = SmallVector<Size>;

/// Lets one shape rule serve inference, verification, reification and run-time
/// checks. In each `complaint`, {0} and {1} stand for the two sizes.
class SizeAlgebra {
public:
  /// Receives two index values that must be equal at run time.
  using RunTimeCheck = std::function<void(Value, Value, const Twine &)>;

  /// Works on static sizes alone.
  explicit SizeAlgebra(MLIRContext *context) : constants(context) {}

  /// Builds IR for the dynamic sizes, and checks them if `check` is given.
  SizeAlgebra(OpBuilder &builder, Location loc, RunTimeCheck check = {})
      : constants(builder.getContext()), builder(&builder), loc(loc),
        check(std::move(check)) {}

  Size constant(int64_t value) { return constants.getIndexAttr(value); }
  Shape shapeOf(Value tensor);
  Size product(ArrayRef<Size> sizes);

  /// Requires equal sizes, and returns the more static one.
  Size same(Size a, Size b, const Twine &complaint);

  /// NumPy's rule, on shapes aligned at their last axes.
  Shape broadcast(ArrayRef<Size> a, ArrayRef<Size> b, const Twine &complaint);

  /// Requires that `divisor` divides `total`. Returns the quotient, or `ifZero`
  /// where the divisor is 0.
  Size divide(Size total, Size divisor, Size ifZero, const Twine &complaint);

  /// Records a violated rule. The first one is kept.
  void complain(const Twine &complaint);
  const std::string &violation() const { return firstViolation; }

  static SmallVector<int64_t> staticShape(ArrayRef<Size> shape);

private:
  Size broadcast(Size a, Size b, const Twine &complaint);
  void complain(const Twine &complaint, int64_t a, int64_t b);
  Value valueOf(Size size);
  Value equals(Size size, int64_t number);
  Value select(Value condition, Size ifTrue, Size ifFalse);

  Builder constants;
  OpBuilder *builder = nullptr;
  LocationAttr loc;
  RunTimeCheck check;
  std::string firstViolation;
};

} // namespace mlir::ref

#endif // REFOPS_LIB_DIALECT_SIZES_H

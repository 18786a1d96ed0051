#include "Dialect/Sizes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::ref;

/// Only sizes from types count as known. An index value that happens to be a
/// constant must not turn a verified op into a violation half-way down.
static std::optional<int64_t> known(Size size) {
  if (auto attribute = dyn_cast_if_present<Attribute>(size))
    return cast<IntegerAttr>(attribute).getInt();
  return std::nullopt;
}

SmallVector<int64_t> SizeAlgebra::staticShape(ArrayRef<Size> shape) {
  return llvm::map_to_vector(shape, [](Size size) {
    return known(size).value_or(ShapedType::kDynamic);
  });
}

Shape SizeAlgebra::shapeOf(Value tensor) {
  Shape shape;
  for (auto [axis, size] :
       llvm::enumerate(cast<RankedTensorType>(tensor.getType()).getShape())) {
    if (ShapedType::isStatic(size))
      shape.push_back(constant(size));
    else if (builder)
      shape.push_back(builder->createOrFold<tensor::DimOp>(loc, tensor, axis));
    else
      shape.emplace_back();
  }
  return shape;
}

Size SizeAlgebra::product(ArrayRef<Size> sizes) {
  if (llvm::any_of(sizes, [](Size size) { return known(size) == 0; }))
    return constant(0);
  Size total = constant(1);
  for (Size size : sizes) {
    std::optional<int64_t> a = known(total), b = known(size);
    if (a && b) {
      std::optional<int64_t> exact = llvm::checkedMul(*a, *b);
      if (!exact)
        complain("has more elements than fit in 63 bits");
      total = constant(exact.value_or(0));
    } else if (a == 1 || b == 1) {
      total = a == 1 ? size : total;
    } else if (builder) {
      total = builder->createOrFold<arith::MulIOp>(loc, valueOf(total),
                                                   valueOf(size));
    } else {
      return {};
    }
  }
  return total;
}

Size SizeAlgebra::same(Size a, Size b, const Twine &complaint) {
  std::optional<int64_t> knownA = known(a), knownB = known(b);
  if (knownA && knownB) {
    if (*knownA != *knownB)
      complain(complaint, *knownA, *knownB);
  } else if (check && a != b) {
    check(valueOf(a), valueOf(b), complaint);
  }
  return knownB ? b : a;
}

Size SizeAlgebra::broadcast(Size a, Size b, const Twine &complaint) {
  if (known(a) == 1 || a == b)
    return b;
  if (known(b) == 1)
    return a;
  // A `?` that turns out to be 1 takes the other operand's size.
  auto stretch = [&](Size size, Size other) -> Size {
    if (known(size) || !builder)
      return size;
    return select(equals(size, 1), other, size);
  };
  Size stretchedA = stretch(a, b);
  return same(stretchedA, stretch(b, a), complaint);
}

Shape SizeAlgebra::broadcast(ArrayRef<Size> a, ArrayRef<Size> b,
                             const Twine &complaint) {
  Shape result(a.size() > b.size() ? a : b);
  for (size_t back = std::min(a.size(), b.size()); back > 0; --back)
    result[result.size() - back] =
        broadcast(a[a.size() - back], b[b.size() - back], complaint);
  return result;
}

Size SizeAlgebra::divide(Size total, Size divisor, Size ifZero,
                         const Twine &complaint) {
  std::optional<int64_t> knownTotal = known(total);
  std::optional<int64_t> knownDivisor = known(divisor);
  if (knownDivisor == 0) {
    same(total, divisor, complaint);
    return ifZero;
  }
  if (knownTotal && knownDivisor) {
    if (*knownTotal % *knownDivisor != 0)
      complain(complaint, *knownTotal, *knownDivisor);
    return constant(*knownTotal / *knownDivisor);
  }
  if (!builder)
    return {};
  Value isZero = equals(divisor, 0);
  Value quotient = builder->createOrFold<arith::DivUIOp>(
      loc, valueOf(total), select(isZero, constant(1), divisor));
  if (check) {
    Value divides = builder->createOrFold<arith::CmpIOp>(
        loc, arith::CmpIPredicate::eq, valueOf(product({quotient, divisor})),
        valueOf(total));
    // Where it fails, the two compared values are the ones to report.
    check(select(divides, divisor, total), valueOf(divisor), complaint);
  }
  return select(isZero, ifZero, quotient);
}

void SizeAlgebra::complain(const Twine &complaint) {
  if (firstViolation.empty())
    firstViolation = complaint.str();
}

void SizeAlgebra::complain(const Twine &complaint, int64_t a, int64_t b) {
  complain(llvm::formatv(complaint.str().c_str(), a, b));
}

Value SizeAlgebra::valueOf(Size size) {
  return getValueOrCreateConstantIndexOp(*builder, loc, size);
}

Value SizeAlgebra::equals(Size size, int64_t number) {
  Value value = valueOf(size);
  return builder->createOrFold<arith::CmpIOp>(loc, arith::CmpIPredicate::eq,
                                              value, valueOf(constant(number)));
}

Value SizeAlgebra::select(Value condition, Size ifTrue, Size ifFalse) {
  Value first = valueOf(ifTrue);
  return builder->createOrFold<arith::SelectOp>(loc, condition, first,
                                                valueOf(ifFalse));
}

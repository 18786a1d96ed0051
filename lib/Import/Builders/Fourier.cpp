// A short transform is one product by a matrix of roots of unity. A long one is
// a product for each factor of its length, after Cooley and Tukey. A length
// with no such factors becomes a convolution, after Bluestein, which is done by
// transforms of a power of two.
//
// Signals here are [rows, parts, samples].

#include "Import/Builders/Fourier.h"

#include "Import/Builders/Branch.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Products.h"
#include "Import/Builders/Reals.h"
#include "Import/Builders/Slices.h"
#include "Tensor/Limits.h"

#include <cmath>

namespace mlir::ref::importer {

/// Up to this length, one product is faster than two and the work between.
constexpr int64_t kLongestDirect = 128;
/// Up to this one, it is faster than a convolution.
constexpr int64_t kLongestFactor = 512;
constexpr int64_t kLargestRadix = 32;

namespace {

/// Tables are [parts read, j, parts given, k]: what each part of a number adds
/// to each part of its product by exp(2 pi i turns[j, k]).
class Transformer {
public:
  Transformer(GraphBuilder &b, Type real, bool isInverse)
      : b(b), real(real), sign(isInverse ? 1 : -1) {}

  /// Gives the first `bins`, in so many `parts`.
  Value byFactors(Value x, ArrayRef<Size> factors, Size bins, int64_t parts) {
    Shape shape = b.shapeOf(x);
    Size rows = shape[0], length = b.product(factors), two = b.size(2);
    int64_t given = typeOf(x).getDimSize(1);
    if (factors.size() == 1) {
      Value table = roots(given, shape[2], parts, bins, length);
      return reshape(b, matmul(b, flatten(b, x, 1), flatten(b, table, 2)),
                     {rows, b.size(parts), bins});
    }
    // Sample n * rest + m goes to bin l * radix + k.
    Size radix = factors[0], rest = b.product(factors.drop_front());
    x = padAlong(b, x, 2, b.size(0), b.subtract(length, shape[2]));
    x = matmul(b,
               transpose(b, flatten(b, roots(given, radix, 2, radix, radix), 2),
                         {1, 0}),
               reshape(b, x, {rows, b.product({shape[1], radix}), rest}));
    x = times(moveAxis(b, reshape(b, x, {rows, two, radix, rest}), 1, 2),
              roots(2, radix, 2, rest, length));
    Size kept = b.compute<arith::CeilDivUIOp>(bins, radix);
    x = byFactors(reshape(b, x, {b.product({rows, radix}), two, rest}),
                  factors.drop_front(), kept, parts);
    x = moveAxis(b, reshape(b, x, {rows, radix, b.size(parts), kept}), 1, 3);
    x = reshape(b, x, {rows, b.size(parts), b.product({kept, radix})});
    return sliceAlong(b, x, 2, {b.size(0), bins});
  }

  /// Since 2 j k = j j + k k - (k - j) (k - j).
  Value byConvolution(Value x, Size length, Size bins, int64_t parts) {
    // The number of factors is fixed, though the length may not be.
    Size bits = b.ceilLog2(b.add(length, length));
    Shape factors;
    for (int64_t index : llvm::seq(3))
      factors.push_back(b.compute<arith::ShLIOp>(
          b.size(1),
          b.compute<arith::DivUIOp>(b.add(bits, b.size(index)), b.size(3))));
    Size padded = b.product(factors);
    auto chirp = [&](const Reals &at, double direction) {
      return phasors(2, 2, at * at / length * (direction / 2));
    };
    Reals distance = counts(padded);
    distance = distance.with(Binary::Min, distance.like(padded) - distance);
    // The spectra of the filter, and of i times it, are a table.
    Shape shape = b.shapeOf(x);
    x = times(x, chirp(counts(shape[2]), sign));
    x = padAlong(b, x, 2, b.size(0), b.subtract(padded, shape[2]));
    Value filter = (Reals{&b, chirp(distance, -sign)} / padded).values;
    Values spectra = split(
        b,
        byFactors(concat(b, {x, squeeze(b, filter, 1)}, 0), factors, padded, 2),
        0, {shape[0], b.size(2)});
    x = times(spectra[0], unsqueeze(b, spectra[1], 1));
    x = Transformer(b, real, sign < 0).byFactors(x, factors, bins, 2);
    return sliceAlong(b, times(x, chirp(counts(bins), sign)), 1,
                      {b.size(0), b.size(parts)});
  }

private:
  /// As a row, in f64, which holds their products exactly.
  Reals counts(Size count) {
    return {&b,
            unsqueeze(b, Reals::below(b, count, b.getF64Type()).values, {0})};
  }

  /// A cosine is taken as the sine of an angle near 0, so that it is exactly 0
  /// at each odd quarter of a turn.
  Value phasors(int64_t read, int64_t given, const Reals &turns) {
    Type f64 = b.getF64Type();
    Reals quarters = Reals::below(b, b.size(read), f64, 4) -
                     Reals::below(b, b.size(given), f64, 2);
    Reals all = Reals{&b, unsqueeze(b, turns.values, 1)} + quarters * 0.25;
    Reals away = (all - all.with(Unary::Round)).with(Unary::Abs);
    return ((away - 0.25) * (-2 * M_PI)).as(real).with(Unary::Sin).values;
  }

  /// For turns of j k / period. Fixed sizes give a constant, for packing.
  Value roots(int64_t read, Size rows, int64_t given, Size columns,
              Size period) {
    std::optional<Integers> sizes =
        getConstantIntValues({rows, columns, period});
    if (!sizes)
      return phasors(read, given,
                     Reals::below(b, rows, b.getF64Type(), 2) *
                         counts(columns) / period * sign);
    Shape shape{b.size(read), rows, b.size(given), columns};
    require(refops::checkMemory(2 * sizeof(double) *
                                tensorType(shape, real).getNumElements()));
    SmallVector<double> table;
    for (int64_t from : llvm::seq(read))
      for (int64_t j : llvm::seq((*sizes)[0]))
        for (int64_t to : llvm::seq(given))
          for (int64_t k : llvm::seq((*sizes)[1])) {
            double turns = sign * static_cast<double>(j * k) /
                               static_cast<double>((*sizes)[2]) +
                           0.25 * static_cast<double>(from - to);
            table.push_back(std::sin(
                (0.25 - std::abs(turns - std::round(turns))) * 2 * M_PI));
          }
    return reshape(
        b,
        real.isF64() ? vectorOf<double>(b, table)
                     : vectorOf<float>(b, SmallVector<float>(ArrayRef(table))),
        shape);
  }

  /// Multiplies complex numbers, whose parts are on the last axis but one.
  Value times(Value x, Value table) {
    Value sum;
    int64_t axis = rankOf(x) - 2;
    for (int64_t part : llvm::seq(typeOf(x).getDimSize(axis))) {
      Span span{b.size(part), b.size(1)};
      Value factors = squeeze(b, sliceAlong(b, table, 0, span), {0});
      sum =
          plus(b, binary(b, Binary::Mul, sliceAlong(b, x, axis, span), factors),
               sum);
    }
    return sum;
  }

  GraphBuilder &b;
  Type real;
  double sign;
};

} // namespace

/// None if one would be too large.
static Shape factorsOf(GraphBuilder &b, int64_t length) {
  Shape factors;
  for (int64_t radix = kLargestRadix;
       radix > 1 &&
       length > (factors.empty() ? kLongestDirect : 2 * kLargestRadix);) {
    if (length % radix != 0 || radix * radix > length) {
      --radix;
      continue;
    }
    factors.push_back(b.size(radix));
    length /= radix;
  }
  factors.push_back(b.size(length));
  return length <= kLongestFactor ? factors : Shape();
}

/// `x` has no more samples than `length`.
static Value transform(GraphBuilder &b, Value x, const Fourier &how, Size bins,
                       int64_t parts) {
  Transformer transformer(b, elementOf(x), how.isInverse);
  auto by = [&](ArrayRef<Size> factors) {
    return factors.empty()
               ? transformer.byConvolution(x, how.length, bins, parts)
               : transformer.byFactors(x, factors, bins, parts);
  };
  if (std::optional<int64_t> length = getConstantIntValue(how.length))
    return by(factorsOf(b, *length));

  // A `?` is split by a power of two, if that leaves a short rest. The rest is
  // held to that in any case, as the workspace must serve both branches.
  Size bits = b.compute<arith::DivUIOp>(b.ceilLog2(how.length), b.size(2));
  Size radix = b.compute<arith::MinSIOp>(
      b.compute<arith::AndIOp>(how.length, b.subtract(b.size(0), how.length)),
      b.compute<arith::ShLIOp>(b.size(1), bits));
  radix = b.choose(Predicate::sle, how.length, b.size(kLongestDirect),
                   b.size(1), radix);
  Size rest = b.compute<arith::DivUIOp>(how.length, radix),
       longest = b.size(kLongestFactor / 2);
  Shape factors{b.compute<arith::MinSIOp>(radix, longest),
                b.compute<arith::MinSIOp>(rest, longest)};
  Value splits = binary(b, Binary::LessEqual, scalarOfSize(b, rest),
                        scalarOfSize(b, longest));
  LayerLog log;
  return branch(b, log, splits, [&](bool holds) -> Values {
    return {by(holds ? factors : Shape())};
  })[0];
}

Value fourier(GraphBuilder &b, Value x, const Fourier &how) {
  require(elementOf(x).isFloat(), "the op does not take {0}",
          describe(elementOf(x)));
  Shape shape = b.shapeOf(x);
  Size samples = shape.pop_back_val(), length = how.length;
  int64_t given = b.fixed(shape.pop_back_val(), "number of parts");
  require(given == 1 || given == 2, "a number has 1 part or 2, not {0}", given);
  require(given == 1 || how.isInverse || !how.isOneSided,
          "only a real signal has a one-sided spectrum");
  b.check(Predicate::sgt, length, b.size(0), "it cannot have a length of {0}");
  b.check(Predicate::sle, length, b.size(INT32_MAX),
          "its length of {0} is above the limit of {1}");
  Size half = b.add(b.compute<arith::DivUIOp>(length, b.size(2)), b.size(1));
  bool givesReals = how.isOneSided && how.isInverse;
  Size bins = how.isOneSided && !how.isInverse ? half : length;
  Size read = b.compute<arith::MinSIOp>(samples, givesReals ? half : length);

  Reals signal{&b, reshape(b, x, {b.product(shape), b.size(given), samples})};
  signal.values = sliceAlong(b, signal.values, 2, {b.size(0), read});
  if (givesReals) {
    // All but the first bin, and the middle one, stand for their mirrors too.
    Reals twice = Reals::below(b, read, b.getF64Type()) * 2.0;
    Reals apart = twice.with(Binary::Min, twice.like(length) - twice);
    signal = signal * (apart.with(Binary::Min, 1.0) + 1.0).as(elementOf(x));
  }
  int64_t parts = givesReals ? 1 : 2;
  signal.values = transform(b, signal.values, how, bins, parts);
  shape.append({b.size(parts), bins});
  return reshape(b, (how.isInverse ? signal / length : signal).values, shape);
}

} // namespace mlir::ref::importer

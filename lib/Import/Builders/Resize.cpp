#include "Import/Builders/Resize.h"

#include "Import/Builders/Elementwise.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Shapes.h"

namespace mlir::ref::importer {

static double weightAt(double distance, const Sampling &how) {
  double d = std::abs(distance), a = how.slope;
  if (how.kind != Sampling::Kind::Cubic)
    return 1 - d;
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1
                : a * (((d - 5) * d + 8) * d - 4);
}

Value resample(GraphBuilder &b, Value x, int64_t axis, ArrayRef<double> places,
               const Sampling &how) {
  auto last = static_cast<double>(b.fixed(b.shapeOf(x)[axis], "image") - 1);
  require(last >= 0, "it cannot resize an empty axis");
  auto indicesAt = [&](int tap) {
    return vectorOf<int64_t>(b, llvm::map_to_vector(places, [&](double place) {
                               return static_cast<int64_t>(std::clamp(
                                   std::floor(place) + tap, 0.0, last));
                             }));
  };
  if (how.kind == Sampling::Kind::Nearest)
    return gather(b, x, indicesAt(0), {axis});

  Type element = elementOf(x);
  require(element.isFloat(), "it cannot interpolate {0}", describe(element));
  auto taps = how.kind == Sampling::Kind::Linear ? llvm::seq_inclusive(0, 1)
                                                 : llvm::seq_inclusive(-1, 2);
  auto weightOf = [&](double place, int tap) {
    double source = std::floor(place) + tap;
    return how.excludesOutside && (source < 0 || source > last)
               ? 0
               : weightAt(source - place, how);
  };
  Value sum;
  for (int tap : taps) {
    Value weights =
        vectorOf<double>(b, llvm::map_to_vector(places, [&](double place) {
                           double total = 0;
                           for (int other : taps)
                             total += weightOf(place, other);
                           return weightOf(place, tap) / total;
                         }));
    weights = padRank(b, convert(b, weights, element), rankOf(x) - axis);
    Value part = gather(b, x, indicesAt(tap), {axis});
    sum = plus(b, binary(b, Binary::Mul, part, weights), sum);
  }
  return sum;
}

} // namespace mlir::ref::importer

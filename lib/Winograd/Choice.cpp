// Whether a form pays: it multiplies less, but transforms each patch, wastes
// part of those at an edge, and has more weights to fetch.

#include "Strategy/Strategy.h"
#include "Winograd/Layer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::ref;
using namespace mlir::ref::winograd;

/// The transforms are straight code, with a store or a load for each product.
constexpr int64_t kMostProducts = 64;
/// The model is not to be trusted with a smaller lead.
constexpr double kClearLead = 1.1;
/// Weights come from beyond the caches, since the other layers have theirs.
constexpr double kWeightBytesInCycle = 7;
/// To take one vector through a transform, and to or from its product.
constexpr double kCyclesToTransform = 4;
/// To start on the matrix of one product.
constexpr double kCyclesForProduct = 100;

Forms winograd::formsOf(const Layer &layer, int64_t patch) {
  if (patch < 2 || patch > (layer.isInteger ? 2 : kLargestPatch))
    return {};
  Forms forms;
  int64_t pixels = 1;
  for (const Layer::Axis &axis : layer.axes) {
    if (std::max(axis.taps, axis.stride) > kMostProducts)
      return {};
    pixels *= forms.emplace_back(patch, axis.taps, axis.stride).pixels();
    if (std::max(pixels, productsOf(forms)) > kMostProducts)
      return {};
  }
  return productsOf(forms) > 1 ? forms : Forms();
}

/// With no forms, of the plain sums.
static double cyclesOf(const Layer &layer, const Forms &forms,
                       const Target &target) {
  double patches = 1, products = 1;
  for (auto [index, axis] : llvm::enumerate(layer.axes)) {
    // A `?` batch is often 1.
    int64_t size = ShapedType::isStatic(axis.size) ? axis.size
                   : index > 0                     ? kAssumedSize
                                                   : 1;
    int64_t patch = forms.empty() ? 1 : forms[index].patch();
    patches *= static_cast<double>(
        llvm::divideCeilSigned(size, patch * axis.dilation) * axis.dilation);
    products *= static_cast<double>(forms.empty() ? axis.taps
                                                  : forms[index].products());
  }
  int64_t lanes = target.vectorBytes / 4;
  auto vectorsOf = [&](int64_t count) {
    return static_cast<double>(llvm::divideCeilSigned(count, lanes));
  };
  double weights =
      products * static_cast<double>(layer.channels) * vectorsOf(layer.filters);
  double bytes = !layer.isInteger ? 4 : forms.empty() ? 1 : 2;
  double sums = std::hypot(
      patches * weights / target.rates.multiplies / (layer.isInteger ? 2 : 1),
      weights * static_cast<double>(lanes) * bytes / kWeightBytesInCycle);
  if (forms.empty())
    return sums;
  return sums + products * (kCyclesForProduct +
                            patches * kCyclesToTransform *
                                (vectorsOf(layer.channels) * bytes / 4 +
                                 vectorsOf(layer.filters)));
}

Forms winograd::chooseForms(const Layer &layer, const Target &target,
                            int64_t largestPatch) {
  // A core without vectors has little memory for larger weights and images.
  if (target.isScalar())
    return {};
  // A dot of bytes takes twice the steps of one on the form's 16 bits.
  if (layer.isInteger && llvm::any_of(target.dots, [](Dot dot) {
        return infoOf(dot).steps == 4 && !infoOf(dot).saturates;
      }))
    return {};
  Forms best;
  double least = cyclesOf(layer, best, target) / kClearLead;
  for (int64_t patch = 2; patch <= largestPatch; patch += 2) {
    Forms forms = formsOf(layer, patch);
    if (double cycles = cyclesOf(layer, forms, target); cycles < least)
      std::tie(best, least) = std::pair(forms, cycles);
  }
  return best;
}

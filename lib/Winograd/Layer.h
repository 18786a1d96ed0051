// A convolution by constant weights, with its channels last.

#ifndef REFOPS_LIB_WINOGRAD_LAYER_H
#define REFOPS_LIB_WINOGRAD_LAYER_H

#include "IR/MixedWeights.h"
#include "IR/Product.h"
#include "Target/Target.h"
#include "Winograd/Form.h"

namespace mlir::ref::winograd {

struct Layer {
  /// Empty for any other op, and for integers that the form could overflow.
  static std::optional<Layer> of(linalg::GenericOp op);

  /// Each but the channels'. A batch has one tap.
  struct Axis {
    /// Of the result.
    int64_t size = 0;
    int64_t taps = 1, stride = 1, dilation = 1;
  };

  NewFactor image;
  SmallVector<Axis> axes;
  int64_t channels = 0, filters = 0;
  bool isInteger = false;

  /// Without their shares.
  MixedWeights weights;

  /// Integer weights are doubled for each axis with a window, so that the
  /// form's halves are whole.
  int64_t doublings() const {
    return llvm::count_if(
        axes, [&](const Axis &axis) { return isInteger && axis.taps > 1; });
  }
};

/// One for each axis.
using Forms = SmallVector<Form, 0>;

/// The forms of the patch that is quickest, or none if the plain sums are.
Forms chooseForms(const Layer &layer, const Target &target,
                  int64_t largestPatch);

/// Those of that patch. None if integers would not be exact in them, or their
/// code too long.
Forms formsOf(const Layer &layer, int64_t patch);

inline int64_t productsOf(const Forms &forms) {
  return llvm::product_of(llvm::map_range(forms, std::mem_fn(&Form::products)));
}

} // namespace mlir::ref::winograd

#endif // REFOPS_LIB_WINOGRAD_LAYER_H

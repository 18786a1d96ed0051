// Convolutions and poolings over padded images, as linalg's named ops.

#include "Ops.h"
#include "Steps.h"

#include <cmath>
#include <map>

using namespace refops;
using namespace refops::differential;
using llvm::formatv;
using llvm::StringRef;

namespace {

/// A letter for each axis. A capital slides: the weights have its window, under
/// the small letter, and the result has its positions.
struct Form {
  StringRef name, image, weights, result;
};

} // namespace

constexpr Form kForms[] = {
    {"conv_2d_nhwc_hwcf", "nHWc", "hwcf", "nHWf"},
    {"conv_2d_nhwc_fhwc", "nHWc", "fhwc", "nHWf"},
    {"conv_2d_nchw_fchw", "ncHW", "fchw", "nfHW"},
    {"conv_2d_nhwc_hwcf_q", "nHWc", "hwcf", "nHWf"},
    {"conv_2d_nchw_fchw_q", "ncHW", "fchw", "nfHW"},
    {"conv_2d_ngchw_gfchw", "ngcHW", "gfchw", "ngfHW"},
    {"conv_2d_nhwgc_gfhwc", "nHWgc", "gfhwc", "nHWgf"},
    {"conv_1d_nwc_wcf", "nWc", "wcf", "nWf"},
    {"conv_1d_ncw_fcw", "ncW", "fcw", "nfW"},
    {"conv_3d_ndhwc_dhwcf", "nDHWc", "dhwcf", "nDHWf"},
    {"depthwise_conv_1d_nwc_wc", "nWc", "wc", "nWc"},
    {"depthwise_conv_2d_nhwc_hwc", "nHWc", "hwc", "nHWc"},
    {"depthwise_conv_2d_nhwc_hwc_q", "nHWc", "hwc", "nHWc"},
    {"depthwise_conv_2d_nchw_chw", "ncHW", "chw", "ncHW"},
    {"depthwise_conv_2d_nhwc_hwcm", "nHWc", "hwcm", "nHWcm"},
    {"pooling_nwc_sum", "nWc", "w", "nWc"},
    {"pooling_ncw_max", "ncW", "w", "ncW"},
    {"pooling_nhwc_max", "nHWc", "hw", "nHWc"},
    {"pooling_nchw_sum", "ncHW", "hw", "ncHW"}};

/// Makes an image of any tensor, with new axes that are mostly of size 1.
static Value withRank(Writer &writer, Value x, size_t rank) {
  while (x.shape.size() < rank)
    x = repeat(writer, x, writer.choices.below(x.rank() + 1),
               std::min(writer.choices.pick<int64_t>({1, 1, 3, 9}),
                        writer.roomFor(x.shape)));
  return x;
}

Value differential::window(Writer &writer, const Value &x) {
  Choices &choices = writer.choices;
  bool suitsPatches = writer.generated.patch != 0 && !choices.oneIn(4);
  auto forms = llvm::filter_to_vector(kForms, [&](const Form &form) {
    return form.image.size() >= x.shape.size() &&
           (!suitsPatches ||
            (form.weights.contains('f') && !form.weights.contains('g'))) &&
           (!form.name.ends_with("_q") || x.element.storage == ElementType::I8);
  });
  if (!isNumber(x) || forms.empty() || countOf(x.shape) == 0 ||
      writer.roomFor(x.shape) < 4)
    return x;
  const Form &form = forms[choices.below(static_cast<int64_t>(forms.size()))];
  Value image = withRank(writer, x, form.image.size());

  std::map<char, int64_t> sizes;
  Shape before, after, strides, dilations, work;
  for (auto [axis, size] : llvm::zip(form.image, image.shape)) {
    before.push_back(0);
    after.push_back(0);
    sizes[axis] = size;
    if (llvm::isUpper(axis)) {
      int64_t taps = suitsPatches ? choices.pick({3, 3, 3, 3, 1, 2, 4, 5, 7})
                                  : choices.between(1, 4),
              stride = strides.emplace_back(suitsPatches && !choices.oneIn(3)
                                                ? 1
                                                : choices.pick({1, 1, 2, 3})),
              reach =
                  (taps - 1) * dilations.emplace_back(choices.pick({1, 1, 2}));
      before.back() = choices.between(0, reach);
      after.back() =
          std::max(choices.between(0, reach), reach + 1 - size - before.back());
      sizes[axis] =
          (size + before.back() + after.back() - reach - 1) / stride + 1;
      work.push_back(sizes[llvm::toLower(axis)] = taps);
    }
    work.push_back(sizes[axis]);
  }
  auto shapeOf = [&](StringRef axes) {
    Shape shape;
    for (char axis : axes) {
      if (sizes.count(axis) == 0)
        work.push_back(sizes[axis] = writer.drawSize(8 * writer.roomFor(work)));
      shape.push_back(sizes[axis]);
    }
    return shape;
  };
  Shape weightsShape = shapeOf(form.weights),
        resultShape = shapeOf(form.result);

  bool hasZeroPoints = form.name.ends_with("_q"),
       pools = form.name.starts_with("pooling");
  int zero = hasZeroPoints ? choices.pick({0, 3, -128}) : 0;
  image = padBy(writer, image, before, after, choices.oneIn(8) ? 3 : zero);
  int64_t depth = countOf(work) / std::max<int64_t>(countOf(resultShape), 1);
  double magnitude = isReal(x) ? 1.5 / std::sqrt(depth + 1) : 100;
  Value weights = suitsPatches
                      ? writer.constant(x.element, weightsShape, magnitude)
                      : writer.operand(x.element, weightsShape, magnitude);
  std::string inputs = namesAndTypes({image, weights});
  if (hasZeroPoints) {
    std::string imageZero = number(writer, {ElementType::I32}, zero);
    std::string weightsZero =
        number(writer, {ElementType::I32}, choices.pick({0, 0, -5}));
    inputs = formatv("{0}, {1}, {2} : {3}, i32, i32", namesOf({image, weights}),
                     imageZero, weightsZero, typesOf({image, weights}));
  }
  Element element = x.element;
  if (hasZeroPoints || (!pools && !choices.oneIn(6)))
    element = {isReal(x) ? ElementType::F32 : ElementType::I32};
  Value start = drawStart(writer, element, resultShape);
  return writer.define(
      writer.like(start, element),
      "linalg.{0} {{strides = dense<[{1}]> : tensor<{3}xi64>, dilations = "
      "dense<[{2}]> : tensor<{3}xi64>} ins({4}) outs({5}) -> {6}",
      form.name, listOf(strides), listOf(dilations), strides.size(), inputs,
      namesAndTypes(start), start.type());
}

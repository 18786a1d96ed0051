// ONNX's constants, and its ops that move elements or tell shapes.

#include "Import/Builders/Broadcast.h"
#include "Import/Builders/Known.h"
#include "Import/Builders/Padding.h"
#include "Import/Builders/Range.h"
#include "Import/Builders/Reductions.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"
#include "Target/Assumptions.h"
#include "Tensor/Limits.h"

namespace mlir::ref::importer {

static Values importConstant(const Node &n) {
  for (StringRef name :
       {"value", "value_float", "value_floats", "value_int", "value_ints"})
    if (n.has(name))
      return {n.tensor(name)};
  refuse("sparse and string constants are not supported");
}

static Values importConstantOfShape(const Node &n) {
  Value value = n.has("value") ? reshape(n.b, n.tensor("value"), {})
                               : scalar(n.b, n.b.getF32Type(), 0);
  return {expand(n.b, value, sizesOf(n.b, n.input(0), "shape"))};
}

static Values importShape(const Node &n) {
  GraphBuilder &b = n.b;
  Value sizes = vectorOfSizes(b, b.shapeOf(n.input(0)), b.getI64Type());
  return {slice(b, sizes,
                spanBetween(b, b.size(rankOf(n.input(0))),
                            b.size(n.integer("start", 0)),
                            b.size(n.integer("end", INT64_MAX)), 1))};
}

static Values importSize(const Node &n) {
  Size count = n.b.product(n.b.shapeOf(n.input(0)));
  return {scalarOfSize(n.b, count)};
}

/// Whether `size` can be 0 only where `other` is too.
static bool isZeroOnlyWith(Size size, Size other) {
  Shape others = factorsOf(other);
  return llvm::all_of(factorsOf(size), [&](Size factor) {
    return isa<Value>(factor) ? llvm::is_contained(others, factor)
                              : !isZeroInteger(factor);
  });
}

/// A 0 in a reshape stands for `old`, the input's size there. Where a `?` only
/// moves to another axis, allowing for that would hide that it is the same.
static Size withZeroCopied(GraphBuilder &b, Size size, Size old,
                           ArrayRef<Size> from) {
  if (isZeroOnlyWith(size, old))
    return size;
  Size copied = b.choose(Predicate::eq, size, b.size(0), old, size);
  if (isa<Attribute>(size) || !llvm::is_contained(from, size))
    return copied;
  b.check(Predicate::eq, copied, size,
          "an empty axis would take the size {0} of another" +
              kAssumptionAdvice);
  return size;
}

static Values importReshape(const Node &n) {
  GraphBuilder &b = n.b;
  Shape shape = sizesOf(b, n.input(1), "shape");
  b.equateAlike(b.shapeOf(n.input(0)), shape);
  Shape from = b.shapeOf(n.input(0));
  if (!n.flag("allowzero"))
    for (auto [size, old] : llvm::zip(shape, from))
      size = withZeroCopied(b, size, old, from);
  return {reshapeInferring(b, n.input(0), shape)};
}

static Values importTranspose(const Node &n) {
  Integers order = n.has("perm")
                       ? n.integers("perm")
                       : llvm::to_vector(llvm::reverse(allAxes(n.input(0))));
  return {transpose(n.b, n.input(0), order)};
}

/// No tensor of this type is longer along any of its `?` axes.
static int64_t mostSizeOf(RankedTensorType type) {
  int64_t most = refops::kMaxTensorBytes;
  for (int64_t size : type.getShape())
    most /= std::max<int64_t>(size, 1);
  return most;
}

static Values importSlice(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  auto bounds = [&](StringRef name, size_t index) {
    return sizesOf(b, n.has(name) ? n.tensor(name) : n.input(index), name);
  };
  Shape starts = bounds("starts", 1), ends = bounds("ends", 2);
  Integers axes = n.integers("axes", 3), steps = n.integers("steps", 4);
  if (axes.empty())
    axes = llvm::to_vector(llvm::seq<int64_t>(starts.size()));
  if (steps.empty())
    steps.resize(starts.size(), 1);
  require(
      llvm::all_equal({starts.size(), ends.size(), axes.size(), steps.size(),
                       size_t(axesOf(axes, rankOf(x)).count())}),
      "it needs one start, end and step for each of its distinct axes");

  SmallVector<Span> spans = wholeSpans(b, x);
  for (auto [start, end, axis, step] : llvm::zip(starts, ends, axes, steps)) {
    Span &span = spans[axisOf(axis, rankOf(x))];
    // TensorFlow's exports write "to the end" as a billion or two.
    if (!getConstantIntValue(span.count) &&
        getConstantIntValue(end) > mostSizeOf(typeOf(x)))
      end = b.size(INT64_MAX);
    // Unlike Python's, a backward slice from before the axis starts at 0.
    if (step < 0)
      start = b.compute<arith::MaxSIOp>(
          start, b.compute<arith::SubIOp>(b.size(0), span.count));
    span = spanBetween(b, span.count, start, end, step);
  }
  return {slice(b, x, spans)};
}

static Values importSplit(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  int64_t axis = axisOf(n.integer("axis", 0), rankOf(x));
  int64_t count = n.outputCount();
  require(count > 0 && count == n.integer("num_outputs", count),
          "num_outputs must be the number of its outputs, {0}", count);
  Shape sizes;
  if (Value given = n.attributeOrInput("split", 1))
    sizes = sizesOf(b, given, "split");
  if (sizes.empty() && !n.has("num_outputs"))
    return splitEvenly(b, x, axis, count);
  if (sizes.empty()) {
    // The last part is the smaller one.
    Size total = b.shapeOf(x)[axis];
    Size each = b.compute<arith::CeilDivUIOp>(total, b.size(count));
    sizes.assign(count - 1, each);
    sizes.push_back(
        b.compute<arith::SubIOp>(total, b.product({each, b.size(count - 1)})));
  }
  require(static_cast<int64_t>(sizes.size()) == count,
          "it has {0} sizes for {1} outputs", sizes.size(), count);
  return split(b, x, axis, sizes);
}

static Values importPad(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0), fill = n.optionalInput(2);
  Value given =
      n.has("paddings") ? n.tensor("paddings") : n.attributeOrInput("pads", 1);
  Shape amounts = sizesOf(b, given ? given : n.input(1), "pads");
  Integers axes = n.optionalInput(3) ? n.integers("axes", 3) : allAxes(x);
  require(amounts.size() == 2 * axes.size(),
          "it needs two pads for each of {0} axes", axes.size());
  Shape before(rankOf(x), b.size(0)), after(before);
  for (auto [index, axis] : llvm::enumerate(axes)) {
    before[axisOf(axis, rankOf(x))] = amounts[index];
    after[axisOf(axis, rankOf(x))] = amounts[index + axes.size()];
  }
  if (n.has("value"))
    fill = scalar(b, elementOf(x), n.real("value", 0));
  if (fill && llvm::is_contained(typeOf(fill).getShape(), 0))
    fill = nullptr;
  constexpr Padding kModes[] = {Padding::Constant, Padding::Edge,
                                Padding::Reflect, Padding::Wrap};
  return {pad(b, x, before, after,
              kModes[n.choice("mode", {"constant", "edge", "reflect", "wrap"})],
              fill)};
}

static Values importCenterCropPad(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  Integers axes = n.has("axes") ? n.integers("axes") : allAxes(x);
  Shape sizes = sizesOf(b, n.input(1), "shape"), before(rankOf(x), b.size(0)),
        after(before);
  require(sizes.size() == axes.size(), "it needs {0} sizes, not {1}",
          axes.size(), sizes.size());
  for (auto [axis, size] : llvm::zip_equal(axes, sizes)) {
    axis = axisOf(axis, rankOf(x));
    Size added = b.subtract(size, b.shapeOf(x)[axis]);
    before[axis] = b.compute<arith::DivSIOp>(added, b.size(2));
    after[axis] = b.subtract(added, before[axis]);
  }
  return {pad(b, x, before, after)};
}

constexpr OnnxOp kOps[] = {
    {"CenterCropPad", importCenterCropPad},
    {"Concat",
     [](const Node &n) -> Values {
       return {concat(n.b, n.inputs(), n.integer("axis"))};
     }},
    {"Constant", importConstant},
    {"ConstantOfShape", importConstantOfShape},
    {"Expand",
     [](const Node &n) -> Values {
       return {expand(n.b, n.input(0), sizesOf(n.b, n.input(1), "shape"))};
     }},
    {"Flatten",
     [](const Node &n) -> Values {
       return {flatten(n.b, n.input(0), n.integer("axis", 1))};
     }},
    {"Identity", [](const Node &n) -> Values { return {n.input(0)}; }},
    {"Pad", importPad},
    {"Range",
     [](const Node &n) -> Values {
       return {range(n.b, n.input(0), n.input(1), n.input(2))};
     },
     "stash_type"},
    {"Reshape", importReshape},
    {"Shape", importShape},
    {"Size", importSize},
    {"Slice", importSlice},
    {"Split", importSplit},
    {"Squeeze",
     [](const Node &n) -> Values {
       return {squeeze(n.b, n.input(0), n.integers("axes", 1))};
     }},
    {"Tile",
     [](const Node &n) -> Values {
       return {tile(n.b, n.input(0), sizesOf(n.b, n.input(1), "repeats"))};
     }},
    {"Transpose", importTranspose},
    {"Unsqueeze",
     [](const Node &n) -> Values {
       return {unsqueeze(n.b, n.input(0), n.integers("axes", 1))};
     }},
};

ArrayRef<OnnxOp> onnxShapeOps() { return kOps; }

} // namespace mlir::ref::importer

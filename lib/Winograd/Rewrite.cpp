// A convolution becomes three ops: a transform of each patch of the image, a
// batch of products over the channels, and a transform of their sums.
//
// Each transform computes all the values of a patch, and picks one by the index
// of a loop. The kernels spell such a loop out, so that nothing is done twice.

#include "Graph/Factors.h"
#include "Support/Constants.h"
#include "Support/Index.h"
#include "Winograd/Layer.h"
#include "Winograd/Passes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::ref {
#define GEN_PASS_DEF_WINOGRADPASS
#include "Winograd/Passes.h.inc"
} // namespace mlir::ref

using namespace mlir;
using namespace mlir::ref;
using namespace mlir::ref::winograd;

/// On a module, for tests: each layer that can have this patch does, and no
/// other has any.
constexpr llvm::StringLiteral kPatchAttr = "ref.winograd";

using Sizes = SmallVector<OpFoldResult>;

namespace {

class Rewriter {
public:
  Rewriter(linalg::GenericOp op, const Layer &layer, Forms chosen)
      : op(op), layer(layer), forms(std::move(chosen)), b(op.getLoc(), op),
        sumType(getElementTypeOrSelf(op.getResult(0))),
        factorType(layer.isInteger ? b.getI16Type() : sumType) {}

  void run() {
    Value start = op.getOutputs()[0];
    shape = tensor::getMixedSizes(b, b.getLoc(), start);
    for (auto [axis, form, size] : llvm::zip(layer.axes, forms, shape)) {
      Index count = ceilDiv(Index(b, size), form.patch() * axis.dilation);
      surplus.push_back(count * form.patch() * axis.dilation - Index(b, size));
      patches.push_back(form.patch() == 1 ? size : count.fold(b));
      if (axis.dilation > 1)
        patches.push_back(b.getIndexAttr(axis.dilation));
    }
    Value sums = transformSums(multiply(transformImage()));
    if (hasSurplus())
      sums = sliceFromStart(b, sums, shape,
                            Sizes(shape.size(), b.getIndexAttr(1)));
    op.getResult(0).replaceAllUsesWith(addStart(b, sums, start));
    op.erase();
  }

private:
  bool hasSurplus() const {
    return llvm::any_of(surplus, [](const Index &more) { return !more.is(0); });
  }

  AffineMap mapOf(size_t loops, ArrayRef<AffineExpr> indices) {
    return AffineMap::get(loops, 0, indices, b.getContext());
  }

  /// Products by patches by `last`.
  Sizes stackOf(int64_t last) {
    Sizes sizes{b.getIndexAttr(productsOf(forms))};
    sizes.append(patches);
    sizes.push_back(b.getIndexAttr(last));
    return sizes;
  }

  Value combine(const Row &shares, function_ref<Value(size_t)> termAt) {
    ArithBuilder arith(b, b.getLoc());
    Value total;
    // With the positive shares first, none is multiplied for its sign alone.
    for (double sign : {1, -1}) {
      for (auto [index, share] : llvm::enumerate(shares)) {
        if (share * sign <= 0)
          continue;
        Value term = termAt(index);
        if (std::abs(share) != 1)
          term = arith.mul(term, floatConstant(b, sumType, std::abs(share)));
        total = !total     ? term
                : sign > 0 ? arith.add(total, term)
                           : arith.sub(total, term);
      }
    }
    return total;
  }

  /// Takes each axis of a row-major grid through that matrix of its form.
  Values transform(Values grid, SmallVector<Row, 0> Form::*matrix) {
    size_t outer = 1;
    for (const Form &form : forms) {
      size_t width = (form.*matrix)[0].size(),
             inner = grid.size() / outer / width;
      Values next;
      for (size_t line : llvm::seq(outer))
        for (const Row &row : form.*matrix)
          for (size_t place : llvm::seq(inner))
            next.push_back(combine(row, [&](size_t index) {
              return grid[(line * width + index) * inner + place];
            }));
      outer *= (form.*matrix).size();
      grid = std::move(next);
    }
    return grid;
  }

  /// Takes the innermost axis off a grid, by the index of a loop.
  Values pick(ArrayRef<Value> grid, unsigned loop, int64_t steps) {
    Value index = linalg::IndexOp::create(b, loop);
    Values picked;
    for (; !grid.empty(); grid = grid.drop_front(steps)) {
      Value &value = picked.emplace_back(grid[0]);
      for (int64_t step : llvm::seq<int64_t>(1, steps))
        value = arith::SelectOp::create(
            b,
            arith::CmpIOp::create(b, arith::CmpIPredicate::eq, index,
                                  Index(step).build(b)),
            grid[step], value);
    }
    return picked;
  }

  /// With room for whole patches. A padding grows, so that the layer before can
  /// still write into it.
  Value paddedImage() {
    Value image = layer.image.operand.value;
    if (!hasSurplus())
      return image;
    Sizes sizes = tensor::getMixedSizes(b, b.getLoc(), image), larger = sizes;
    for (auto [size, axis, more] : llvm::zip(larger, layer.axes, surplus))
      if (!more.is(0))
        size = (Index(b, size) + more * axis.stride).fold(b);
    Type element = getElementTypeOrSelf(image);
    auto part = image.getDefiningOp<tensor::InsertSliceOp>();
    if (auto fill =
            part ? part.getDest().getDefiningOp<linalg::FillOp>() : nullptr;
        fill && fill.value().getType() == element)
      return tensor::InsertSliceOp::create(
          b, part.getSource(), filled(b, larger, fill.value()),
          part.getMixedOffsets(), part.getMixedSizes(), part.getMixedStrides());
    return tensor::InsertSliceOp::create(
        b, image,
        filled(b, larger, arith::ConstantOp::create(b, b.getZeroAttr(element))),
        Sizes(sizes.size(), b.getIndexAttr(0)), sizes,
        Sizes(sizes.size(), b.getIndexAttr(1)));
  }

  /// The image as patches by the pixels of one by channels.
  Value viewPatches() {
    Sizes sizes = patches;
    SmallVector<AffineExpr> indices;
    unsigned loop = 0;
    for (auto [axis, form] : llvm::zip(layer.axes, forms)) {
      AffineExpr &index = indices.emplace_back(
          b.getAffineDimExpr(loop++) * form.patch() * axis.stride +
          b.getAffineDimExpr(sizes.size()));
      if (axis.dilation > 1)
        index = index * axis.dilation + b.getAffineDimExpr(loop++);
      sizes.push_back(b.getIndexAttr(form.pixels()));
    }
    indices.push_back(b.getAffineDimExpr(sizes.size()));
    sizes.push_back(b.getIndexAttr(layer.channels));
    Value image = paddedImage();
    auto [known, open] = decomposeMixedValues(sizes);
    return WindowsOp::create(b, cast<ShapedType>(image.getType()).clone(known),
                             image, open, mapOf(sizes.size(), indices));
  }

  Value transformImage() {
    Value view = viewPatches();
    Sizes sizes = stackOf(layer.channels);
    AffineMap loops = b.getMultiDimIdentityMap(sizes.size());
    auto pixels = llvm::map_to_vector(forms, std::mem_fn(&Form::pixels));
    SmallVector<Indexed> inputs;
    for (int64_t pixel : llvm::seq(llvm::product_of(pixels))) {
      SmallVector<AffineExpr> indices(loops.getResults().drop_front());
      indices.insert(indices.end() - 1, pixels.size(),
                     b.getAffineConstantExpr(0));
      llvm::copy(
          getAffineConstantExprs(
              mlir::delinearize(pixel, computeStrides(pixels)), b.getContext()),
          indices.begin() + patches.size());
      inputs.push_back({view, mapOf(sizes.size(), indices)});
    }
    return mapElements(b, sizes, factorType, inputs, [&](ValueRange in) {
      Values grid = llvm::map_to_vector(in.drop_back(), [&](Value pixel) {
        pixel = convertElements(b, pixel, factorType, layer.image.isSigned);
        if (Value zero = layer.image.zero.value)
          pixel = arith::SubIOp::create(
              b, pixel,
              integerConstant(b, factorType, constantIntegers(zero)[0]));
        return pixel;
      });
      return pick(transform(grid, &Form::fromImage), 0, productsOf(forms))[0];
    });
  }

  MixedWeights transformWeights() {
    SmallVector<Row, 0> rows{Row{std::exp2(layer.doublings())}};
    for (const Form &form : forms) {
      for (const Row &outer : std::exchange(rows, {})) {
        for (const Row &inner : form.fromTaps) {
          Row &crossed = rows.emplace_back();
          for (double share : outer)
            for (double other : inner)
              crossed.push_back(share * other);
        }
      }
    }
    MixedWeights weights = layer.weights;
    for (const Row &row : rows)
      llvm::append_range(weights.shares, row);
    return weights;
  }

  Value multiply(Value image) {
    unsigned n = patches.size() + 1, k = n + 1;
    AffineMap loops = b.getMultiDimIdentityMap(k + 1);
    Value zeros = arith::ConstantOp::create(
        b,
        b.getZeroAttr(RankedTensorType::get(
            {productsOf(forms), layer.channels, layer.filters}, factorType)));
    ProductOp product =
        createProduct(b, {{image, loops.dropResult(n)}},
                      {{zeros, loops.getSubMap({0, k, n})}}, sumType,
                      stackOf(layer.filters), loops.dropResult(k));
    transformWeights().writeTo(product);
    return product.getResult(0);
  }

  /// Gives the result, with its surplus.
  Value transformSums(Value sums) {
    Sizes sizes;
    SmallVector<AffineExpr> indices{AffineExpr()};
    SmallVector<ReassociationIndices> groups;
    auto addLoop = [&](OpFoldResult size) {
      groups.back().push_back(static_cast<int64_t>(sizes.size()));
      sizes.push_back(size);
      return b.getAffineDimExpr(sizes.size() - 1);
    };
    for (auto [axis, form] : llvm::zip(layer.axes, forms)) {
      groups.emplace_back();
      indices.push_back(addLoop(patches[indices.size() - 1]));
      if (form.patch() > 1)
        addLoop(b.getIndexAttr(form.patch()));
      if (axis.dilation > 1)
        indices.push_back(addLoop(b.getIndexAttr(axis.dilation)));
    }
    groups.emplace_back();
    indices.push_back(addLoop(b.getIndexAttr(layer.filters)));
    SmallVector<Indexed> inputs;
    for (int64_t product : llvm::seq(productsOf(forms))) {
      indices[0] = b.getAffineConstantExpr(product);
      inputs.push_back({sums, mapOf(sizes.size(), indices)});
    }
    Value results = mapElements(b, sizes, sumType, inputs, [&](ValueRange in) {
      Values grid = transform(in.drop_back(), &Form::toResults);
      for (size_t axis : llvm::reverse(llvm::seq(forms.size())))
        if (forms[axis].patch() > 1)
          grid = pick(grid, groups[axis][1], forms[axis].patch());
      if (!layer.isInteger)
        return grid[0];
      return b.createOrFold<arith::ShRSIOp>(
          grid[0], integerConstant(b, sumType, layer.doublings()));
    });
    return tensor::CollapseShapeOp::create(b, results, groups);
  }

  linalg::GenericOp op;
  const Layer &layer;
  Forms forms;
  OpsBuilder b;
  Type sumType, factorType;
  /// Of the result.
  Sizes shape;
  /// How many lie along each axis. The results of one are a dilation apart, so
  /// that many interleave, along an axis of their own.
  Sizes patches;
  /// How far the last patch reaches past each axis.
  SmallVector<Index> surplus;
};

struct Winograd : ref::impl::WinogradPassBase<Winograd> {
  using Base::Base;

  void runOnOperation() final {
    // --ref-schedule reports a bad triple or CPU.
    Target target = llvm::expectedToOptional(Target::get(triple, cpu, features))
                        .value_or(Target());
    auto written = getOperation()->getAttrOfType<IntegerAttr>(kPatchAttr);
    getOperation().walk([&](linalg::GenericOp op) {
      std::optional<Layer> layer = Layer::of(op);
      if (!layer)
        return;
      Forms forms =
          written ? formsOf(*layer, written.getValue().getLimitedValue(INT_MAX))
                  : chooseForms(*layer, target, largestPatch);
      if (!forms.empty())
        Rewriter(op, *layer, std::move(forms)).run();
    });
  }
};

} // namespace

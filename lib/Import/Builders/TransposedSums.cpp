// A transposed convolution puts `image[i] * weights[k]` at `i * stride + k`.
// The results of one phase, `position % stride`, are then a plain convolution
// by every stride-th weight, read backwards. Phases with as many taps are
// filters of one convolution, and their results are interleaved. No zero is
// multiplied.

#include "Import/Builders/Padding.h"
#include "Import/Builders/Shapes.h"
#include "Import/Builders/Slices.h"
#include "Import/Builders/WindowSums.h"

namespace mlir::ref::importer {

namespace {

/// Some phases along one axis, from `first` on.
struct Phases {
  int64_t first, count, taps;
};

class Spreader {
public:
  Spreader(GraphBuilder &b, Value given, Value weights, const Convolution &how,
           Type sumType)
      : b(b), image(given), weights(weights), how(how), sumType(sumType),
        kernel(b.shapeOf(weights)) {
    b.same(b.shapeOf(image)[how.channelAxis()], kernel[0],
           "the image has {0} channels, but the weights are for {1}");
    for (size_t index : llvm::seq(how.axes.size()))
      axes.push_back(settle(index));
  }

  Value run() {
    // From [batch, groups, phases..., filters, steps...].
    size_t count = axes.size();
    Value sums = sumsOf({});
    Shape from = b.shapeOf(sums), spatial;
    Integers order;
    for (size_t index : llvm::seq(count)) {
      order.append({static_cast<int64_t>(3 + count + index),
                    static_cast<int64_t>(2 + index)});
      spatial.push_back(b.product({from[3 + count + index], from[2 + index]}));
    }
    order =
        how.arrange<int64_t>(0, {1, static_cast<int64_t>(2 + count)}, order);
    sums = reshape(
        b, transpose(b, sums, order),
        how.arrange<Size>(from[0], b.product({from[1], kernel[1]}), spatial));
    SmallVector<Span> kept = wholeSpans(b, sums);
    for (auto [index, axis] : llvm::enumerate(axes))
      kept[how.spatialAxis(index)] = axis.kept;
    return slice(b, sums, kept);
  }

private:
  struct Axis {
    int64_t stride, dilation, taps;
    /// The multiples of the stride that the result lies within, and where
    /// there.
    Span steps, kept;
  };

  /// The part of all that is spread which the result takes.
  Span cropOf(size_t index, int64_t reach) {
    const Sliding &sliding = how.axes[index];
    auto [extra, size, start] = how.spreads[index];
    require(extra >= 0 && extra < std::max(sliding.stride, sliding.dilation),
            "its output padding must be less than its stride or its dilation");
    Size old = b.shapeOf(image)[how.spatialAxis(index)];
    b.check(Predicate::sgt, old, b.size(0), "its image is empty");
    Size stretched = b.product({old, b.size(sliding.stride)});
    Size total = b.size(reach + extra - sliding.stride);
    if (size) {
      total = b.subtract(b.add(stretched, total), size);
    } else if (sliding.same != Sliding::Same::No) {
      size = stretched;
    } else {
      start = b.size(sliding.before);
      size = b.add(stretched,
                   b.subtract(total, b.size(sliding.before + sliding.after)));
    }
    b.check(Predicate::sgt, size, b.size(0),
            "its result would have a size of {0}");
    if (!start)
      start = b.compute<arith::DivUIOp>(
          b.add(b.atLeastZero(total),
                b.size(sliding.same == Sliding::Same::OddAfter ? 0 : 1)),
          b.size(2));
    return {start, size};
  }

  Axis settle(size_t index) {
    const Sliding &sliding = how.axes[index];
    int64_t taps = b.fixed(kernel[index + 2], "window"),
            stride = sliding.stride;
    Span crop = cropOf(index, sliding.reachOf(taps));
    // Dilated phases are no runs of taps, so here the image does get its zeros.
    if (sliding.dilation > 1 && stride > 1) {
      int64_t axis = how.spatialAxis(index);
      Shape shape = b.shapeOf(image);
      shape[axis] = b.product({shape[axis], b.size(stride)});
      image = reshape(b,
                      padAlong(b, unsqueeze(b, image, axis + 1), axis + 1,
                               b.size(0), b.size(stride - 1)),
                      shape);
      stride = 1;
    }
    Size first = b.compute<arith::DivUIOp>(crop.offset, b.size(stride));
    crop.offset = b.compute<arith::RemUIOp>(crop.offset, b.size(stride));
    Size steps = b.compute<arith::CeilDivUIOp>(b.add(crop.offset, crop.count),
                                               b.size(stride));
    return {stride, sliding.dilation, taps, {first, steps}, crop};
  }

  /// With those phases along the first axes, and all along the others.
  Value sumsOf(SmallVector<Phases> chosen) {
    if (chosen.size() == axes.size())
      return convolve(chosen);
    const Axis &axis = axes[chosen.size()];
    int64_t longer = axis.taps % axis.stride, taps = axis.taps / axis.stride;
    Values parts;
    for (Phases phases : {Phases{0, longer, taps + 1},
                          Phases{longer, axis.stride - longer, taps}}) {
      chosen.push_back(phases);
      if (phases.count > 0)
        parts.push_back(sumsOf(chosen));
      chosen.pop_back();
    }
    return concat(b, parts, 2 + static_cast<int64_t>(chosen.size()));
  }

  /// [groups, phases..., filters]
  Shape outputsOf(ArrayRef<Phases> chosen) {
    Shape shape{b.size(how.groups)};
    for (const Phases &phases : chosen)
      shape.push_back(b.size(phases.count));
    shape.push_back(kernel[1]);
    return shape;
  }

  Value weightsOf(ArrayRef<Phases> chosen) {
    Size groups = b.size(how.groups), depth = b.quotient(kernel[0], groups);
    Shape grouped(kernel), shape = outputsOf(chosen);
    grouped[0] = depth;
    grouped.insert(grouped.begin(), groups);
    size_t outputs = shape.size();
    shape.push_back(depth);
    SmallVector<AffineExpr> indices{b.getAffineDimExpr(0),
                                    b.getAffineDimExpr(outputs),
                                    b.getAffineDimExpr(outputs - 1)};
    for (auto [index, phases, axis] : llvm::enumerate(chosen, axes)) {
      AffineExpr tap = phases.taps - 1 - b.getAffineDimExpr(shape.size());
      indices.push_back(tap * axis.stride + b.getAffineDimExpr(1 + index) +
                        phases.first);
      shape.push_back(b.size(phases.taps));
    }
    Value source = reshape(b, b.storageOf(weights), grouped);
    Value moved = mapElements(
        b, shape, elementOf(source),
        {{source, AffineMap::get(shape.size(), 0, indices, b.getContext())}},
        [](ValueRange in) { return in[0]; });
    Shape filters{b.product(ArrayRef(shape).take_front(outputs))};
    filters.append(shape.begin() + outputs, shape.end());
    return withTypeOf(b, reshape(b, b.shaped(moved, shape), filters), weights);
  }

  Value convolve(ArrayRef<Phases> chosen) {
    Shape shape = outputsOf(chosen);
    shape.insert(shape.begin(), b.shapeOf(image)[0]);
    for (const Axis &axis : axes)
      shape.push_back(axis.steps.count);
    tensorType(shape, sumType);
    if (llvm::any_of(chosen,
                     [](const Phases &each) { return each.taps == 0; }) ||
        llvm::any_of(kernel, isZeroInteger))
      return b.shaped(
          filled(b, shape,
                 arith::ConstantOp::create(b, b.getZeroAttr(sumType))),
          shape);

    Convolution plain{{how.channels, {}}, how.groups, {}};
    SmallVector<Span> read = wholeSpans(b, image);
    Shape before(read.size(), b.size(0)), after(before);
    for (auto [index, phases, axis] : llvm::enumerate(chosen, axes)) {
      int64_t place = how.spatialAxis(index);
      plain.axes.push_back({1, axis.dilation});
      Size behind = b.size((phases.taps - 1) * axis.dilation);
      Size lead = b.subtract(behind, axis.steps.offset);
      before[place] = b.atLeastZero(lead);
      after[place] = b.atLeastZero(b.subtract(
          b.add(axis.steps.offset, axis.steps.count), read[place].count));
      read[place] = {b.subtract(before[place], lead),
                     b.add(axis.steps.count, behind)};
    }
    Value pixels = slice(b, pad(b, image, before, after), read);
    Value sums = sumWindows(b, pixels, weightsOf(chosen), plain, sumType);
    return reshape(b, moveAxis(b, sums, how.channelAxis(), 1), shape);
  }

  GraphBuilder &b;
  Value image, weights;
  const Convolution &how;
  Type sumType;
  Shape kernel;
  SmallVector<Axis> axes;
};

} // namespace

Value spreadWindows(GraphBuilder &b, Value image, Value weights,
                    const Convolution &how, Type sumType) {
  return Spreader(b, image, weights, how, sumType).run();
}

} // namespace mlir::ref::importer

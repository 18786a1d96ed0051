// ONNX's transforms of signals, and the tables that go with them.

#include "Import/Builders/Fourier.h"
#include "Import/Builders/Gather.h"
#include "Import/Builders/Reals.h"
#include "Import/Builders/Slices.h"
#include "Import/Onnx/Ops.h"

#include <cmath>

namespace mlir::ref::importer {

static Size sizeOf(const Node &n, size_t input, StringRef role) {
  return onlySizeOf(n.b, n.input(input), role);
}

/// ONNX has the parts of a number last.
static Value transformAlong(GraphBuilder &b, Value x, int64_t axis,
                            const Fourier &how) {
  return moveAxis(b, fourier(b, moveAxis(b, x, axis, -1), how), -1, axis);
}

static Values importDft(const Node &n) {
  GraphBuilder &b = n.b;
  Value x = n.input(0);
  Shape shape = b.shapeOf(x);
  require(shape.size() > 1, "its input must have rank 2 or more");
  Size axis = n.opset < 20         ? b.size(n.integer("axis", 1))
              : n.optionalInput(2) ? sizeOf(n, 2, "axis")
                                   : b.size(-2);
  axis = b.wrapped(axis, b.size(rankOf(x)));
  b.check(Predicate::ult, axis, b.size(rankOf(x) - 1),
          "there is no axis {0} among {1}");

  // The axis may be known only in the call: [before it, along it, after it].
  Size parts = shape.pop_back_val();
  Shape around;
  for (Predicate side : {Predicate::slt, Predicate::eq, Predicate::sgt}) {
    Shape sizes;
    for (auto [index, size] : llvm::enumerate(shape))
      sizes.push_back(b.choose(side, b.size(index), axis, size, b.size(1)));
    around.push_back(b.product(sizes));
  }
  Fourier how{around[1], n.flag("inverse"), n.flag("onesided")};
  if (n.optionalInput(1))
    how.length = sizeOf(n, 1, "length");
  else if (how.isInverse && how.isOneSided)
    how.length = b.subtract(b.add(how.length, how.length), b.size(2));
  around.push_back(parts);
  Value y = transformAlong(b, reshape(b, x, around), 1, how);

  around = b.shapeOf(y);
  for (auto [index, size] : llvm::enumerate(shape))
    size = b.choose(Predicate::eq, b.size(index), axis, around[1], size);
  shape.push_back(around.back());
  return {reshape(b, y, shape)};
}

/// From [batch, samples, parts] to [batch, frames, length, parts].
static Value framesOf(GraphBuilder &b, Value signal, Size length, Size step) {
  Shape shape = b.shapeOf(signal);
  b.check(Predicate::sgt, step, b.size(0), "its frames cannot be {0} apart");
  b.check(Predicate::ule, length, shape[1],
          "a frame of {0} does not fit a signal of {1}");
  Size count = b.add(
      b.compute<arith::DivUIOp>(b.subtract(shape[1], length), step), b.size(1));
  std::optional<int64_t> stride = getConstantIntValue(step);
  if (!stride) {
    Value starts =
        binary(b, Binary::Mul, counting(b, count, 2), scalarOfSize(b, step));
    return take(b, signal, plus(b, starts, counting(b, length)), 1);
  }
  shape = {shape[0], count, length, shape[2]};
  tensorType(shape, elementOf(signal));
  AffineExpr batch, frame, sample, part;
  bindDims(b.getContext(), batch, frame, sample, part);
  AffineMap map = AffineMap::get(4, 0, {batch, frame * *stride + sample, part},
                                 b.getContext());
  return b.shaped(mapElements(b, shape, elementOf(signal), {{signal, map}},
                              [](ValueRange in) { return in[0]; }),
                  shape);
}

/// A steady signal can cancel exactly, in some orders of the sums. Models take
/// a phase as `atan(imaginary / real)`, and count on rounding to spare them
/// 0 / 0. So a real part of 0 becomes a share of the frame's first bin.
static Value withNoiseFloor(const Reals &bins) {
  GraphBuilder &b = *bins.b;
  constexpr double kShare = 0x1p-64;
  Reals level = bins;
  for (int64_t axis : {2, 3})
    level.values = sliceAlong(b, level.values, axis, {b.size(0), b.size(1)});
  Reals part = Reals::below(b, b.size(2), elementOf(bins.values));
  return (bins.with(Unary::Abs) + part)
      .with(Binary::Equal, 0.0)
      .choose(level.with(Unary::Abs) * kShare, bins)
      .values;
}

static Values importStft(const Node &n) {
  GraphBuilder &b = n.b;
  Value signal = n.input(0), window = n.optionalInput(2);
  // PyTorch leaves out the axis of a real signal's one part.
  if (rankOf(signal) == 2)
    signal = unsqueeze(b, signal, 2);
  requireRank(signal, 3, "signal");
  require(elementOf(signal).isFloat(), "the op does not take {0}",
          describe(elementOf(signal)));
  Size length =
      n.optionalInput(3) ? sizeOf(n, 3, "frame_length") : b.shapeOf(signal)[1];
  if (window) {
    requireRank(window, 1, "window");
    Size size = b.shapeOf(window)[0];
    length =
        n.optionalInput(3)
            ? b.same(size, length, "a window of {0} does not fit frames of {1}")
            : size;
  }
  Value frames = framesOf(b, signal, length, sizeOf(n, 1, "frame_step"));
  if (window)
    frames =
        binary(b, Binary::Mul, frames, reshape(b, window, {length, b.size(1)}));
  Value bins = transformAlong(
      b, frames, 2, {length, /*isInverse=*/false, n.flag("onesided", true)});
  return {withNoiseFloor({&b, bins})};
}

static Type outputTypeOf(const Node &n) {
  return onnxElementType(n.b, n.integer("output_datatype", 1));
}

/// The sum over k of `terms[k] * cos(k * angle)`.
static Values windowOf(const Node &n, ArrayRef<double> terms) {
  Size size = sizeOf(n, 0, "size");
  n.b.checkNotNegative(size);
  Type element = outputTypeOf(n);
  Reals index =
      Reals::below(n.b, size, element.isF64() ? element : n.b.getF32Type());
  Reals period = index.like(size) - (n.flag("periodic", true) ? 0.0 : 1.0);
  Reals angle = index * (index.like(2 * M_PI) / period),
        sum = index.like(terms[0]);
  for (size_t k : llvm::seq<size_t>(1, terms.size()))
    sum = sum + (angle * static_cast<double>(k)).with(Unary::Cos) * terms[k];
  return {sum.as(element).values};
}

static Values importHammingWindow(const Node &n) {
  if (n.opset < 29)
    return windowOf(n, {25.0 / 46, -21.0 / 46});
  return windowOf(n, {n.real("alpha", 0.54), -n.real("beta", 0.46)});
}

/// Triangles, whose corners lie on whole bins.
static Values importMelWeightMatrix(const Node &n) {
  GraphBuilder &b = n.b;
  Size bands = sizeOf(n, 0, "num_mel_bins"),
       length = sizeOf(n, 1, "dft_length");
  b.checkNotNegative(bands);
  b.checkNotNegative(length);
  Type f64 = b.getF64Type(), element = outputTypeOf(n),
       real = element.isF64() ? f64 : b.getF32Type();
  auto given = [&](size_t input) {
    return Reals{&b, reshape(b, n.input(input), {})}.as(f64);
  };
  // The mel scale, but for a factor.
  Reals lowest = (given(3) / 700.0).with(Unary::Log1p);
  Size count = b.add(bands, b.size(2));
  Reals step = ((given(4) / 700.0).with(Unary::Log1p) - lowest) / count;
  Reals hertz =
      (Reals::below(b, count, f64) * step + lowest).with(Unary::ExpM1) * 700.0;
  Value corners = (hertz * b.add(length, b.size(1)))
                      .with(Binary::FloorDiv, given(2))
                      .as(real)
                      .values;
  auto corner = [&](int64_t which) {
    return Reals{&b, sliceAlong(b, corners, 0, {b.size(which), bands})};
  };

  Size bins = b.add(b.compute<arith::DivUIOp>(length, b.size(2)), b.size(1));
  Reals away = Reals::below(b, bins, real, 2) - corner(1);
  Reals reach = away.with(Binary::Less, 0.0)
                    .choose(corner(1) - corner(0), corner(2) - corner(1))
                    .with(Binary::Max, 1.0);
  return {((reach - away.with(Unary::Abs)).with(Binary::Max, 0.0) / reach)
              .as(element)
              .values};
}

constexpr OnnxOp kOps[] = {
    {"BlackmanWindow",
     [](const Node &n) { return windowOf(n, {0.42, -0.5, 0.08}); }},
    {"DFT", widely<importDft>},
    {"HammingWindow", importHammingWindow},
    {"HannWindow", [](const Node &n) { return windowOf(n, {0.5, -0.5}); }},
    {"MelWeightMatrix", importMelWeightMatrix},
    {"STFT", widely<importStft>},
};

ArrayRef<OnnxOp> onnxSignalOps() { return kOps; }

} // namespace mlir::ref::importer

"""ONNX's layers over images, against NumPy."""
import numpy as np

import harness
from formulas import convolve, dequantize, pool, requantize, spread
from harness import floats, integers
from onnx_writer import Model

f32 = np.float32
CONVOLUTIONS = [
    ((2, 3, 8, 8), (5, 3, 4, 4), {"strides": [4, 4]}),
    ((1, 6, 11), (20, 6, 3), {"strides": [2], "pads": [1, 1]}),
    ((2, 4, 9), (6, 2, 2), {"group": 2, "dilations": [3]}),
    ((1, 19, 5, 6), (19, 1, 3, 2), {"group": 19, "pads": [1, 0, 2, 1]}),
    ((1, 2, 4, 3), (6, 1, 2, 2), {"group": 2}),
    ((1, 5, 1, 2), (3, 5, 5, 5), {"pads": [2, 2, 2, 2]}),
    ((1, 2, 3, 4, 5), (3, 2, 2, 3, 1), {"pads": [0, 1, 0, 1, 1, 0]}),
]

for dtype, atol in [(f32, 2e-5), (np.float16, 0.03)]:
    m, pairs = Model(f"convolutions_{dtype.__name__}"), []
    for image, kernel, how in CONVOLUTIONS:
        x, w, bias = (floats(*shape, dtype=dtype)
                      for shape in (image, kernel, kernel[:1]))
        pairs.append((m.Conv(m.input(x, [0, 2]), w, bias, **how),
                      convolve(x, w, bias, **how)))
    m.check(*pairs, atol=atol)

m, pairs = Model("quantized_convolutions"), []
for image, kernel, how in CONVOLUTIONS:
    x, w = integers(*image, dtype=np.uint8), integers(*kernel)
    scales, bias = abs(floats(len(w))) / 256, np.int32(integers(len(w))) * 9
    sums, v = convolve(x - 77.0, w - 3.0, 0, **how), m.input(x, [2])
    along = (-1, *[1] * (x.ndim - 2))
    given, output = (f32(0.5), np.uint8(77)), (f32(2), np.uint8(100))
    wanted = requantize(sums + bias.reshape(along), 0.5, scales.reshape(along),
                        *output, np.uint8)
    real = m.Conv(
        m.DequantizeLinear(v, *given),
        m.DequantizeLinear(w, scales, np.full(len(w), 3, "b"), axis=0),
        m.DequantizeLinear(bias, scales * given[0], axis=0), **how)
    pairs += [
        (m.ConvInteger(v, w, given[1], np.int8(3), **how), np.int32(sums)),
        (m.QLinearConv(v, *given, w, scales, np.int8(3), *output, bias, **how),
         wanted),
        (m.QuantizeLinear(real, *output), wanted)]
m.check(*pairs)

m, x, w = Model("same_padding"), floats(1, 3, 5, 6), floats(3, 1, 3, 2)
m.check(*[(m.Conv(m.input(x, [3]), w, group=3, auto_pad=mode),
           convolve(x, w, 0, group=3, pads=pads))
          for mode, pads in [("SAME_UPPER", [1, 0, 1, 1]),
                             ("SAME_LOWER", [1, 1, 1, 0])]])

m, pairs = Model("transposed"), []
for image, kernel, strides, pads, extra, group in [
    ((2, 3, 4, 5), (3, 4, 2, 2), [2, 2], [0, 0, 0, 0], [0, 0], 1),
    ((1, 4, 3, 3), (4, 3, 3, 4), [2, 3], [1, 0, 1, 2], [1, 2], 2),
    ((1, 5, 6), (5, 1, 2), [3], [0, 1], [0], 5),
]:
    x, w = floats(*image), floats(*kernel)
    pairs.append((m.ConvTranspose(m.input(x, [0, 2]), w, strides=strides,
                                  pads=pads, output_padding=extra,
                                  group=group),
                  spread(x, w, strides, pads, extra, group)))
m.check(*pairs)

m, x = Model("block"), floats(1, 8, 6, 7)
first, last = floats(24, 8, 1, 1), floats(8, 24, 1, 1)
each = floats(24, 1, 3, 3)
(gain, shift, mean), variance = floats(3, 24), abs(floats(24))
v = m.input(x)
y = m.Relu(m.BatchNormalization(m.Conv(v, first), gain, shift, mean, variance))
y = m.Add(m.Conv(m.Relu(m.Conv(y, each, group=24, pads=[1] * 4)), last), v)
gain = gain / np.sqrt(variance + f32(1e-5))
wanted = convolve(x, first * gain.reshape(-1, 1, 1, 1), shift - mean * gain)
wanted = convolve(wanted.clip(0), each, 0, group=24, pads=1)
m.check((y, convolve(wanted.clip(0), last, 0) + x), atol=1e-3)

m, x, pairs = Model("pooling"), floats(2, 5, 3, 7), []
v = m.input(x, [0, 3])
for window, strides, pads in [([2, 3], [1, 2], [0, 1, 1, 1]),
                              ([5, 1], [2, 3], [2, 0, 2, 0])]:
    how = {"kernel_shape": window, "strides": strides, "pads": pads}
    pairs += [
        (m.MaxPool(v, **how), pool(x, np.nanmax, window, strides, pads)),
        (m.AveragePool(v, **how), pool(x, np.nanmean, window, strides, pads)),
        (m.AveragePool(v, count_include_pad=1, **how),
         pool(x, np.nansum, window, strides, pads) / f32(np.prod(window))),
        (m.LpPool(v, **how),
         np.sqrt(pool(x * x, np.nansum, window, strides, pads)))]
m.check(*pairs)

m, x, w = Model("microsoft"), floats(1, 3, 4, 4), floats(2, 3, 2, 2)
q, other = integers(1, 3, 4, 4, dtype=np.uint8), floats(1, 2, 3, 3)
grid, stored = (f32(0.5), np.uint8(9)), integers(2, 3, 2, 2)
m.domain = "com.microsoft"
means = pool(dequantize(q, *grid), np.nanmean, [2, 2], [2, 2], [0] * 4)
m.check((m.FusedConv(m.input(x), w, "", m.input(other), activation="LeakyRelu",
                     activation_params=[0.0]),
         (convolve(x, w, 0) + other).clip(0)),
        (m.QLinearAveragePool(m.input(q), *grid, *grid, kernel_shape=[2, 2],
                              strides=[2, 2]),
         np.uint8(np.rint(means * 2) + 9)),
        (m.QLinearConv(m.input(np.moveaxis(q, 1, 3)), *grid, stored, grid[0],
                       np.int8(0), f32(99), grid[1], channels_last=1),
         np.moveaxis(requantize(convolve(q - 9.0, stored * 1.0, 0), 0.5, 0.5,
                                99, 9, np.uint8), 1, 3)))

m, x = Model("resize", 19), floats(2, 4, 6)
v, grid = m.input(x, [0, 2]), "coordinate_transformation_mode"
# Halfway between two elements, the cubic kernel has these weights.
halfway = np.pad(x, [(0, 0), (0, 0), (1, 1)], "edge")
halfway = sum(weight / 32 * halfway[..., tap:tap + 5:2]
              for tap, weight in enumerate([-3, 19, 19, -3]))


def interpolated(places):
    return f32(np.apply_along_axis(
        lambda row: np.interp(places, range(6), row), 2, x))


m.check((m.Resize(v, "", f32([1, 2, 1])), x.repeat(2, 1)),
        (m.Resize(v, "", "", [3], axes=[1], nearest_mode="ceil",
                  **{grid: "asymmetric"}), x[:, [0, 2, 3]]),
        (m.Resize(v, "", f32([1, 1, 1.5]), mode="linear"),
         interpolated((np.arange(9) + 0.5) / 1.5 - 0.5)),
        (m.Resize(v, "", "", [8], axes=[-1], mode="linear",
                  **{grid: "align_corners"}),
         interpolated(np.linspace(0, 5, 8))),
        (m.Resize(v, "", f32([1, 1, 0.5]), mode="cubic"), halfway))

# Exact arithmetic on these f32 scales would take the element before.
m, x = Model("resize_in_f32", 19), floats(2, 30)
v, floor = m.input(x, [1]), {grid: "asymmetric", "nearest_mode": "floor"}
m.check((m.Resize(v, "", f32([1, 1 / 3]), **floor), x[:, ::3]),
        *[(m.Resize(v, "", f32([1, count / 30]), **floor),
           x[:, np.arange(count) * 30 // count]) for count in (24, 48)],
        # ONNX Runtime alone takes element 14 for 15.
        (m.Resize(m.input(x[:, :25], [1]), "", "", [2, 15], **floor),
         x[:, np.arange(15) * 5 // 3]),
        # These are ties, though f32 puts some just below the half.
        (m.Resize(m.input(x[:, :20], [1]), "", "", [2, 6],
                  nearest_mode="round_prefer_ceil"),
         x[:, [1, 5, 8, 11, 15, 18]]),
        (m.Resize(v, "", f32([1, 1.02]), mode="linear"), x),
        (m.Resize(m.input(x[:, :6], [1]), "", f32([1, 0.6]), mode="linear",
                  **{grid: "align_corners"}),
         np.stack([x[:, 0], x[:, 2:4].mean(1), x[:, 5]], 1)))

m = Model("early_resize", 10)
m.check((m.Resize(m.input(x, [1]), f32([1, 0.7])),
         x[:, -(np.arange(21) * -10 // 7)]))
m = Model("upsample", 9)
m.check((m.Upsample(m.input(x, [1]), f32([1, 1.6])),
         x[:, np.arange(48) * 5 // 8]))
m = Model("scales_and_sizes")
m.refused(m.Resize(m.input(x), "", f32([1, 2]), [2, 9]), "scales or sizes")

m, x = Model("space_to_depth", 28), floats(1, 3, 2, 2)
m.check((m.SpaceToDepth(m.input(x), blocksize=2, mode="CRD"),
         x.reshape(1, 12, 1, 1)))

m, x = Model("stride_past_window"), floats(1, 1, 8)
v, how = m.input(x, [2]), {"strides": [4], "auto_pad": "SAME_UPPER"}
m.check((m.Conv(v, f32([[[1]]]), **how), x[..., ::4]),
        (m.AveragePool(v, kernel_shape=[1], **how), x[..., ::4]),
        (m.ConvTranspose(v, f32([[[1]]]), **how),
         np.kron(x, f32([1, 0, 0, 0]))))

x, w = floats(1, 4, 5, 5), floats(4, 4, 3, 3)
for name, build in {
    "no_stride": lambda m, v: m.Conv(v, w, strides=[0, 1], name="bad"),
    "no_dilation": lambda m, v: m.Conv(v, w, dilations=[1, 0], name="bad"),
    "few_pads": lambda m, v: m.Conv(v, w, pads=[1, 1], name="bad"),
    "no_group": lambda m, v: m.Conv(v, w, group=0, name="bad"),
    "groups": lambda m, v: m.Conv(v, w, group=3, name="bad"),
    "mode": lambda m, v: m.Conv(v, w, auto_pad="ALIKE", name="bad"),
    "too_large": lambda m, v: m.Conv(v, w, dilations=[9, 9], name="bad"),
    "no_window": lambda m, v: m.MaxPool(v, kernel_shape=[0, 2], name="bad"),
    "block_size": lambda m, v: m.DepthToSpace(v, blocksize=3, name="bad"),
}.items():
    m = Model(name)
    m.refused(build(m, m.input(x)), "'bad'")

harness.finish()

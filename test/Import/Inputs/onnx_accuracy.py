"""Long sums, and chains of f16 layers."""
import numpy as np

import harness
from formulas import rms_norm, softmax, standardize
from harness import floats
from onnx_writer import Model

f16, f32 = np.float16, np.float32

# Equal terms round alike, so a sum of them in a row is off by 0.1% or more.
m, page = Model("long_sums"), np.full((1, 1, 700, 600), f32(0.8888654))
gains = floats(16, 1, 1, 1)
image, exact = m.Conv(m.input(page, [2, 3]), gains), page[..., :1, :1] * gains
exact, line = exact.reshape(1, 16, 1, 1), np.full(9_000_001, f32(0.7))
m.check((m.GlobalAveragePool(image), exact),
        (m.AveragePool(image, kernel_shape=[700, 600]), exact),
        (m.ReduceMean(m.Reshape(m.Transpose(image, perm=[0, 2, 3, 1]),
                                [-1, 16]), axes=[0]), exact.reshape(1, 16)),
        (m.ReduceMean(m.input(line, [0])), line[:1]), atol=0, rtol=3e-5)

# A click in silence, whose size must not spoil the mean of the rest.
m, click = Model("click"), np.full((1, 1, 15_000), f32(0.001))
click[..., 7] = 30.7
sound = m.Conv(m.input(click, [2]), gains[..., 0])
m.check((m.InstanceNormalization(sound, np.ones(16, f32), np.zeros(16, f32)),
         f32(standardize(np.float64(click * gains[:, 0, 0]), -1, 1e-5))),
        atol=1e-6, rtol=1e-5)

x = (floats(2, 3, 64) * 400).astype(f16)
wide, epsilon = x.astype(f32), f16(1e-5)
m = Model("f16_chains")
v = m.input(x, [0])


def root_of_mean(squares):
    return m.Sqrt(m.Add(m.ReduceMean(squares, axes=[-1]), epsilon))


centred = m.Sub(v, m.ReduceMean(v, axes=[-1]))
squares = m.Reshape(m.Transpose(m.Mul(v, v), perm=[0, 2, 1]), [0, 64, 3])
scores = m.MatMul(v, m.Transpose(v, perm=[0, 2, 1]))
m.check((m.Div(v, root_of_mean(m.Pow(v, f16(2)))), f16(rms_norm(wide, -1, 0))),
        (m.Div(centred, root_of_mean(m.Mul(centred, centred))),
         f16(standardize(wide, -1, 0))),
        (m.Sqrt(m.ReduceSum(squares, [1], keepdims=0)),
         f16(np.linalg.norm(wide, axis=2))),
        (m.Softmax(m.Mul(scores, f16(2**-23))),
         f16(softmax(wide @ wide.swapaxes(1, 2) * 2**-23))),
        atol=2e-3, rtol=2e-3)

m = Model("f16_moved")
v = m.input(x, [0])
squares = m.Mul(v, v)
means = m.Expand(m.ReduceMean(squares, axes=[-1]), [2, 3, 64])
m.check((m.Div(v, m.Sqrt(means)), f16(rms_norm(wide, -1, 0))),
        (m.Sqrt(m.AveragePool(squares, kernel_shape=[64])),
         f16(np.linalg.norm(wide, axis=2, keepdims=True) / 8)),
        (m.Sqrt(m.Slice(squares, [1], [9], [2])), abs(x[..., 1:9])),
        (m.ArgMax(squares, axis=2, keepdims=0), abs(x).argmax(2)),
        atol=2e-3, rtol=2e-3)

# A cast still rounds, and a comparison sees what a stored tensor holds.
m = Model("f16_rounding")
third = m.Div(m.input(x), f16(3))
m.check((m.Cast(m.Cast(m.input(wide / 3), to=10), to=1), f32(f16(wide / 3))),
        (m.Equal(third, m.Gather(third, [0, 1])), np.ones(x.shape, bool)),
        atol=0, rtol=0)
harness.finish()

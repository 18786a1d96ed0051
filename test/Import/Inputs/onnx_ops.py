"""What ONNX's suite leaves out: later opsets, `?` sizes, types and edges."""
import numpy as np
from onnx import TensorProto, numpy_helper

import harness
from formulas import dequantize, gelu, gelu_tanh, quantize, softmax
from harness import booleans, floats, integers
from onnx_writer import Model

f32, END = np.float32, 2**63 - 1
NONE = np.zeros(0, np.int64)

# Opsets 18 to 23.

m, x = Model("axes_as_input", 18), floats(2, 3, 4)
v = m.input(x, [0])
m.check((m.ReduceMean(v, [0, -1]), x.mean((0, 2), keepdims=True)),
        (m.ReduceMax(v, [1], keepdims=0), x.max(1)),
        (m.ReduceMin(v, keepdims=0), x.min()),
        (m.ReduceProd(v, [2], keepdims=0), x.prod(2)),
        (m.ReduceMean(v, NONE), x.mean(keepdims=True)),
        (m.ReduceMax(v, NONE, noop_with_empty_axes=1), x))

m, x = Model("split_num_outputs", 18), floats(7, 6)
v = m.input(x, [0])
m.check(*zip(m.Split(v, num_outputs=3, outputs=3), np.split(x, [3, 6])),
        *zip(m.Split(v, num_outputs=2, axis=-1, outputs=2), np.split(x, 2, 1)))

m, x = Model("gelu", 20), floats(3, 37) * 3
v = m.input(x)
m.check((m.Gelu(v), gelu(x)), (m.Gelu(v, approximate="tanh"), gelu_tanh(x)))

m, p = Model("reduce_booleans", 20), booleans(9, 2)
v = m.input(p)
m.check((m.ReduceMax(v, [1], keepdims=0), p.any(1)),
        (m.ReduceMin(v, [1], keepdims=0), p.all(1)))

m, x = Model("quantize_16_bits", 21), floats(5, 3)
v, scale = m.input(x), f32(2**-15)
q = quantize(x, scale, 7, np.uint16)
m.check((m.QuantizeLinear(v, scale, output_dtype=TensorProto.INT16),
         quantize(x, scale, 0, np.int16)),
        (m.DequantizeLinear(m.QuantizeLinear(v, scale, np.uint16(7)), scale,
                            np.uint16(7)),
         dequantize(q, scale, 7)))

m, q = Model("dequantize_to_f16", 19), integers(4, 3)
m.check((m.DequantizeLinear(m.input(q), np.float16(0.25), np.int8(3)),
         dequantize(q, 0.25, 3).astype(np.float16)))

# Sizes that are `?`.

for name, left, right in [("same", (2, 3), (2, 3)),
                          ("crossed", (1, 3), (4, 1)),
                          ("empty", (0, 3), (1, 1))]:
    m, x, y = Model(f"broadcast_{name}"), floats(*left), floats(*right)
    u, v = m.input(x, [0, 1]), m.input(y, [0, 1])
    m.check((m.Sub(u, v), x - y),
            (m.Where(m.Less(u, v), v, f32(9)), np.where(x < y, y, f32(9))),
            (m.Mul(v, x[:1]), y * x[:1]),
            (m.And(m.Greater(u, f32(0)), m.Not(m.Greater(v, f32(0)))),
             (x > 0) & ~(y > 0)))

m, x = Model("computed_shapes"), floats(2, 5, 12)
v = m.input(x, [0, 1])
shape = m.Shape(v)
length = m.Gather(shape, 1)
heads = m.Reshape(v, m.Concat(m.Slice(shape, [0], [2]), [-1, 4], axis=0))
rows = m.Unsqueeze(m.Mul(m.Gather(shape, 0), length), [0])
m.check((m.Transpose(heads, perm=[0, 2, 1, 3]),
         x.reshape(2, 5, 3, 4).transpose(0, 2, 1, 3)),
        (m.Reshape(v, m.Concat(rows, [12], axis=0)), x.reshape(10, 12)),
        (m.Reshape(v, [0, -1, 6]), x.reshape(2, 10, 6)),
        (m.Flatten(v), x.reshape(2, 60)),
        (m.Div(shape, 2), np.array([1, 2, 6])),
        (m.Size(v), np.array(120)),
        (m.Range(0, length, 1), np.arange(5)),
        (m.Range(length, -1, -2), np.arange(5, -1, -2)),
        (m.Range(f32(1), m.Cast(length, to=TensorProto.FLOAT), f32(1.5)),
         f32([1, 2.5, 4])),
        (m.Div(v, m.Sqrt(m.Cast(length, to=TensorProto.FLOAT))),
         x / np.sqrt(f32(5))))

# How PyTorch writes x.expand(batch, -1, -1).
m, x, y = Model("expand_to_batch"), floats(1, 2, 3), floats(4)
wanted = m.Concat(m.Shape(m.input(y, [0])), [-1, -1], axis=0)
ones = m.ConstantOfShape(m.Shape(wanted),
                         value=numpy_helper.from_array(np.array([1])))
m.check((m.Expand(x, m.Where(m.Equal(wanted, m.Mul(ones, -1)), ones, wanted)),
         x.repeat(4, 0)))

for length in (0, 1, 7):
    m, x = Model(f"slices_of_{length}"), floats(length, 3)
    v = m.input(x, [0])
    m.check(*[(m.Slice(v, [start], [end], [0], [step]), x[start:end:step])
              for start, end, step in [(1, END, 1), (0, -1, 2), (-3, 100, 1),
                                       (5, 2, 1), (-1, -END, -1), (END, 0, -3),
                                       (0, END, END)]])

# These start outside a static axis; only the run shows that they are empty.
m, x = Model("empty_slices_of_unknown_size"), floats(3, 2)
v, zero = m.input(x), m.Shape(m.input(floats(0), [0]))
m.check((m.Slice(v, [5], zero), x[5:0]),
        *zip(m.Split(v, m.Concat([3], zero, axis=0), outputs=2), [x, x[3:]]))

m, x, y = Model("broadcast_of_nothing"), floats(0, 1), floats(1, 4)
m.check((m.Add(m.input(x, [1]), m.input(y, [1])), x + y))

m, x = Model("reshapes_of_nothing"), floats(3, 0)
v = m.input(x, [0])
flat = m.Reshape(v, [-1])
m.check((flat, x.flatten()), (m.Flatten(v, axis=0), x.reshape(1, 0)),
        (m.Reshape(flat, m.Shape(v), allowzero=1), x))

m, x, y = Model("concat"), floats(2, 3), floats(0, 3)
u, v = m.input(x, [0]), m.input(y, [0])
m.check((m.Concat(u, v, x, u, axis=0), np.concatenate([x, y, x, x])))

m, x, y = Model("long_concat"), floats(2, 3), floats(1, 3)
u, v = m.input(x, [0]), m.input(y)
m.check((m.Concat(*[u, v, v] * 99, axis=0), np.concatenate([x, y, y] * 99)))

m = Model("gather")
x = floats(2, 5, 19)
at = np.array([[4, -5], [0, -1], [2, 2]], np.int32)
u, v = m.input(x, [1]), m.input(at, [0])
m.check((m.Gather(u, v, axis=1), x[:, at]),
        (m.Gather(u, v, axis=-1), x[..., at]),
        (m.Gather(u, -2, axis=1), x[:, -2]), (m.Gather(u, [1, 0]), x[[1, 0]]),
        (m.Gather(u, NONE), x[:0]))

m, x, y, w = Model("products"), floats(2, 1, 3, 4), floats(5, 4, 2), floats(4)
u, v, vector = m.input(x, [0, 1, 2]), m.input(y, [0]), m.input(w, [0])
m.check((m.MatMul(u, v), x @ y), (m.MatMul(vector, v), w @ y),
        (m.MatMul(u, vector), x @ w),
        (m.MatMul(vector, w), w @ w))

m, x = Model("softmax_opset_11", 11), floats(2, 3, 4)
m.check((m.Softmax(m.input(x, [0, 1])),
         softmax(x.reshape(2, 12)).reshape(x.shape)))

# Other element types.

for dtype in (np.int8, np.uint8, np.int32, np.int64):
    m = Model(f"integers_{dtype.__name__}", 18)
    x, y = integers(3, 37, dtype=dtype), integers(37, dtype=dtype) | 1
    u, v = m.input(x), m.input(y)
    truncated = (x - np.fmod(x, y)) // y
    m.check((m.Add(u, v), x + y), (m.Mul(u, v), x * y),
            (m.Div(u, v), truncated),
            (m.Max(u, v), np.maximum(x, y)), (m.Less(u, v), x < y),
            (m.Abs(u), abs(x)),
            (m.Clip(u, dtype(9), dtype(99)), x.clip(9, 99)),
            (m.ReduceMin(u, [1], keepdims=0), x.min(1)),
            (m.ArgMax(u, axis=1, keepdims=0), x.argmax(1)),
            (m.Cast(u, to=TensorProto.FLOAT), x.astype(f32)),
            (m.Transpose(u), x.T))

m = Model("halves", 20)
x = floats(3, 300, dtype=np.float16)
w = floats(300, 5, dtype=np.float16)
v, wide = m.input(x), x.astype(f32)
centred = wide - wide.mean(1, keepdims=True)
m.check(*[(output, value.astype(np.float16)) for output, value in [
    (m.Softmax(v), softmax(wide)),
    (m.ReduceSum(v, [1], keepdims=0), wide.sum(1)),
    (m.Gelu(v), gelu(wide)),
    (m.Relu(m.Add(m.MatMul(v, w), w[0])), (wide @ w + w[0]).clip(0)),
    (m.LayerNormalization(v, x[0]),
     centred / np.sqrt(wide.var(1, keepdims=True) + 1e-5) * x[0]),
]], atol=1e-4, rtol=1e-3)

m, x = Model("bfloat16"), f32([1 + 2**-8, 1 + 3 * 2**-8, -7])
m.check((m.Cast(m.Cast(m.input(x), to=TensorProto.BFLOAT16),
                to=TensorProto.FLOAT),
         f32([1, 1 + 2**-6, -7])))

# Integer products, with each zero point constant or not.
x, w = integers(3, 20, dtype=np.uint8), integers(20, 5)
for name, x_zero, w_zero in [("scalars", np.uint8(200), np.int8(-3)),
                             ("vectors", integers(3, dtype=np.uint8),
                              integers(5))]:
    m = Model(f"matmul_integer_{name}")
    v = m.input(x, [0])
    centred = x.astype(np.int32) - x_zero.reshape(-1, 1)
    sums = centred @ (w.astype(np.int32) - w_zero)
    forms = [[array, m.input(array)] for array in (w, x_zero, w_zero)]
    m.check(*[(m.MatMulInteger(v, weights, p, q), sums)
              for weights in forms[0] for p in forms[1] for q in forms[2]])

# Extreme values.

m, x = Model("not_finite"), f32([-np.inf, -200, np.nan, 200, np.inf])
v = m.input(x)
m.check((m.Relu(v), f32([0, 0, np.nan, 200, np.inf])),
        (m.Sigmoid(v), f32([0, 0, np.nan, 1, 1])),
        (m.Softplus(v), f32([0, 0, np.nan, 200, np.inf])),
        (m.Tanh(v), np.tanh(x)),
        (m.Elu(v), f32([-1, -1, np.nan, 200, np.inf])),
        (m.ArgMax(v), np.array([2])),
        (m.Cast(v, to=TensorProto.INT8), np.int8([-128, -128, 0, 127, 127])),
        (m.Cast(v, to=TensorProto.INT64),
         np.array([-END - 1, -200, 0, 200, END])),
        (m.Cast(v, to=TensorProto.BOOL), np.ones(5, bool)))

m, x = Model("least_integer_over_minus_one"), np.int32([-2**31, 7])
m.check((m.Div(m.input(x), m.input(np.int32([-1, -1]))), -x))

m, x = Model("dynamic_quantize_zeros"), np.zeros(4, f32)
m.check(*zip(m.DynamicQuantizeLinear(m.input(x), outputs=3),
             [x.astype(np.uint8), f32(1), np.uint8(0)]))

m, x = Model("outputs_without_layers"), floats(2)
v = m.input(x)
m.check((m.Identity(v), x), (m.Identity(v), x),
        (m.Constant(value_ints=[4, 5]), np.array([4, 5])))

harness.finish()

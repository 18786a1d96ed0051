"""Checks the numbers of layers that merge, and prints their programs."""
import numpy as np
from onnx import TensorProto

import harness
from formulas import dequantize, quantize, requantize
from harness import floats, integers
from onnx_writer import Model

f32 = np.float32
x, w, bias = floats(3, 20), floats(20, 6), floats(6)


def show(model, *pairs):
    model.check(*pairs)
    print("==", model.path.stem, harness.program(model.path))


m = Model("dense")
product = m.MatMul(m.input(x, [0]), m.Transpose(w.T), name="product")
show(m, (m.Relu(m.Add(bias[None], product, name="add"), name="relu"),
         (x @ w + bias).clip(0)))

m = Model("gemm")
layer = m.Gemm(m.input(x), w.T, bias, transB=1)
show(m, (m.Clip(layer, f32(0), f32(6)), (x @ w + bias).clip(0, 6)))

m = Model("read_twice")
product = m.MatMul(m.input(x), w)
show(m, (m.Relu(product), (x @ w).clip(0)), (product, x @ w))

m = Model("relu_before_add")
show(m, (m.Add(m.Relu(m.MatMul(m.input(x), w)), bias), (x @ w).clip(0) + bias))

m, half = Model("half_weights"), w.astype(np.float16)
show(m, (m.MatMul(m.input(x), m.Cast(half, to=TensorProto.FLOAT)),
         x @ half.astype(f32)))

wq = integers(20, 6)
scales = f32(np.arange(1, 7) / 512)
zeros = np.int8([0, 1, 2, -3, 4, 5])
m = Model("weights_only")
weights = m.Transpose(m.DequantizeLinear(wq.T, scales, zeros, axis=0))
show(m, (m.MatMul(m.input(x), weights), x @ dequantize(wq, scales, zeros)))

m, along_k = Model("scales_along_k"), f32(np.arange(1, 21) / 1024)
weights = m.DequantizeLinear(wq, along_k, axis=0)
show(m, (m.MatMul(m.input(x), weights),
         x @ dequantize(wq, along_k[:, None], 0)))

m = Model("quantized")
xq = integers(3, 20, dtype=np.uint8)
bq = np.int32([9, -900, 0, 5, 70, 1])
layer = m.Gemm(m.DequantizeLinear(m.input(xq), f32(0.02), np.uint8(120)),
               m.DequantizeLinear(wq, scales, zeros),
               m.DequantizeLinear(bq, scales * f32(0.02), axis=0))
sums = (xq.astype(int) - 120) @ (wq.astype(int) - zeros) + bq
show(m, (m.QuantizeLinear(m.Relu(layer), f32(0.05), np.int8(-9)),
         requantize(sums, 0.02, scales, 0.05, -9).clip(-9)))

m = Model("round_trip")
show(m, (m.DequantizeLinear(m.QuantizeLinear(m.input(x), f32(0.5), np.int8(1)),
                            f32(0.5), np.int8(1)),
         dequantize(quantize(x, 0.5, 1), 0.5, 1)))

m = Model("static_shapes")
v = m.input(x)
shape = m.Concat(m.Gather(m.Shape(v), [0]), m.Div(m.Shape(v, start=1), 4), [4],
                 axis=0)
show(m, (m.Reshape(v, shape), x.reshape(3, 5, 4)))

harness.finish()

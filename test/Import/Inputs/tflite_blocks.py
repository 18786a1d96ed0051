"""TFLite's and Circle's 4-bit weights, and their weights in blocks."""
import numpy as np

import harness
from formulas import dequantize, dequantize_blocks, pack, requantize
from harness import block_scales, floats, integers, narrow_integers
from tflite_writer import Model, Tensor, nibbles

f16 = np.float16
N = 19
at = np.int32([3, 0, N - 1, 3])


def by_row(k, count=N, signed=True, zero=0):
    """Weights with that many scales, and their real values."""
    q, scales = narrow_integers(N, k, signed=signed), abs(floats(count)) / 16
    return nibbles(q, scales, zero), dequantize(q.T, scales, zero).T


def blockwise(m, k, size, bits=4, signed=True, has_zeros=False):
    q = narrow_integers(N, k, bits=bits, signed=signed)
    scales = block_scales(N, -(-k // size), dtype=f16) / 2**(bits // 2)
    zeros = narrow_integers(*scales.shape, bits=bits, signed=signed)
    details = m.blockwise(scales, np.int32(zeros) if has_zeros else None,
                          block_size=size)
    return ((nibbles if bits == 4 else Tensor)(q, quantization=details),
            dequantize_blocks(q, scales, zeros * has_zeros, size))


def ggml(k, bits):
    """The scale comes first. With 4 bits, byte i has values i and i + 16."""
    q = narrow_integers(N, k // 32, 32, bits=bits)
    scales = block_scales(N, k // 32, 1, dtype=f16) / 2**(bits // 2)
    data = (q.view(np.uint8) if bits == 8 else
            pack(np.stack([q[..., :16], q[..., 16:]], -1) + 8)[..., 0])
    return (Tensor(np.concatenate([scales.view(np.uint8), data], -1),
                   shape=[N, k], type=f"GGML_Q{bits}_0"),
            dequantize(q, scales, 0).reshape(N, k))


def multiply(m, *weights, dynamic=()):
    for w, real in weights:
        x, bias = floats(3, real.shape[1]), floats(N)
        m.FULLY_CONNECTED(m.input(x, dynamic), w, bias,
                          gives=x @ real.T + bias)


def look_up(m, *tables):
    i = m.input(at, [0])
    for table, real in tables:
        m.EMBEDDING_LOOKUP(i, table, gives=real[at])


m = Model("products")
multiply(m, by_row(40), by_row(40, 1), blockwise(m, 64, 32),
         blockwise(m, 64, 16, has_zeros=True), blockwise(m, 64, 32, bits=8))
m.check()
harness.check_only_products(m.path, 5)

# With an odd K, every other row starts within a byte.
m = Model("odd_rows")
multiply(m, by_row(21), blockwise(m, 35, 16), dynamic=[0])
m.check()

m, x = Model("quantized_input"), integers(3, 21)
v = m.input(Tensor(x, 0.02, -5), [0])
for count in (1, N):
    q, scales = narrow_integers(N, 21), abs(floats(count)) / 16
    bias = np.int32(integers(N))
    sums = (x.astype(int) + 5) @ q.T + bias
    m.FULLY_CONNECTED(v, nibbles(q, scales), Tensor(bias, scales * 0.02),
                      gives=Tensor(requantize(sums, 0.02, scales, 0.05, 3),
                                   0.05, 3))
m.check(atol=1)

m = Model("look_ups")
look_up(m, by_row(21), by_row(8, 1), blockwise(m, 64, 32))
m.check()

m = Model("other_readers")
w, real = by_row(5)
m.DEQUANTIZE(w, gives=real)
w, real = blockwise(m, 32, 16)
m.GATHER(w, m.input(at), gives=real[at])
x = floats(2, 3, 32)
m.BATCH_MATMUL(m.input(x), w, gives=x @ real.T, BatchMatMul={"adj_y": True})
m.check()

m = Model("dequantized_blocks")
w, real = blockwise(m, 32, 16)
m.DEQUANTIZE(w, gives=real)
m.check()

m = Model("circle_products")
multiply(m, ggml(64, 4), ggml(64, 8), by_row(40, 1, signed=False),
         by_row(40, signed=False, zero=narrow_integers(N, signed=False)),
         blockwise(m, 64, 32, signed=False, has_zeros=True))
harness.check(m.save_as_circle(), m.inputs, m.expected, m.ways)
harness.check_only_products(m.save_as_circle(), 5)

m = Model("circle_look_ups")
look_up(m, by_row(21, signed=False, zero=8))
for table, real in (ggml(64, 4), ggml(32, 8)):
    m.GATHER(table, m.input(at), gives=real[at])
harness.check(m.save_as_circle(), m.inputs, m.expected, m.ways)

x, q, scales = floats(2, 32), narrow_integers(3, 32), floats(3, 2, dtype=f16)


def with_details(*parameters, **sizes):
    return lambda m: nibbles(q, quantization=m.blockwise(*parameters, **sizes))


for name, build, words in [
    ("short_nibbles", lambda m: Tensor(q[:, :15], 1, shape=[3, 32],
                                       type="INT4"), "45 bytes of data"),
    ("zero_range", lambda m: nibbles(q, 1, 8), "no value of 4 bits"),
    ("short_scales", with_details(scales[:2], block_size=16), "4 scales"),
    ("no_block_size", with_details(scales), "blocks are empty"),
    ("square_blocks", with_details(scales, block_shape=[3, 16]),
     "last axis alone"),
    ("no_scales", with_details(None, block_size=16), "no tensor -1"),
    ("float_blocks", lambda m: Tensor(
        x, quantization=m.blockwise(scales, block_size=16)), "4 or 8 bits"),
    ("short_ggml", lambda m: Tensor(q[:, :17], shape=[3, 32],
                                    type="GGML_Q4_0"), "whole blocks"),
]:
    m = Model(name)
    m.FULLY_CONNECTED(m.input(x), build(m), gives=x[:, :3])
    m.refused(words)

m = Model("given_nibbles")
m.DEQUANTIZE(m.input(nibbles(q, 1)), gives=x)
m.refused("'t0'", "4 bits")
harness.finish()

"""ONNX's weights in blocks, and its 4-bit tensors."""
import numpy as np
from onnx import TensorProto

import harness
from formulas import dequantize, dequantize_blocks, pack
from harness import block_scales, floats, generator, narrow_integers
from onnx_writer import Model, nibbles

f16, f32 = np.float16, np.float32
MICROSOFT = "com.microsoft"
N = 19


def packed_rows(k, size, bits, zeros_as=None, dtype=f32):
    """The integers, scales and zero points, and the real values."""
    count = -(-k // size)
    q = narrow_integers(N, k, bits=bits, signed=False)
    scales = block_scales(N, count, dtype=dtype) / 2**(bits // 2)
    zeros = narrow_integers(N, count, bits=bits, signed=False)
    if zeros_as == "fractions":
        zeros = zeros + dtype(floats(N, count))
    given = ("" if zeros_as is None else
             pack(zeros, bits) if zeros_as == "bytes" else dtype(zeros))
    return q, scales, given, dequantize_blocks(
        q, scales, zeros if zeros_as else 2**(bits - 1), size)


def n_bits(m, x, size, bits, zeros_as=None, dynamic=(), level=0, seen=None):
    """A MatMulNBits and its result. It computes with `seen` in x's place."""
    k, bias = x.shape[-1], floats(N, dtype=x.dtype)
    q, scales, zeros, real = packed_rows(k, size, bits, zeros_as, x.dtype.type)
    order = np.int32(np.arange(k) // size) if zeros_as == "floats" else ""
    # What fills the last block must not count.
    q = np.pad(q, [(0, 0), (0, -k % size)], constant_values=1)
    y = m.MatMulNBits(m.input(x, dynamic), pack(q.reshape(N, -1, size), bits),
                      scales.flatten(), zeros, order, bias, K=k, N=N,
                      bits=bits, block_size=size, accuracy_level=level,
                      domain=MICROSOFT)
    return y, ((x if seen is None else seen) @ real.T + bias).astype(x.dtype)


def in_blocks(m, shape, axis, size, bits=4, signed=True, has_zeros=True,
              dtype=f32):
    """The operands of a DequantizeLinear, and the real values."""
    counts = list(shape)
    counts[axis] = -(-shape[axis] // size)
    q, zeros = (narrow_integers(*sizes, bits=bits, signed=signed)
                for sizes in (shape, counts))
    scales = block_scales(*counts, dtype=dtype) / 2**(bits // 2)
    stored = nibbles if bits == 4 else np.asarray
    operands = [stored(q), scales, stored(zeros) if has_zeros else ""]
    real = dequantize_blocks(q, scales, zeros * has_zeros, size, axis)
    return [m.operand(each) for each in operands], real.astype(dtype)


def dequantized(m, shape, axis, size, **how):
    operands, real = in_blocks(m, shape, axis, size, **how)
    return m.DequantizeLinear(*operands, axis=axis, block_size=size), real


m = Model("n_bits")
m.check(*[n_bits(m, floats(3, 48), 16, bits, zeros_as) for bits in (2, 4, 8)
          for zeros_as in (None, "bytes", "floats", "fractions")])
harness.check_only_products(m.path, 12)

m = Model("n_bits_shapes")
m.check(n_bits(m, floats(7), 32, 4),
        n_bits(m, floats(1, 300), 256, 4, "bytes"),
        n_bits(m, floats(2, 5, 65), 32, 4, "bytes", dynamic=[0, 1]))

m = Model("n_bits_f16")
m.check(n_bits(m, floats(3, 64, dtype=f16), 32, 4, "floats"), rtol=1e-3)

# No value is near a tie, and the largest of each block is 127 steps.
m, steps = Model("n_bits_rounded"), generator.integers(-126, 127, (5, 3, 32))
steps[..., 0] = 127
unit, noise = abs(floats(5, 3, 1)) / 127, floats(5, 3, 32) / 5 * (steps < 127)
x, seen = (f32(each * unit).reshape(5, 96) for each in (steps + noise, steps))
m.check(*[n_bits(m, x, 32, bits, zeros_as, [0], level=4, seen=seen)
          for bits, zeros_as in [(4, None), (4, "bytes"), (8, "bytes"),
                                 (4, "fractions")]])

m, at, pairs = Model("gather"), np.array([[0, -1, 3], [-N, 3, N - 1]]), []
i = m.input(at, [0])
for bits in (4, 8):
    for zeros_as in (None, "bytes"):
        q, scales, zeros, real = packed_rows(40, 16, bits, zeros_as)
        pairs.append((m.GatherBlockQuantized(
            pack(q, bits), i, scales, zeros, bits=bits, block_size=16,
            domain=MICROSOFT), real[at]))
for shape, axis, along, how in [
    ((N, 33), 1, 0, {"has_zeros": False}),
    ((N, 33), 1, 0, {"has_zeros": False, "signed": False}),
    ((N, 3, 32), -1, 0, {"signed": False, "dtype": f16}),
    ((33, N), 0, 1, {}),
    ((N, 3), 0, 0, {}),
]:
    (q, *parameters), real = in_blocks(m, shape, axis, 16, **how)
    pairs.append((m.GatherBlockQuantized(
        q, i, *parameters, block_size=16, quantize_axis=axis,
        gather_axis=along, domain=MICROSOFT), real.take(at, along)))
m.check(*pairs)

# A model's embeddings may be the weights of its last product.
m, x = Model("tied", domain=MICROSOFT), floats(2, 64)
q, scales, zeros, real = packed_rows(64, 32, 4, "bytes")
w = m.operand(pack(q.reshape(N, 2, 32)))
m.check((m.MatMulNBits(m.input(x), w, scales, zeros, K=64, N=N, block_size=32),
         x @ real.T),
        (m.GatherBlockQuantized(m.Reshape(w, [N, 32], domain=""), m.input(at),
                                scales, zeros, block_size=32), real[at]))

m, x, bias, pairs = Model("products", 21), floats(3, 64), floats(N), []
v = m.input(x)
for bits in (4, 8):
    for signed in (False, True):
        how = {"bits": bits, "signed": signed}
        w, real = dequantized(m, (64, N), 0, 16, has_zeros=False, **how)
        pairs.append((m.MatMul(v, w), x @ real))
        w, real = dequantized(m, (N, 64), 1, 32, **how)
        pairs.append((m.Gemm(v, w, bias, transB=1), x @ real.T + bias))
w, real = dequantized(m, (N, 64), -1, 32)
m.check(*pairs, (m.MatMul(v, m.Transpose(w)), x @ real.T))
harness.check_only_products(m.path, 9)

m, x = Model("odd_blocks", 21), floats(3, 35)
v = m.input(x, [0])
m.check(*[(m.MatMul(v, w), x @ real) for w, real in [
    dequantized(m, (35, N), axis, size)
    for axis, size in [(0, 16), (0, 3), (0, 64), (1, 8)]]])

m = Model("other_readers", 21)
table, real = dequantized(m, (N, 35), 1, 16)
m.check((m.Gather(table, m.input(at)), real[at]),
        (m.Gather(table, m.input(at), axis=1), real[:, at]),
        (table, real),
        dequantized(m, (3, 5, 3), 1, 2, signed=False, dtype=f16))

m, q, scales = Model("no_blocks", 21), narrow_integers(3, 5), abs(floats(5))
zeros = narrow_integers(5, signed=False)
in_fields = TensorProto(dims=[3, 5], data_type=22,
                        int32_data=pack(q.flatten()).tolist())
blocks = block_scales(3, 2)
m.check((m.DequantizeLinear(in_fields, f32(0.5)), f32(q / 2)),
        (m.DequantizeLinear(nibbles(np.uint8(q + 8)), scales, nibbles(zeros)),
         dequantize(q + 8, scales, zeros)),
        (m.DequantizeLinear(nibbles(q), m.input(blocks), block_size=4),
         dequantize_blocks(q, blocks, 0, 4)))

x, w, scales = floats(2, 32), np.zeros((3, 2, 8), np.uint8), floats(6)
for name, operands, attributes, words in [
    ("short_weights", [w[:2], scales], {}, "not the bytes of 96 values"),
    ("short_scales", [w, scales[:5]], {}, "5 scales"),
    ("short_zeros", [w, scales, w[0, 0, :2]], {}, "2 bytes of zero points"),
    ("nan", [w, scales, f32([np.nan] * 6)], {}, "a zero point is"),
    ("infinite_scale", [w, scales * f32("inf")], {}, "a scale is"),
    ("g_idx", [w, scales, "", np.zeros(32, np.int32)], {}, "g_idx"),
    ("three_bits", [w, scales], {"bits": 3}, "3 bits"),
    ("block_size", [w, scales], {"block_size": 24}, "power of two"),
    ("k_differs", [w, scales], {"K": 31}, "32 columns, but K is 31"),
]:
    m = Model(name, domain=MICROSOFT)
    attributes = {"K": 32, "N": 3, "block_size": 16} | attributes
    m.refused(m.MatMulNBits(m.input(x), *operands, **attributes), words)

for name, build, words in [
    ("cast_nibbles", lambda m: m.Cast(nibbles(q), to=1),
     "only DequantizeLinear"),
    ("to_nibbles",
     lambda m: m.QuantizeLinear(m.input(x), f32(1), output_dtype=22), "4-bit"),
    ("short_nibbles", lambda m: m.DequantizeLinear(
        TensorProto(dims=[7], data_type=22, raw_data=b"abc"), f32(1)),
     "3 bytes"),
    ("wider_zero", lambda m: m.DequantizeLinear(
        nibbles(q), f32(1), np.int8(100)), "zero points have 8"),
    ("scale_shape",
     lambda m: m.DequantizeLinear(nibbles(q), blocks, block_size=2),
     "an element for each block"),
    ("given_weights", lambda m: m.MatMulNBits(
        m.input(x), m.input(w), scales, K=32, N=3, block_size=16,
        domain=MICROSOFT), "weights must be constant"),
]:
    m = Model(name, 21)
    m.refused(build(m), words)

m = Model("only_its_shape")
y = n_bits(m, floats(2, 32), 16, 4)[0]
m.check((m.Shape(m.Neg(m.Neg(m.Neg(y)))), np.int64([2, N])))

m = Model("no_such_row", domain=MICROSOFT)
rows = m.input(np.array([3, -1, -4, 0]), [0])
m.check_as_runtime(
    m.GatherBlockQuantized(nibbles(q), rows, floats(3, 1)),
    *[m.GatherBlockQuantized(
        harness.integers(3, 6 * bits, dtype="B"), rows, floats(3, 3),
        harness.integers(3, bits // 2, dtype="B"), bits=bits,
        block_size=16)
      for bits in (2, 4)])
harness.finish()

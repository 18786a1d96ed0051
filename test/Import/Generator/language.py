"""Recipes for language models' weights in blocks and grouped attention."""
import numpy as np

from graph import Unfit
from recipes import axis_of, flags, indices, recipe


def random_bytes(g, *shape):
    return g.constant(g.random.integers(0, 256, shape), np.uint8)


def block_scales(g, shape, dtype):
    return g.constant(g.numbers(shape, dtype) / 64)


@recipe()
def packed_product(g):
    x = g.some("f", range(1, 4))
    if x.value.size == 0:
        raise Unfit
    bits, size = g.pick([2, 4, 4, 8]), g.pick([16, 16, 32, 128])
    k, n = x.shape[-1], g.between(1, 40)
    count = -(-k // size)
    zeros = random_bytes(g, n, -(-count * bits // 8)) if g.chance() else None
    g.add("MatMulNBits", x, random_bytes(g, n, count, size * bits // 8),
          block_scales(g, [n, count], x.dtype), zeros, None,
          g.shaped([n], x.dtype) if g.chance() else None, K=k, N=n, bits=bits,
          block_size=size, domain="com.microsoft")


@recipe()
def packed_rows(g):
    bits, rows, count = g.pick([4, 8]), g.between(1, 9), g.between(1, 4)
    # ONNX Runtime misreads rows of zero points that end within a byte.
    has_zeros = count * bits % 8 == 0 and g.chance()
    g.add("GatherBlockQuantized", random_bytes(g, rows, count * 2 * bits),
          g.given(indices(g, rows, [g.between(1, 5)] * g.between(0, 2))),
          block_scales(g, [rows, count], np.float32),
          *[random_bytes(g, rows, count * bits // 8)] * has_zeros, bits=bits,
          block_size=16, domain="com.microsoft")


@recipe()
def dequantized_blocks(g):
    x = g.some("f", [2])
    if x.value.size == 0 or g.opset < 21:
        raise Unfit
    shape, axis = [x.shape[1], g.between(1, 20)], axis_of(g, 2)
    size, counts, dtype = g.pick([2, 3, 8, 16]), list(shape), g.pick("bB")
    counts[axis] = -(-shape[axis] // size)
    w = g.add("DequantizeLinear", g.constant(g.numbers(shape, dtype)),
              block_scales(g, counts, x.dtype),
              *[g.constant(g.numbers(counts, dtype))] * g.chance(), axis=axis,
              block_size=size)
    g.add("MatMul", x, w)


@recipe()
def group_query(g):
    shared, count, past = g.between(1, 2), g.between(1, 5), g.between(0, 4)
    heads, dtype = shared * g.between(1, 3), np.dtype(g.pick("ffe"))
    batch = 1 if past and count > 1 else g.between(1, 3)
    widths = [heads + 2 * shared] if g.chance() else [heads, shared, shared]
    parts = [g.shaped([batch, count, 16 * n], dtype) for n in widths]
    earlier = [g.shaped([batch, shared, past, 16], dtype) for _ in "kv"]
    tables = [g.constant(g.numbers([9, 8], dtype) / 2)
              for _ in "cs" * g.chance()]
    g.add("GroupQueryAttention", *parts, *[None] * (3 - len(parts)), *earlier,
          g.given(np.full(batch, past + count - 1, np.int32)),
          g.given(np.int32(past + count)), *tables, outputs=3, num_heads=heads,
          kv_num_heads=shared, do_rotary=len(tables) // 2,
          local_window_size=g.pick([-1, 1, 3]), softcap=g.pick([0.0, 2.0]),
          domain="com.microsoft", **flags(g, "rotary_interleaved"))

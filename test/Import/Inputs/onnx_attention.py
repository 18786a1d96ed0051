"""Attention's masks, each against ONNX's reference or ONNX Runtime."""
import numpy as np

import harness
from formulas import merge_heads
from harness import booleans, floats
from onnx_writer import Model

MICROSOFT = "com.microsoft"
f32, i32 = np.float32, np.int32
q, k, v = floats(2, 4, 3, 16), floats(2, 2, 5, 16), floats(2, 2, 5, 16)
mask = booleans(2, 1, 3, 5)
mask[0, 0, 1] = False
bias = np.where(mask, floats(2, 1, 3, 5), -np.inf).astype(f32)

m = Model("standard", 25)
qkv = [m.input(array, [0, 2]) for array in (q, k, v)]
lengths, past = m.input(np.array([2, 4]), [0]), floats(2, 2, 2, 2, 16)
m.check_as_reference(
    m.Attention(*qkv, m.input(mask, [0, 2, 3])),
    m.Attention(*qkv, m.input(mask[..., :4]), is_causal=1),
    m.Attention(*qkv, np.where(mask, 0, np.finfo(f32).min), softcap=2.0),
    m.Attention(*qkv, "", "", "", lengths, is_causal=1),
    m.Attention(*qkv, "", "", "", lengths, left_window_size=1),
    m.Attention(*qkv, left_window_size=0, right_window_size=1),
    m.Attention(*qkv, "", *past, is_causal=1, left_window_size=2),
    *[m.Attention(*qkv, m.input(bias), softcap=2.0, outputs=4,
                  qk_matmul_output_mode=mode)[3] for mode in (1, 2, 3)])

# The reference caps these too, where the specification has them raw.
m = Model("raw_scores", 23)
m.check((m.Attention(m.input(q), k, v, bias, softcap=2.0, outputs=4)[3],
         q @ k.repeat(2, 1).swapaxes(2, 3) / 4))

# A query that sees no key gives zeros, whatever it holds. Another keeps a NaN.
m, spoilt = Model("blind", 23), q.copy()
spoilt[0, :, 1] = spoilt[1, 0, 0] = np.nan
seen = mask | (np.arange(2) == 1).reshape(2, 1, 1, 1)
m.check_as_reference(m.Attention(m.input(spoilt), k, v, m.input(seen)))

m = Model("unidirectional", domain=MICROSOFT)
keys, values = (m.input(merge_heads(part), [1]) for part in (k, v))
m.check_as_runtime(*[
    m.MultiHeadAttention(m.input(floats(2, count, 32), [1]), keys, values, "",
                         *padding, num_heads=2, unidirectional=1)
    for count in (1, 3, 5) for padding in ([], [i32([4, 2])])])


def grouped(m, count, added, past, lasts, *more, **attributes):
    return m.GroupQueryAttention(
        m.input(floats(len(lasts), count, 64), [1]),
        *[m.input(floats(len(lasts), added, 32), [1]) for _ in "kv"],
        *[m.input(floats(len(lasts), 2, past, 16), [2]) for _ in "kv"],
        m.input(i32(lasts)), m.input(np.array(past + added, i32)), *more,
        num_heads=4, kv_num_heads=2, outputs=3, **attributes)[0]


m, tables = Model("grouped", domain=MICROSOFT), floats(2, 12, 8)
blind = floats(1, 1, 2, 5)
blind[0, 0, 0] = -np.inf
m.check_as_runtime(
    grouped(m, 4, 4, 0, [3, 1]), grouped(m, 4, 4, 0, [3, 1], causal=0),
    grouped(m, 2, 2, 3, [4], causal=0),
    grouped(m, 1, 0, 6, [5], *tables, do_rotary=1),
    grouped(m, 2, 0, 6, [5], *tables, do_rotary=1, local_window_size=3),
    grouped(m, 3, 3, 0, [2, 2], *tables,
            m.input(np.array([[5, 9, 2], [7, 1, 3]])), do_rotary=1),
    grouped(m, 2, 2, 3, [4], "", "", "", m.input(blind)),
    grouped(m, 2, 2, 3, [4], "", "", "", floats(1, 4, 2, 5), softcap=1.5))

# ONNX Runtime has these norms on GPUs alone, so it gets them spelt out.
models = Model("fused_norms", 23), Model("spelt_norms", 23)
arrays, weights = [merge_heads(part[:, :, :3]) for part in (q, k, v)], floats(
    2, 16)
for m in models:
    parts, norms = [m.input(array, [1]) for array in arrays], [*weights]
    if m is models[1]:
        parts[:2], norms = [m.Reshape(m.RMSNormalization(
            m.Reshape(part, [2, 3, -1, 16]), weight, epsilon=epsilon),
            [2, 3, -1]) for part, weight, epsilon
            in zip(parts, weights, (0.5, 0.25))], []
    m.result = m.GroupQueryAttention(
        *parts, "", "", i32([2, 2]), i32(3), *tables, *[""] * 5, *norms,
        num_heads=4, kv_num_heads=2, do_rotary=1, qk_norm_epsilon=0.5,
        k_norm_epsilon=0.25, outputs=3, domain=MICROSOFT)[0]
models[0].check((models[0].result,
                 *models[1].run_in_runtime(models[1].result)))

m = Model("too_few_keys", domain=MICROSOFT)
m.fails(grouped(m, 3, 2, 4, [5]), "a new key for each query")
harness.finish()

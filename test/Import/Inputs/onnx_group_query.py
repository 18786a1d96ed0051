"""com.microsoft's GroupQueryAttention."""
import numpy as np

import harness
from formulas import hidden_unless, merge_heads, rotate, softmax
from harness import COMPILED, DYNAMIC, floats, generator
from onnx_writer import Model

MICROSOFT = "com.microsoft"
BATCH, HEADS, SHARED, WIDTH = 2, 4, 2, 16


def layer(m, count, past=None, packed=False, pairs=0, positions=None,
          bias=None, sinks="", last=None, total=None, dynamic=False,
          **attributes):
    """The three outputs, each with what it must hold."""
    def given(array, *axes):
        return "" if array is None else m.input(array, axes * dynamic)

    q, k, v = (floats(BATCH, heads, count, WIDTH)
               for heads in (HEADS, SHARED, SHARED))
    parts = [np.hstack([q, k, v])] if packed else [q, k, v]
    operands = [given(merge_heads(part), 1) for part in parts]
    operands += [""] * (3 - len(parts))
    earlier, length = floats(2, BATCH, SHARED, past or 0, WIDTH), count
    operands += ["" if past is None else given(part, 2) for part in earlier]
    length += past or 0
    operands += [given(np.int32(last or [length - 1] * BATCH)),
                 given(np.array(total or length, np.int32))]
    new, tables = np.arange(length - count, length), ["", ""]
    if pairs:
        attributes["do_rotary"], tables = 1, floats(2, 12, pairs)
        angles = tables[:, new if positions is None else positions[:, None]]
        q, k = (rotate(part, *angles, attributes.get("rotary_interleaved"))
                for part in (q, k))
    k, v = np.concatenate([earlier, [k, v]], 3)

    scores = q @ k.repeat(HEADS // SHARED, 1).swapaxes(2, 3)
    scores *= attributes.get("scale", WIDTH ** -0.5)
    if cap := attributes.get("softcap"):
        scores = cap * np.tanh(scores / cap)
    age = new[:, None] - np.arange(length)
    window = attributes.get("local_window_size") or length
    scores += hidden_unless((age >= 0) & (age < window))
    shares = softmax(scores if bias is None else scores + bias)
    outputs = m.GroupQueryAttention(
        *operands, *tables, given(positions, 1), given(bias, 2, 3), sinks,
        outputs=3, num_heads=HEADS, kv_num_heads=SHARED, domain=MICROSOFT,
        **attributes)
    return list(zip(outputs, [
        merge_heads(shares @ v.repeat(HEADS // SHARED, 1)), k, v]))


m = Model("pasts")
m.check(*layer(m, 3), *layer(m, 3, 0, packed=True), *layer(m, 1, 5))

m = Model("rotary")
m.check(*layer(m, 3, 2, pairs=8),
        *layer(m, 3, packed=True, pairs=4, rotary_interleaved=1),
        *layer(m, 2, 3, pairs=8, positions=generator.integers(0, 12, (2, 2))))

m = Model("scores")
m.check(*layer(m, 5, local_window_size=2, softcap=1.5),
        *layer(m, 1, 5, local_window_size=3, scale=0.4),
        *layer(m, 2, 3, bias=floats(1, HEADS, 2, 5)))

for count, past in [(3, 0), (1, 4)]:
    m = Model(f"state_{past}")
    pairs = layer(m, count, past, packed=True, pairs=8, dynamic=True)
    m.check(*pairs, flags=[f"--state=x{index}={pairs[index][0]}"
                           for index in (1, 2)])

# Values decide the form, so the runtime itself says what is right.
for name, count, past, how in [
    ("spare_room", 1, 5, {"total": 3, "last": [2, 2], "pairs": 8}),
    ("ragged", 1, 5, {"last": [5, 3], "pairs": 8, "local_window_size": 3}),
    ("prompt_with_room", 3, 6, {"total": 3, "last": [2, 2], "dynamic": True}),
    ("smooth", 2, None, {"smooth_softmax": 1}),
    ("sinks", 1, 3, {"sinks": floats(HEADS)}),
]:
    m = Model(name)
    m.ways = [COMPILED, DYNAMIC]
    m.check_as_runtime(*dict(layer(m, count, past, **how)))

for name, how, words in [
    ("too_long", {"last": [5, 6]}, "total_sequence_length is 6"),
    ("negative", {"last": [5, -1]}, "seqlens_k has -1"),
    ("no_such_past", {"total": 9, "last": [8, 5]}, "seqlens_k has 8"),
]:
    m = Model(name)
    m.ways = [COMPILED]
    m.fails(layer(m, 1, 5, **how)[0][0], words)

m = Model("empty_window")
m.refused(layer(m, 2, local_window_size=0)[0][0], "local_window_size")

m = Model("uneven_heads", domain=MICROSOFT)
m.refused(m.GroupQueryAttention(m.input(floats(1, 1, 56)), num_heads=3,
                                kv_num_heads=2), "3 heads cannot share 2")
harness.finish()

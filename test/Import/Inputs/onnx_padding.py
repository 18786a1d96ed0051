"""Work that a mask hides is left out, and no result shows it."""
import numpy as np

import harness
from harness import floats
from onnx_writer import Model

f32 = np.float32
LOWEST, WIDTH = np.finfo(f32).min, 16

# Padding behind, in front, within, everywhere and nowhere.
MARKS = np.ones((5, 40), f32)
MARKS[0, 7:] = MARKS[1, :25] = MARKS[2, 9:31] = MARKS[3] = 0


def layer(m, x):
    return m.MatMul(x, floats(WIDTH, WIDTH) / f32(WIDTH))


def heads(m, x, order=(0, 2, 1, 3)):
    return m.Transpose(m.Reshape(x, [0, 0, 2, WIDTH // 2]), perm=order)


def unit(m, x):
    """Of a row of zeros, NaN."""
    return m.Div(x, m.ReduceL2(x, axes=[-1]))


def gaps(m, marks):
    return m.Unsqueeze(m.Mul(m.Sub(f32(1), marks), LOWEST), [1, 2])


def encoder(m, x, marks, keys=None, values=None, scores=None):
    """The last three are further steps on the way."""
    def step(more, tensor):
        return more(m, tensor) if more else tensor

    for _ in range(2):
        raw = m.MatMul(heads(m, layer(m, x)),
                       heads(m, step(keys, layer(m, x)), (0, 2, 3, 1)))
        shares = m.Softmax(m.Add(step(scores, raw), gaps(m, marks)))
        mixed = m.MatMul(shares, heads(m, step(values, layer(m, x))))
        mixed = m.Reshape(m.Transpose(mixed, perm=(0, 2, 1, 3)), [0, 0, WIDTH])
        x = m.Add(x, layer(m, mixed))
    return x


def first(m, x, marks):
    return m.Gather(x, 0, axis=1)


def last(m, x, marks):
    return m.Gather(x, -1, axis=1)


def pooled(m, x, marks):
    return m.ReduceSum(m.Mul(x, m.Unsqueeze(marks, [2])), [1])


def of_units(m, x, marks):
    return pooled(m, unit(m, layer(m, x)), marks)


def unweighted(m, x, marks):
    return m.ReduceSum(x, [1])


def causal(m, scores):
    return m.Where(np.tri(MARKS.shape[1], dtype=bool), scores, LOWEST)


for name, head, steps in [
    ("first", first, {}), ("last", last, {}), ("pooled", pooled, {}),
    ("unweighted", unweighted, {}), ("unit_results", of_units, {}),
    ("unit_keys", first, {"keys": unit}),
    ("unit_values", first, {"values": unit}),
    ("causal", first, {"scores": causal}),
]:
    m = Model(name)
    x = m.input(floats(*MARKS.shape, WIDTH), [0, 1])
    marks = m.input(MARKS, [0, 1])
    m.check_as_runtime(head(m, encoder(m, x, marks, **steps), marks))

# One text under all the masks needs each position that any of them keeps.
m = Model("broadcast")
x = m.input(floats(1, MARKS.shape[1], WIDTH), [0, 1])
marks = m.input(MARKS[:3], [0, 1])
m.check_as_runtime(first(m, encoder(m, x, marks), marks))

# A NaN shows whether a position is read: every product would pass it on.
for head in first, pooled:
    m = Model(f"skipped_{head.__name__}")
    tokens = floats(*MARKS.shape, WIDTH)
    marks = m.input(MARKS, [0, 1])
    y = head(m, encoder(m, m.input(tokens, [0, 1]), marks), marks)
    expected = m.run_in_runtime(y)
    tokens[0, 7:] = tokens[1, 1:25] = tokens[2, 9:31] = np.nan
    harness.check(m.path, m.inputs, expected,
                  [harness.COMPILED, harness.DYNAMIC])

# Neither mask hides all keys from an early query, but both together do. It
# then takes an equal share of those that only one hides.
length = 200
future, padding = ~np.tri(length, dtype=bool), np.arange(length) < 40
masks = [lambda m, scores: m.Where(future, LOWEST, scores),
         lambda m, scores: m.Add(scores, m.input(
             np.tile(padding * LOWEST, (length, 1))))]
for name, order in ("causal_first", masks), ("padding_first", masks[::-1]):
    m = Model(name)
    scores = m.MatMul(m.input(floats(2, length, 8)),
                      m.input(floats(2, 8, length)))
    for mask in order:
        scores = mask(m, scores)
    m.check_as_runtime(m.MatMul(m.Softmax(scores),
                                m.input(floats(2, length, 8))))
harness.finish()

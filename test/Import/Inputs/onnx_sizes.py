"""Sizes that come from values, and branches that differ."""
import numpy as np
import onnx
from onnx import helper
from onnx.helper import make_node

import harness
from harness import floats
from onnx_writer import Model

f32 = np.float32
x = floats(5, 3, 4)

for name, bound in [("some", 0.5), ("none", 9), ("all", -9)]:
    m = Model(f"select_{name}")
    v, weights = m.input(x, [0]), floats(4, 20)
    mask = m.Greater(v, m.input(f32(bound)))
    keep = x[:, 0, 0] > bound
    rows = m.Compress(v, m.input(keep, [0]), axis=0)
    m.check((m.NonZero(mask), np.array(np.nonzero(x > bound))),
            (m.Softmax(m.MatMul(rows, weights)),
             (lambda e: e / e.sum(-1, keepdims=True))(
                 np.exp(x[keep] @ weights))),
            (m.ReduceSum(rows, [0]), x[keep].sum(0, keepdims=True)))

m, numbers = Model("unique"), harness.integers(700) // 4
values, firsts, inverse, counts = np.unique(numbers, True, True, True)
m.check(*zip(m.Unique(m.input(numbers, [0]), outputs=4),
             (values, firsts, inverse, counts)),
        (m.Unique(m.input(numbers), sorted=0), numbers[np.sort(firsts)]),
        (m.Unique(m.input(numbers[:0], [0])), numbers[:0]))

m = Model("by_data")
v = m.input(x, [0])


def given(*numbers):
    return m.input(np.array(numbers))


m.check((m.Reshape(v, given(0, -1, 2)), x.reshape(5, 6, 2)),
        (m.Slice(v, given(1, -2), given(99, -1)), x[1:, -2:-1]),
        (m.Expand(v, given(2, 1, 1, 1)), np.stack([x, x])),
        (m.Tile(v, given(1, 2, 3)), np.tile(x, (1, 2, 3))),
        (m.Pad(v, given(0, 1, 0, 2, 0, 0)),
         np.pad(x, [(0, 2), (1, 0), (0, 0)])),
        (m.TopK(v, given(2), outputs=2)[0], np.sort(x)[..., :1:-1]),
        (m.Range(*(m.input(np.array(n)) for n in (9, -3, -5))),
         np.arange(9, -3, -5)))

# More than a session's first workspace holds.
m = Model("grows")
m.ways = [harness.COMPILED]
count = m.input(np.array(6_000_000))
m.check((m.Range(0, count, 1), np.arange(6_000_000)))

for name, shape, words in [("negative", [-2, 1], "negative"),
                           ("wraps", [2**32, 2**32], "limit"),
                           ("endless", [2**41, 1], "limit"),
                           ("no_memory", [2**19, 2**19], "memory")]:
    m = Model(f"size_{name}")
    m.ways = [harness.COMPILED]
    ones = m.Expand(m.input(f32(1)), given(*shape))
    m.fails(m.ReduceSum(ones) if name == "endless"
            else m.Flatten(ones, axis=0), words)

for shape in [(), (4,), (2, 3, 4)]:
    m = Model(f"rank_{len(shape)}_from_the_call")
    v = m.input(floats(*shape), range(len(shape)))
    m.graph.input[0].type.tensor_type.ClearField("shape")
    m.check((m.Shape(v), np.array(shape, np.int64)), (m.Neg(v), -m.inputs[0]))


def side(*nodes):
    return helper.make_graph(nodes, "side", [],
                             [onnx.ValueInfoProto(name=nodes[-1].output[0])])


for taken in (False, True):
    m = Model(f"sides_of_two_sizes_{taken}")
    v, flag = m.input(x, [0]), m.input(np.array(taken))
    twice = m.If(flag, else_branch=side(make_node("Neg", [v], ["a"])),
                 then_branch=side(make_node("Concat", [v, v], ["b"], axis=0)))
    found = m.If(flag, then_branch=side(make_node("Relu", [v], ["c"]),
                                        make_node("NonZero", ["c"], ["d"])),
                 else_branch=side(make_node("NonZero", [v], ["e"])))
    m.check((m.Abs(twice), abs(np.concatenate([x] * (1 + taken)))),
            (m.Neg(found), -np.array(np.nonzero(x.clip(0) if taken else x))))


def squeezed_if_one(m, v, axis=0):
    """As PyTorch exports `squeeze` of an open size."""
    name = f"side{len(m.graph.node)}"
    return m.If(m.Equal(m.Gather(m.Shape(v), axis), 1),
                then_branch=side(make_node("Squeeze", [v, m.operand([axis])],
                                           [f"{name}a"])),
                else_branch=side(make_node("Identity", [v], [f"{name}b"])))


# Here --no-specialize shows that one compilation serves both sides.
for part in (x, x[:1], x[:, :1], x[:1, :1]):
    m = Model("ranks_meet_{}_{}".format(*part.shape))
    v = m.input(part, [0, 1])
    once = m.Relu(squeezed_if_one(m, v))
    twice = m.Add(squeezed_if_one(m, once, -2), m.ReduceMax(v, keepdims=0))
    rank = m.Size(m.Shape(once))
    m.check((m.Reshape(twice, [-1, 4]),
             part.clip(0).reshape(-1, 4) + part.max()),
            (rank, np.array(2 + (len(part) > 1))))
    assert "fixed sizes" not in harness.program(m.path)

for taken in (False, True):
    m = Model(f"ranks_by_a_value_{taken}")
    v = m.input(x, [0])
    y = m.If(m.input(np.array(taken)),
             then_branch=side(make_node("Flatten", [v], ["a"])),
             else_branch=side(make_node("Neg", [v], ["b"])))
    m.check((m.Reshape(y, [-1]), (x if taken else -x).ravel()))
m.graph.ClearField("output")
m.refused(y, "one type and rank")

# No tensor can be as long as these ends, so the slice's size is the input's.
m, wide = Model("far_ends"), floats(3, 2048)
m.check((m.Slice(m.input(wide, [0]), np.array([0, 1]),
                 np.array([10**9, 2**31 - 1])), wide[:, 1:]))
assert "1000000000" not in harness.program(m.path)

# Older exports join the batch and the heads, and leave the length to a -1.
for rows in (2, 1):
    m, heads = Model(f"batch_times_heads_{rows}"), floats(rows, 3, 5, 4)
    v = m.input(heads, [0])
    batch = m.Shape(v, end=1)
    joined = m.Reshape(v, m.Concat(m.Mul(batch, 3), [-1, 4], axis=0))
    m.check((m.Relu(joined), heads.clip(0).reshape(rows * 3, 5, 4)))
    assert "into tensor<?x5x4xf32>" in harness.program(m.path)

harness.finish()

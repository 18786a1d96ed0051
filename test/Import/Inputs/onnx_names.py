"""Dimensions that share a name, with `?` sizes."""
import numpy as np

import harness
from harness import floats
from onnx_writer import Model


def with_one_name(name, *arrays):
    m = Model(name)
    inputs = [m.input(array, dynamic=[0]) for array in arrays]
    for declared in m.graph.input:
        declared.type.tensor_type.shape.dim[0].dim_param = "tokens"
    return m, inputs


def split_heads(m, x, sizes_from):
    tokens = m.Shape(sizes_from, end=1)
    return m.Reshape(x, m.Concat(tokens, [-1, 4], axis=0))


x, one, table = floats(5, 12), floats(1, 12), floats(9, 12)

# A careless name is no reason to refuse.
m, (a, b) = with_one_name("broadcasts", x, one)
m.check((m.Add(a, b), x + one))

# The count of heads stays static, through a table that is cut to the tokens.
m, (a, b) = with_one_name("heads", x, x)
positions = m.Slice(table, [0], m.Shape(a, end=1))
m.check((split_heads(m, m.Add(a, positions), b),
         (x + table[:5]).reshape(5, 3, 4)))
harness.check_says(m.path, ["--describe", "--json"], '"shape":[null,3,4]')

m, (a, b) = with_one_name("heads_of_other_tokens", x, one)
m.check((split_heads(m, a, b), x.reshape(1, 15, 4)))

# A size that moves to another axis, where a 0 would stand for the 12.
for name, rows in [("moved", x), ("moved_empty", x[:0])]:
    m, (a,) = with_one_name(name, rows)
    moved = m.Reshape(a, m.Concat([-1], m.Shape(a, end=1), axis=0))
    m.check((moved, np.reshape(rows, (-1, len(rows) or 12))))

harness.finish()

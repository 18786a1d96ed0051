"""Recipes for the ops that move elements."""
import numpy as np

from recipes import (FAR, RANKED, axes_of, axis_of, beside, flags, indices,
                     recipe)


@recipe(4)
def transpose(g):
    x = g.some(ranks=range(2, 6))
    g.add("Transpose", x, perm=g.random.permutation(x.rank).tolist(),
          exact=True)


@recipe(4)
def reshape(g):
    x = g.some()
    shape, left = [], x.value.size
    for _ in range(g.between(0, 3)):
        shape.append(g.pick(n for n in range(1, 40) if left % n == 0))
        left //= shape[-1]
    shape.insert(g.between(0, len(shape)), g.pick([left or -1, -1]))
    g.add("Reshape", x, shape, exact=True)


@recipe(2)
def unit_axes(g):
    x = g.some()
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and g.chance(0.6):
        g.add("Squeeze", x, [g.pick(ones)], exact=True)
    elif g.chance():
        g.add("Unsqueeze", x, [axis_of(g, x.rank + 1)], exact=True)
    else:
        g.add("Flatten", x, axis=g.between(-x.rank, x.rank), exact=True)


@recipe(3)
def from_shape(g):
    x = g.some(ranks=RANKED)
    shape = g.add("Shape", x)
    size = g.add("Gather", shape, axis_of(g, x.rank))
    kind = g.between(0, 3)
    if kind == 0:
        g.add("Expand", beside(g, x), shape, exact=True)
    elif kind == 1:
        g.add("Range", g.between(-2, 2), size, g.between(1, 3))
    elif kind == 2:
        front = g.add("Slice", shape, [0], [g.between(0, x.rank)])
        if x.value.size:
            g.add("Reshape", x, g.add("Concat", front, [-1], axis=0),
                  exact=True)
    else:
        end = g.add("Unsqueeze", g.add("Div", size, 2), [0])
        g.add("Slice", x, [0], end, [axis_of(g, x.rank)], exact=True)


@recipe(4)
def part(g):
    x = g.some(ranks=RANKED)
    axes = axes_of(g, x.rank)
    steps = [g.pick([1, 1, 1, 2, 3, -1, -2]) for _ in axes]
    starts = [g.between(-x.shape[a] - 1, x.shape[a]) if g.chance()
              else -(step < 0) for a, step in zip(axes, steps)]
    ends = [g.between(-x.shape[a] - 1, x.shape[a] + 1) if g.chance(0.3)
            else FAR * np.sign(step) for a, step in zip(axes, steps)]
    g.add("Slice", x, starts, ends, axes, steps, exact=True)


@recipe(4)
def join_or_split(g):
    x = g.some(ranks=RANKED)
    axis = axis_of(g, x.rank)
    if g.chance(0.3):
        cut = g.between(0, x.shape[axis])
        g.add("Split", x, [cut, x.shape[axis] - cut], axis=axis, outputs=2,
              exact=True)
        return
    parts = [x]
    for _ in range(g.between(1, 2)):
        shape = list(x.shape)
        shape[axis] = g.pick([shape[axis], g.size()])
        parts.insert(g.between(0, 1), g.shaped(shape, x.dtype))
    g.add("Concat", *parts, axis=axis, exact=True)


@recipe(3)
def extend(g):
    x = g.some(ranks=RANKED)
    mode = g.pick(["constant", "constant", "edge", "reflect", "wrap", "tile"])
    if mode == "tile":
        g.add("Tile", x, [g.pick([1, 1, 2, 3]) for _ in x.shape], exact=True)
    elif x.value.size:
        pads = [g.between(-(mode == "constant" and size > 2), min(size - 1, 3))
                * g.chance() for size in x.shape * 2]
        g.add("Pad", x, pads, *[g.shaped([], x.dtype)] * g.chance(), mode=mode,
              exact=True)


@recipe()
def triangle(g):
    g.add("Trilu", g.some(ranks=range(2, 5)), g.given(g.between(-3, 3)),
          exact=True, **flags(g, "upper"))


@recipe(2)
def gather(g):
    x = g.some(ranks=RANKED)
    axis = axis_of(g, x.rank)
    shape = [g.size() for _ in range(g.between(0, 2))]
    at = g.given(indices(g, x.shape[axis], shape, g.pick("il")))
    if g.chance(0.8):
        g.add("Gather", x, at, axis=axis, exact=True)
    else:
        g.add("OneHot", at, x.shape[axis], g.shaped([2], np.dtype("f")),
              axis=axis_of(g, at.rank + 1), exact=True)


def scatter(g, op, x, at, shape, **how):
    # Without a reduction, ONNX does not say which of two updates stays.
    g.add(op, x, at, g.shaped(shape, x.dtype), exact=True,
          reduction=g.pick(["add", "max", "min", "mul"]), **how)


@recipe(2)
def by_element(g):
    x = g.some(ranks=RANKED)
    axis = axis_of(g, x.rank)
    shape = [g.pick([size, g.between(1, size)]) for size in x.shape]
    if g.chance(0.3):
        order = g.random.random(x.shape).argsort(axis)
        at = g.given(order[tuple(map(slice, shape))])
        g.add("ScatterElements", x, at, g.shaped(shape, x.dtype), axis=axis,
              exact=True)
        return
    shape[axis] = g.size()
    at = g.given(indices(g, x.shape[axis], shape))
    if g.chance() or x.dtype == bool:
        g.add("GatherElements", x, at, axis=axis, exact=True)
    else:
        scatter(g, "ScatterElements", x, at, shape, axis=axis)


@recipe(2)
def by_tuple(g):
    x = g.some("fiu", RANKED)
    gathers = g.chance()
    batch = g.between(0, x.rank - 1) * gathers
    last = g.between(batch + 1, x.rank)
    shape = x.shape[:batch] + [g.between(1, 5) for _ in range(g.between(0, 2))]
    at = g.given(np.stack([indices(g, size, shape)
                           for size in x.shape[batch:last]], -1))
    at.is_fixed = True
    if gathers:
        g.add("GatherND", x, at, batch_dims=batch, exact=True)
    else:
        scatter(g, "ScatterND", x, at, shape + x.shape[last:])

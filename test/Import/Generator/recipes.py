"""Each recipe adds an op, with operands and attributes that suit it."""
import numpy as np

from graph import Unfit

RECIPES = []
RANKED = range(1, 5)
FAR = 2**63 - 1


def recipe(weight=1):
    return lambda function: RECIPES.extend([function] * weight)


def axis_of(g, rank):
    return g.between(-rank, rank - 1)


def axes_of(g, rank):
    axes = g.random.permutation(rank)[:g.between(1, rank)]
    return [int(axis) - rank * g.chance() for axis in axes]


def flags(g, *names):
    return {name: g.between(0, 1) for name in names if g.chance(0.7)}


def broadcastable(g, shape, grows=True):
    shape = [1 if g.chance(0.25) else
             g.size() if size == 1 and grows and g.chance(0.3) else size
             for size in shape]
    return shape[g.between(0, len(shape)):] if g.chance(0.4) else shape


def beside(g, x, exact=False):
    return g.shaped(broadcastable(g, x.shape), x.dtype, exact)


def indices(g, size, shape, dtype=np.int64):
    if size == 0:
        raise Unfit
    return g.random.integers(-size * g.chance(), size, shape).astype(dtype)

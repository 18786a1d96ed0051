"""What Model.trace, check and profile give."""
import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from refops.arrays import Array, as_array, numbers
from refops.errors import InputError, checking


@dataclasses.dataclass(frozen=True)
class Difference:
    name: str
    #: Of the elements that are outside the tolerance.
    count: int
    #: Of any element. Infinite for a NaN on one side, or another shape.
    largest: float
    message: str

    def __str__(self) -> str:
        return self.message


def compare(name: str, ours: Array, theirs: Array, atol: float,
            rtol: float) -> Difference | None:
    heading = f"{name!r} is the first to differ"
    if ours.shape != theirs.shape:
        return Difference(name, ours.size, np.inf, f"{heading}: its shape is "
                          f"{ours.shape}, not {theirs.shape}")
    ours, theirs = numbers(ours), numbers(theirs)
    with np.errstate(all="ignore"):
        gaps = np.abs(ours.astype(np.float64) - theirs)
    if ours.dtype.kind == "f":
        wrong = ~np.isclose(ours, theirs, rtol, atol, equal_nan=True)
    else:
        wrong = (ours != theirs) & (gaps >= np.floor(atol) + 1)
    if not wrong.any():
        return None
    gaps = np.where(wrong, np.where(np.isnan(gaps), np.inf, gaps), -1)
    worst = tuple(map(int, np.unravel_index(np.argmax(gaps), gaps.shape)))
    count, largest = int(wrong.sum()), float(gaps[worst])
    return Difference(name, count, largest, (
        f"{heading}: {count} of {ours.size} elements, by at most "
        f"{largest:.3g}; at {worst} it is {ours[worst]}, not {theirs[worst]}"))


class Trace(dict[str, Array]):
    """Each layer's result by its name, in the order they are computed."""

    def first_difference(self, other: Mapping[str, Any], *, atol: float = 1e-4,
                         rtol: float = 1e-4) -> Difference | None:
        """Compares with those tensors of another runtime that it shares.

        Integers may be off by atol alone.
        """
        with checking("a mapping of names to tensors"):
            shared = [name for name in self if name in other]
            if not shared:
                raise InputError("none of the tensors is named after a "
                                 f"layer's result, such as {list(self)[:3]}")
            found = (compare(name, self[name], as_array(other[name]), atol,
                             rtol) for name in shared)
            return next(filter(None, found), None)


class KernelTime(NamedTuple):
    #: The name and the type of each layer that it does some work of.
    layers: tuple[tuple[str, str], ...]
    description: str
    schedule: str
    median_ns: int
    operations: int


@dataclasses.dataclass(frozen=True, repr=False)
class Profile:
    """Prints as the table of ref-runner --profile."""
    kernels: list[KernelTime]
    table: str

    def __repr__(self) -> str:
        return self.table

"""Calls of a decoder, which cost no copy once its presents are fed back.

Each past and its present are a state. A call usually starts a new one from
the pasts that it is given, and its presents are dense arrays of their own. A
caller that is seen to feed them back, to let go of the pasts and to write to
neither, goes on in one state: a present is then a longer view of its past.
"""
import dataclasses
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from refops import _core
from refops.arrays import Array
from refops.errors import InputError

_Place = tuple[Any, ...]


@dataclasses.dataclass
class _Step:
    """A call whose presents are still held by somebody."""
    state: _core.State
    places: list[_Place]
    presents: list[weakref.ref[Array]]
    #: The presents of the step before, if they were its pasts.
    pasts: list[weakref.ref[Array]]
    #: Their state, where it is another.
    earlier: _core.State | None


def _place(array: Any) -> _Place:
    """A library may hand the same memory back as another array."""
    if not isinstance(array, np.ndarray):
        return ()
    interface = array.__array_interface__
    return interface["data"][0], array.shape, interface["strides"], array.dtype


def _begins_with(present: Array, past: Array) -> bool:
    return np.array_equal(present[tuple(map(slice, past.shape))], past)


class Pasts:
    def __init__(self, function: _core.Function,
                 presents: dict[str, str]) -> None:
        inputs, _ = function.signature()
        self._function = function
        self._pasts = [inputs[position].name for position in function.states()]
        self._presents = [presents[name] for name in self._pasts]
        #: By the place of the first present.
        self._steps: dict[_Place, _Step] = {}
        self._caller_writes = False

    def _may_extend(self, step: _Step) -> bool:
        if not step.pasts or any(past() is not None for past in step.pasts):
            return False
        if step.earlier and not self._caller_writes:
            self._caller_writes = not all(
                map(_begins_with, step.state.share(), step.earlier.share()))
        return not self._caller_writes

    def call(self, feed: dict[str, Any],
             ends: Callable[[], bool] | None) -> dict[str, Array]:
        others = dict(feed)
        try:
            pasts = {name: others.pop(name) for name in self._pasts}
        except KeyError as name:
            raise InputError(f"input {name} is missing") from None
        # Only one call may append to a state.
        last = self._steps.pop(_place(pasts[self._pasts[0]]), None)
        if last and last.places != [*map(_place, pasts.values())]:
            last = None
        extends = last is not None and self._may_extend(last)
        state = (last.state if last and extends
                 else self._function.new_state(None))
        results = self._function.call((), others, None, state, ends,
                                      None if extends else pasts)
        presents = state.share()
        if last and extends:
            # To write there would now change the presents.
            for held in last.presents:
                if (past := held()) is not None:
                    past.flags.writeable = False
        if extends or all(array.flags.c_contiguous for array in presents):
            self._remember(state, presents, last)
        else:
            presents = [*map(np.ascontiguousarray, presents)]
        return results | dict(zip(self._presents, presents))

    def _remember(self, state: _core.State, presents: list[Array],
                  last: _Step | None) -> None:
        steps, places = self._steps, [*map(_place, presents)]
        steps[places[0]] = _Step(
            state, places,
            [weakref.ref(array, lambda _: steps.pop(places[0], None))
             for array in presents],
            last.presents if last else [],
            last.state if last and last.state is not state else None)

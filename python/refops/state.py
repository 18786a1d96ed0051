"""What a model carries from one call to the next."""
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from refops import _core
from refops.arrays import Array, TensorInfo, dense
from refops.errors import InputError, checking

DEFAULT_CAPACITY = 2048


class Layout(NamedTuple):
    """How compiled code holds one state."""
    name: str
    axis: int | None
    appends: bool


class State(Mapping[str, Array]):
    """Made by Model.new_state. Maps each state's input to a copy of its value.

    It starts as zeros at the first call, which settles its sizes.
    """

    def __init__(self, inputs: Sequence[TensorInfo],
                 capacity: int | None) -> None:
        if capacity is not None and not (
                isinstance(capacity, (int, np.integer)) and capacity >= 0):
            raise InputError(f"capacity={capacity!r} is no number of steps")
        self._inputs = {info.name: info for info in inputs}
        self._wanted = capacity
        self._lock = threading.RLock()
        self._capacity = 0
        # The values are in the first until a call puts them in the second.
        self._given: dict[str, Array] = {}
        self._windows: list[_core.Window] = []
        self._layouts: tuple[Layout, ...] = ()

    @property
    def length(self) -> int:
        """The most steps that a state that appends holds."""
        return max((window.shape[axis] for window, axis in self._appending()),
                   default=0)

    def reset(self) -> None:
        """Makes it as it was when it was new."""
        with self._lock:
            self._given, self._windows, self._layouts = {}, [], ()

    def rewind(self, length: int) -> None:
        """Keeps only the first steps."""
        with self._lock:
            if not isinstance(length, (int, np.integer)) or not (
                    0 <= length <= self.length):
                raise InputError(f"cannot rewind to {length!r}: the state "
                                 f"holds {self.length} steps")
            for layout in self._layouts:
                if not layout.appends:
                    raise InputError(f"{layout.name!r} does not only append, "
                                     "so it cannot be rewound")
            for window, axis in self._appending():
                shape = window.shape
                shape[axis] = min(shape[axis], int(length))
                window.shape = shape

    def copy(self) -> "State":
        other = State(list(self._inputs.values()), self._wanted)
        with self._lock:
            other._given = {name: self[name] for name in self}
            if self._layouts:
                other._place(self._layouts)
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> "State":
        return self.copy()

    def __iter__(self) -> Iterator[str]:
        return iter([layout.name for layout in self._layouts] or self._given)

    def __len__(self) -> int:
        return len(self._layouts or self._given)

    def __getitem__(self, name: str) -> Array:
        with self._lock:
            for layout, window in zip(self._layouts, self._windows):
                if layout.name == name:
                    used = tuple(slice(size) for size in window.shape)
                    return np.array(window.buffer[used])
            return self._given[name].copy()

    def __setitem__(self, name: str, value: Any) -> None:
        if name not in self._inputs:
            raise InputError(f"there is no state {name!r}; the states are "
                             + ", ".join(map(repr, self._inputs)))
        info = self._inputs[name]
        array = dense(value, info)
        if array.ndim != len(info.shape) or any(
                wanted not in (None, size)
                for wanted, size in zip(info.shape, array.shape)):
            raise InputError(f"input {name!r} has shape {array.shape}, but "
                             f"wants {info}")
        with self._lock:
            self._lift()
            self._given[name] = array.copy()

    def _appending(self) -> list[tuple[_core.Window, int]]:
        return [(window, layout.axis)
                for layout, window in zip(self._layouts, self._windows)
                if layout.appends and layout.axis is not None]

    def _shapes(self) -> dict[str, Sequence[int]]:
        return {**{name: array.shape for name, array in self._given.items()},
                **{layout.name: window.shape for layout, window
                   in zip(self._layouts, self._windows)}}

    def _start(self, shapes: Mapping[str, Sequence[int]]) -> None:
        """Gives zeros to each state that has no value yet."""
        for name in self._inputs.keys() - set(self):
            with checking(f"the state {name!r}"):
                self._given[name] = np.zeros(shapes[name],
                                             self._inputs[name].dtype)

    def _lift(self) -> None:
        if self._layouts:
            self._given = {name: self[name] for name in self}
            self._windows, self._layouts = [], ()

    def _place(self, layouts: tuple[Layout, ...]) -> None:
        """Moves the values into buffers that have room for the capacity."""
        self._lift()
        longest = max((self._given[name].shape[axis]
                       for name, axis, _ in layouts if axis is not None),
                      default=0)
        capacity = self._wanted
        if capacity is None:
            grows = any(appends or not self._given[name].size
                        for name, _, appends in layouts)
            capacity = max(longest, self._capacity,
                           DEFAULT_CAPACITY if grows else 0)
        if longest > capacity:
            raise InputError(f"a state of {longest} steps is past the "
                             f"capacity of {capacity}")
        windows = []
        for name, axis, _ in layouts:
            value = self._given[name]
            room = [capacity if index == axis else size
                    for index, size in enumerate(value.shape)]
            with checking(f"a state with capacity={capacity}"):
                buffer = np.zeros(room, value.dtype)
            buffer[(*map(slice, value.shape), ...)] = value
            windows.append(_core.Window(buffer, value.shape))
        self._given, self._windows, self._layouts = {}, windows, layouts
        self._capacity = int(capacity)

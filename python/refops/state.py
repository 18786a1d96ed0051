"""What a model carries from one call to the next."""
import operator
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from refops import _core
from refops.arrays import Array
from refops.errors import checking


class State(Mapping[str, Array]):
    """Made by Model.new_state. Maps each state's input to a copy of its value.

    The first call settles its sizes.
    """

    def __init__(self, held: _core.State) -> None:
        self._held = held
        self._lock = threading.RLock()

    @property
    def length(self) -> int:
        """The most steps that it holds along an axis that grows."""
        with self._lock:
            return self._held.length()

    def reset(self) -> None:
        """Makes it as it was when it was new."""
        with self._lock:
            self._held.reset()

    def rewind(self, length: int) -> None:
        """Keeps only the first steps."""
        with self._lock, checking(f"the length {length!r}"):
            self._held.rewind(operator.index(length))

    def copy(self, memo: object = None) -> "State":
        with self._lock:
            return State(self._held.clone())

    __copy__ = __deepcopy__ = copy

    def __iter__(self) -> Iterator[str]:
        with self._lock:
            return iter(self._held.names())

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Array:
        with self._lock:
            if name not in self._held.names():
                raise KeyError(name)
            return self._held.get(name)

    def __setitem__(self, name: str, value: Any) -> None:
        with self._lock, checking(f"the state {name!r}"):
            self._held.set(name, value)

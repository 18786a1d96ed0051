"""The compiled code of a model, for one set of options."""
import collections
import contextlib
import threading
from collections.abc import Sequence
from typing import Any

from refops import _core
from refops.arrays import Array
from refops.errors import InputError
from refops.source import Source
from refops.state import Layout, State

#: For a model that can be compiled only for fixed sizes.
MOST_SHAPES_KEPT = 8

Shapes = tuple[tuple[int, ...], ...]


class Code:
    """One function for all sizes where the model allows it."""

    def __init__(self, source: Source, program: _core.Program,
                 options: _core.CompileOptions, *,
                 traces_layers: bool = False) -> None:
        self._options = options
        self.inputs, self.results = program.signature(options.entry)
        self._binder, self.state_positions = program.inputs(options)
        self.function: _core.Function | None = None
        self._layouts: tuple[Layout, ...] = ()
        is_fixed = bool(options.input_shapes) and all(
            size >= 0 for shape in options.input_shapes for size in shape)
        needs_sizes = not is_fixed and program.needs_sizes(options.entry)
        #: Whether one function serves every call.
        self.is_general = not needs_sizes and (
            is_fixed or not program.wants_sizes(options.entry))
        if not needs_sizes:
            self.function = program.compile(options)
            self.inputs, self.results = self.function.signature()
            self._layouts = self._layouts_of(self.function)
        if self.is_general:
            return
        self._program = source.open(traces_layers=traces_layers, is_kept=True)
        self._lock = threading.Lock()
        self._by_shapes: collections.OrderedDict[Shapes, _core.Function] = (
            collections.OrderedDict())

    def _layouts_of(self, function: _core.Function) -> tuple[Layout, ...]:
        return tuple(Layout(self.inputs[position].name, axis, appends)
                     for position, axis, appends in function.states())

    def _compile_for(self, shapes: Shapes) -> _core.Function:
        with self._lock:
            if shapes not in self._by_shapes:
                options = _core.CompileOptions(self._options)
                options.input_shapes = [list(shape) for shape in shapes]
                self._by_shapes[shapes] = self._program.compile(options)
            self._by_shapes.move_to_end(shapes)
            if len(self._by_shapes) > MOST_SHAPES_KEPT:
                self._by_shapes.popitem(last=False)
            return self._by_shapes[shapes]

    def prepare(self, positional: tuple[Any, ...], named: dict[str, Any],
                state: State, fixes_sizes: bool = False) -> _core.Function:
        """Gives the function for a call, and readies the state for it."""
        general = None if fixes_sizes else self.function
        if general and state._layouts == self._layouts:
            return general
        shapes: dict[str, Sequence[int]] = {
            info.name: array.shape for info, array
            in zip(self.inputs, self._binder.bind(positional, named))
            if array is not None}
        shapes |= state._shapes()
        if len(shapes) < len(self.inputs):
            state._start(dict(zip(
                (info.name for info in self.inputs), _core.settle(
                    self.function, None if self.is_general else self._program,
                    self._options,
                    [[-1 if size is None else size
                      for size in shapes.get(info.name, info.shape)]
                     for info in self.inputs]))))
        shapes |= state._shapes()
        function = general or self._compile_for(
            tuple(tuple(shapes[info.name]) for info in self.inputs))
        layouts = self._layouts_of(function)
        if state._layouts != layouts:
            state._place(layouts)
        return function

    def new_state(self, capacity: int | None = None) -> State:
        return State([self.inputs[position]
                      for position in self.state_positions], capacity)

    def check_state(self, state: State | None) -> State:
        if state is None and self.state_positions:
            raise InputError("the model has states, so a call needs state=, "
                             "which model.new_state() makes")
        if state is None:
            return self.new_state()
        if list(state._inputs.values()) != [
                self.inputs[position] for position in self.state_positions]:
            raise InputError("the state is another model's")
        return state

    def call(self, positional: tuple[Any, ...], named: dict[str, Any],
             out: dict[str, Any] | None = None,
             state: State | None = None) -> dict[str, Array]:
        held = self.check_state(state)

        def run(fixes_sizes: bool) -> dict[str, Array]:
            function = self.prepare(positional, named, held, fixes_sizes)
            return function.call(positional, named, out, held._windows,
                                 held._capacity)
        with held._lock:
            is_new = not held
            try:
                if self.function and not self.is_general:
                    with contextlib.suppress(InputError):
                        return run(False)
                return run(not self.is_general)
            except BaseException:
                # A call that fails must not settle the sizes.
                if is_new:
                    held.reset()
                raise

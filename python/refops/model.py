"""Loading a model, and all that can be done with it."""
import contextlib
import functools
import operator
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from refops import _core
from refops.arrays import Array, TensorInfo, as_array
from refops.errors import Error, InputError, checking
from refops.options import (Flags, Location, Names, Shapes, States,
                            cache_flags, flags_of, shape_flags)
from refops.reports import Difference, KernelTime, Profile, Trace, compare
from refops.source import Metadata, Origin, Source
from refops.state import State

_Call = tuple[tuple[Any, ...], dict[str, Any], State | None]


class Model:
    """Made by refops.load. Any number of threads may call it at once."""

    def __init__(self, source: Source, flags: Flags, entry: str,
                 input_shape: Shapes, real_values: bool) -> None:
        program = source.open(flags)
        self._source = source
        self._flags = flags | shape_flags(program.signature(entry)[0],
                                          input_shape)
        self.metadata: Metadata = program.metadata()
        self._function = program.compile(self._flags)
        self.inputs, self.results = self._function.signature()
        self._states = self._function.states()
        self._real_values = real_values
        self._texts = {
            info.name: np.array(self.metadata.labels[info.name], object)
            for info in self.results
            if info.name in self.metadata.labels and info.dtype.kind == "i"}
        self._is_plain = not (real_values or self._states or self._texts)

    def __repr__(self) -> str:
        def show(infos: Sequence[TensorInfo]) -> str:
            return ", ".join(f"{info.name}: {info}" for info in infos)
        return f"<refops.Model ({show(self.inputs)}) -> {show(self.results)}>"

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Takes the inputs by position or name, or as one dict.

        out={name: array} has results written into those arrays, and state=
        passes a State. Returns the results by name, in order.
        """
        if self._is_plain and "out" not in named and "state" not in named and (
                not positional or type(positional[0]) is not dict):
            return self._function.call(positional, named, None, None)
        out = self._take_out(named)
        positional, named, state = self._split(positional, named)
        if state is not None:
            with state._lock:
                results = self._function.call(positional, named, out,
                                              state._held)
        elif self._states:
            raise InputError("the model has states, so a call needs state=, "
                             "which model.new_state() makes")
        else:
            results = self._function.call(positional, named, out, None)
        if self._real_values:
            for info in self.results:
                if info.quantization and info.name in results:
                    results[info.name] = info.quantization.dequantize(
                        results[info.name])
        return self._with_texts(results)

    def _with_texts(self, results: dict[str, Any]) -> dict[str, Any]:
        """Compiled code gives a string label as its position."""
        for name, texts in self._texts.items():
            results[name] = texts[results[name], ...]
        return results

    def new_state(self, capacity: int | None = None) -> State:
        """The capacity is the most steps that a state that grows can hold."""
        if not self._states and not self._function.has_variables():
            raise Error("the model has no states; name them with "
                        "refops.load(..., state={'input': 'result'})")
        with checking(f"capacity={capacity!r}"):
            if capacity is not None and operator.index(capacity) < 0:
                raise ValueError
            return State(self._function.new_state(capacity))

    def reset(self) -> None:
        """Gives the variables that calls without state= carry their first
        values again."""
        self._function.reset()

    def trace(self, /, *positional: Any, **named: Any) -> Trace:
        """Takes what a call does, and leaves a state as it is."""
        positional, named, variables = self._stateless(positional, named)
        return Trace(self._traced.call(positional, named, None, variables))

    def check(self, /, *positional: Any, **named: Any) -> Difference | None:
        """The first layer that differs from the plain reference, if any."""
        positional, named, variables = self._stateless(positional, named)
        trace = self._traced.call(positional, named, None, variables.clone())
        program = self._source.open(self._flags | flags_of(trace_layers=1))
        found = (compare(name, ours, theirs, tolerance, 0)
                 for (name, ours), theirs, tolerance in zip(
                     trace.items(), *program.evaluate(
                         self._flags, positional, named, variables)))
        return next(filter(None, found), None)

    def profile(self, /, *positional: Any, **named: Any) -> Profile:
        """Times each kernel for 0.2 s, and leaves a state as it is."""
        positional, named, given = self._split(positional, named)
        flags = self._flags | flags_of(profile=1)
        function = self._source.open(flags).compile(flags)
        rows, table = function.profile(
            positional, named,
            function.new_state(None) if given is None else given.copy()._held)
        return Profile([KernelTime(*row) for row in rows], table)

    def export(self, path: Location, *, header: Location | None = None,
               name: str = "", cpu: Names | None = None, triple: str = "",
               mattr: Names | None = None, threads: int = 1,
               input_shape: Shapes | None = None) -> None:
        """Writes what ref-compile does: model.so is a shared library."""
        flags = (self._flags | (flags_of(cpu="", mattr="") if triple else {})
                 | flags_of(cpu=cpu, mattr=mattr, threads=threads)
                 | shape_flags(self.inputs, input_shape))
        with checking(f"the export to {path!r}"), \
                contextlib.ExitStack() as stack:
            paths = [Path(one).resolve() for one in (path, header)
                     if one is not None]
            own = self._source.path and self._source.path.resolve()
            if own in paths or len(set(paths)) < len(paths):
                raise InputError("the model, the export and the header must "
                                 "be different files")
            files = [stack.enter_context(_replacing(one)) for one in paths]
            text = self._source.open(flags).emit(
                flags, triple, name, os.fsencode(path), files[0].fileno())
            for file in files[1:]:
                file.write(text.encode())

    @functools.cached_property
    def _traced(self) -> _core.Function:
        flags = (flags_of(seed=0) | self._flags
                 | flags_of(state=(), trace_layers=1))
        return self._source.open(flags).compile(flags)

    def _take_out(self, named: dict[str, Any]) -> dict[str, Any] | None:
        """A model may have an input named "out", which is no mapping."""
        if isinstance(named.get("out"), Mapping):
            return dict(named.pop("out"))
        if "out" not in named or any(
                info.name == "out" for info in self.inputs):
            return None
        out = named.pop("out")
        if out is None:
            return None
        arrays = out if isinstance(out, (list, tuple)) else [out]
        if len(arrays) > len(self.results):
            raise InputError(f"out= has {len(arrays)} arrays, for "
                             f"{len(self.results)} results")
        return {info.name: array for info, array in zip(self.results, arrays)}

    def _split(self, positional: tuple[Any, ...],
               named: dict[str, Any]) -> _Call:
        """A model may have an input named "state", which is no State."""
        state = (named.pop("state") if isinstance(named.get("state"), State)
                 else None)
        if named.get("state", ...) is None:
            del named["state"]
        if len(positional) == 1 and isinstance(positional[0], dict):
            named = {**positional[0], **named}
            positional = ()
        if self._real_values:
            given = [info for position, info in enumerate(self.inputs)
                     if position not in self._states]
            positional = (*map(_quantized, positional, given),
                          *positional[len(given):])
            named |= {info.name: _quantized(named[info.name], info)
                      for info in given if info.name in named}
        return positional, named, state

    def _stateless(self, positional: tuple[Any, ...], named: dict[str, Any]
                   ) -> tuple[tuple[Any, ...], dict[str, Any], _core.State]:
        """The arguments of a call, with the state's values among them, and
        the variables for a traced one."""
        positional, named, state = self._split(positional, named)
        variables = self._traced.new_state(None)
        if state is None and self._states:
            return positional, named, variables
        state = (State(self._function.variables()) if state is None
                 else state.copy())
        self._function.start(positional, named, state._held)
        others = [info.name for info in self.inputs if info.name not in state]
        named = {**dict(zip(others, positional)), **named}
        for name, value in state.items():
            if any(info.name == name for info in self.inputs):
                named[name] = value
            else:
                variables.set(name, value)
        return (), named, variables


def _quantized(value: Any, info: TensorInfo) -> Any:
    if not info.quantization:
        return value
    with checking(f"input {info.name!r}, which wants {info},"):
        array = as_array(value)
        if array.dtype.kind != "f":
            return value
        return info.quantization.quantize(array, info.dtype)


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A failure leaves the old file, and a process that has loaded it too."""
    temporary = path.with_name(f".refops-{os.urandom(8).hex()}")
    try:
        with temporary.open("xb") as file:
            yield file
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def load(model: Origin | Source, *,
         entry: str = "", threads: int = 0, cpu: str = "",
         mattr: Names = (), size: Mapping[str, int] | None = None,
         input_shape: Shapes = (), result: Names = (), state: States = (),
         state_type: Literal["f16", "f32"] | None = None,
         padding: str | None = None,
         weights: Literal["int8", "int4"] | None = None,
         compute: Literal["bf16", "int8", "fast", "direct"] | None = None,
         optimize: Literal["speed", "size"] | None = None,
         real_values: bool = False, seed: int | None = None,
         cache: Location | bool | None = True,
         cache_limit: int | None = None) -> Model:
    """Compiles a .onnx, .tflite, .circle, .gguf or MLIR file, or its bytes.

    The keywords are the flags of ref-runner.
    """
    flags = flags_of(
        entry=entry or None, threads=threads or 0, cpu=cpu or None,
        mattr=mattr, size=size, result=result, state=state, weights=weights,
        compute=compute, optimize=optimize, seed=seed, padding=padding,
        state_type=state_type, cache_limit=cache_limit) | cache_flags(cache)
    if _core.asks_for_useless_bf16(flags):
        warnings.warn("this CPU cannot multiply bf16, so products stay f32",
                      RuntimeWarning, stacklevel=2)
    source = model if isinstance(model, Source) else Source(model)
    return Model(source, flags, entry or "", input_shape, real_values)

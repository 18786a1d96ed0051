"""Turns keywords, named as the commands' flags, into the library's options."""
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from refops import _core
from refops.arrays import TensorInfo
from refops.errors import InputError, checking
from refops.source import Location

Names = str | Sequence[str]
States = Names | Mapping[str, str]
Shape = Sequence[int | None]
Shapes = Sequence[Shape] | Mapping[str, Shape]


def listed(keyword: str, names: Names) -> list[str]:
    with checking(f"{keyword}={names!r}"):
        return [names] if isinstance(names, str) else [
            str.__str__(name) for name in names]


def pairs_of(state: States) -> list[str]:
    if isinstance(state, Mapping):
        return [f"{given}={result}" for given, result in state.items()]
    return listed("state", state)


def precision_of(keyword: str, name: str | None) -> _core.Precision:
    with checking(f"{keyword}={name!r}"):
        return _core.Precision["as_given" if name is None else name]


def assign(options: _core.CompileOptions, **values: object) -> None:
    for name, value in values.items():
        with checking(f"{name}={value!r}"):
            setattr(options, name, value)


def set_shapes(options: _core.CompileOptions, inputs: Sequence[TensorInfo],
               shapes: Shapes) -> None:
    if isinstance(shapes, Mapping):
        names = [info.name for info in inputs]
        for name in shapes.keys() - names:
            raise InputError(f"input_shape= names {name!r}, but the inputs "
                             f"are {', '.join(map(repr, names))}")
        shapes = [shapes.get(info.name, info.shape) for info in inputs]
    with checking(f"input_shape={shapes!r}, a shape for each input,"):
        options.input_shapes = [[-1 if size is None else size
                                 for size in shape] for shape in shapes]


def _default_cache() -> str:
    if "REFOPS_CACHE" in os.environ:
        return os.environ["REFOPS_CACHE"]
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return str(Path(root, "refops", "compiled")) if os.path.isabs(root) else ""


def set_cache(options: _core.CompileOptions,
              cache: Location | bool | None) -> None:
    folder = _default_cache() if cache is True else cache
    if not folder:
        return
    with checking(f"cache={cache!r}"):
        complaint = options.set_cache(os.fsencode(os.path.abspath(folder)))
    # Nobody asked for the default one, as on a system that is read-only.
    if complaint and cache is not True:
        warnings.warn(complaint, RuntimeWarning, stacklevel=3)

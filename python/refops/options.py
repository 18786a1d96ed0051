"""Turns keywords, named as the commands' flags, into the library's options."""
import operator
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from refops import _core
from refops.arrays import TensorInfo
from refops.errors import InputError, checking

Location = str | os.PathLike[str]
#: The values of each, as SessionOptions::set takes them.
Flags = dict[str, list[bytes]]
Names = str | Sequence[str]
States = Names | Mapping[str, str]
Shape = Sequence[int | None]
Shapes = Sequence[Shape] | Mapping[str, Shape]


def _words(keyword: str, value: Any) -> Iterable[Any]:
    if keyword == "size":
        return [f"{name}={operator.index(size)}"
                for name, size in dict(value).items()]
    if keyword == "input_shape":
        return ["x".join("?" if size in (None, -1) else f"{size:d}"
                         for size in shape) for shape in value]
    if keyword == "state" and isinstance(value, Mapping):
        return [f"{given}={result}" for given, result in value.items()]
    if keyword in ("result", "state", "cpu", "mattr"):
        names = [value] if isinstance(value, str) else value
        return names if keyword in ("result", "state") else [",".join(names)]
    return [value if isinstance(value, str) else str(operator.index(value))]


def flags_of(**keywords: Any) -> Flags:
    """Leaves out those that are None."""
    flags = {}
    for keyword, value in keywords.items():
        if value is not None:
            with checking(f"{keyword}={value!r}"):
                flags[keyword.replace("_", "-")] = [
                    str.encode(word) for word in _words(keyword, value)]
    return flags


def shape_flags(inputs: Sequence[TensorInfo], shapes: Shapes | None) -> Flags:
    if isinstance(shapes, Mapping):
        names = [info.name for info in inputs]
        for name in shapes.keys() - names:
            raise InputError(f"input_shape= names {name!r}, but the inputs "
                             f"are {', '.join(map(repr, names))}")
        shapes = [shapes.get(info.name, info.shape) for info in inputs]
    return flags_of(input_shape=shapes)


def _default_cache() -> str:
    if "REFOPS_CACHE" in os.environ:
        return os.environ["REFOPS_CACHE"]
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return str(Path(root, "refops", "compiled")) if os.path.isabs(root) else ""


def cache_flags(cache: Location | bool | None) -> Flags:
    folder = _default_cache() if cache is True else cache
    if not folder:
        return {}
    with checking(f"cache={cache!r}"):
        path = os.fsencode(os.path.abspath(folder))
    complaint = _core.check_cache(path)
    # Nobody asked for the default one, as on a system that is read-only.
    if complaint and cache is not True:
        warnings.warn(complaint, RuntimeWarning, stacklevel=3)
    return {"cache": [path]}

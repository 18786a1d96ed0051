"""The real ONNX Runtime, where it is installed: for its tools, which work on
top of RefOps, and for the fallback."""
import importlib.machinery
import importlib.metadata
import os
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from refops.arrays import Array
from refops.ort.options import RunOptions, SessionOptions
from refops.ort.values import unwrapped

NAME = "onnxruntime"
#: On sys.path, this gives RefOps that name.
SHIM = str(Path(__file__).parent.with_name("shim"))
#: And this, a version for importlib.metadata.
SHIM_METADATA = os.path.join(SHIM, NAME, "metadata")

_swapping = threading.Lock()


def _without_shim() -> list[str]:
    return [entry for entry in sys.path
            if os.path.realpath(entry) != os.path.realpath(SHIM)]


def folders(*within: str) -> list[str]:
    """Empty if it is not installed."""
    spec = importlib.machinery.PathFinder.find_spec(NAME, _without_shim())
    return ([os.path.join(os.path.dirname(spec.origin), *within)]
            if spec and spec.origin else [])


def version() -> str:
    """Without it, the one whose interface RefOps follows."""
    found = importlib.metadata.distributions(
        name=NAME, path=[*sys.path, SHIM_METADATA])
    return next(iter(found)).version


def take_modules() -> dict[str, ModuleType]:
    """Those of either package, out of sys.modules."""
    return {name: sys.modules.pop(name) for name in [*sys.modules]
            if name.partition(".")[0] == NAME}


#: Its extension can be loaded only once.
modules: dict[str, ModuleType] = {}


def package() -> ModuleType:
    """Its modules import each other by the names that the shim has taken."""
    with _swapping:
        if NAME not in modules:
            path, before = sys.path, take_modules()
            sys.path = _without_shim()
            if NAME in before and not hasattr(before[NAME], "refops"):
                sys.modules.update(before)
            try:
                importlib.import_module(NAME)
            finally:
                modules.update(take_modules())
                sys.path = path
                sys.modules.update(before)
        return modules[NAME]


class Fallback:
    """As Compiled, but in the real one."""

    def __init__(self, origin: str | bytes, options: SessionOptions) -> None:
        real = package()
        self._options = options = options.copy()
        its = real.SessionOptions()
        for name, value in vars(options).items():
            if hasattr(its, name):
                setattr(its, name, type(getattr(its, name))(value))
        for entry in options._entries.items():
            its.add_session_config_entry(*entry)
        for size in options.sizes.items():
            its.add_free_dimension_override_by_name(*size)
        for size in options._denoted.items():
            its.add_free_dimension_override_by_denotation(*size)
        for library in options._libraries:
            its.register_custom_ops_library(library)
        # It borrows their memory.
        self._values = {
            name: real.OrtValue.ortvalue_from_numpy(value.numpy())
            for name, value in (options._shared | options._external).items()}
        for name in options._shared:
            its.add_initializer(name, self._values[name])
        for name in options._external:
            its.add_external_initializers([name], [self._values[name]])
        for name, content in options._files.items():
            its.add_external_initializers_from_files_in_memory(
                [name], [content], [len(content)])
        its.enable_profiling = False
        self._session = real.InferenceSession(origin, its,
                                              ["CPUExecutionProvider"])
        self.inputs = self._session.get_inputs()
        self.outputs = self._session.get_outputs()
        self.overridable = self._session.get_overridable_initializers()
        self.metadata = self._session.get_modelmeta()

    def run(self, feed: dict[str, Any], out: dict[str, Array] | None,
            options: RunOptions | None) -> dict[str, Any]:
        results = self._session.run(
            None, {name: unwrapped(value) for name, value in feed.items()})
        return {arg.name: result for arg, result in zip(self.outputs, results)}

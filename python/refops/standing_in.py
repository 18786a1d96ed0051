"""Puts RefOps in ONNX Runtime's place, for this process or for a command."""
import os
import sys

from refops.errors import Error
from refops.ort import real
from refops.ort.environment import FALLBACK


def _set_fallback(fallback: bool) -> None:
    if fallback and not real.folders():
        raise Error("the fallback needs the package onnxruntime")
    os.environ[FALLBACK] = str(int(fallback))


def stand_in(fallback: bool = False) -> None:
    """From here on, `import onnxruntime` and its submodules give RefOps.

    With the fallback, a model that RefOps refuses runs in the real one, with
    one warning.
    """
    _set_fallback(fallback)
    if real.SHIM not in sys.path:
        real.modules.update(real.take_modules())
        sys.path.insert(0, real.SHIM)
        sys.path.append(real.SHIM_METADATA)


def stand_in_for_children(fallback: bool) -> None:
    """Each imports RefOps, and so NumPy, only when it asks for onnxruntime."""
    _set_fallback(fallback)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [
        real.SHIM, os.environ.get("PYTHONPATH"),
        "" if real.folders() else real.SHIM_METADATA]))

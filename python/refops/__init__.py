"""Compiles ONNX, TFLite, Circle, GGUF and MLIR models, and runs them."""
from refops import ort
from refops._core import version as __version__
from refops.arrays import Quantization, TensorInfo
from refops.errors import Error, InputError
from refops.language import ContextFull, LanguageModel
from refops.model import Model, load
from refops.ort import *  # noqa: F401, F403
from refops.reports import Difference, KernelTime, Profile, Trace
from refops.source import Metadata
from refops.standing_in import stand_in
from refops.state import State

__all__ = [
    "ContextFull", "Difference", "Error", "InputError", "KernelTime",
    "LanguageModel", "Metadata", "Model", "Profile", "Quantization", "State",
    "TensorInfo", "Trace", "__version__", "load", "stand_in",
]
__all__ += ort.__all__

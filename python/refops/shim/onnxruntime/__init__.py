"""RefOps, in ONNX Runtime's place."""
import refops  # noqa: F401
from refops.ort import *  # noqa: F403
from refops.ort import real as _real

from . import capi  # noqa: F401

__version__ = version = _real.version()
package_name, cuda_version = "onnxruntime", ""
# Its tools in Python, such as quantization, then run on RefOps.
__path__ += _real.folders()  # noqa: F405


def get_version_string() -> str:
    return __version__

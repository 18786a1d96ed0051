"""One module stands for all of those that libraries import from here."""
import sys
from typing import Any

from refops.ort import *  # noqa: F401, F403
from refops.ort import real as _real
from refops.ort.errors import *  # noqa: F401, F403
from refops.ort.errors import Status

__version__, package_name = _real.version(), "onnxruntime"
OrtValueVector = list

for _name in ("_pybind_state", "onnxruntime_pybind11_state",
              "onnxruntime_inference_collection", "build_and_package_info"):
    globals()[_name] = sys.modules[f"{__name__}.{_name}"] = (
        sys.modules[__name__])

# Those that nothing here raises.
for _name in ("DeviceReset", "EPFail", "EngineError", "ModelLoaded",
              "ModelRequiresCompilation", "NoModel", "NotFound"):
    globals()[_name] = type(_name, (Status,), {})


def __getattr__(name: str) -> Any:
    """The real one's tools need some of its functions, which run no model."""
    if name.startswith(("quantize_", "get_all_op")) and _real.folders():
        return getattr(_real.package().capi._pybind_state, name)
    raise AttributeError(f"RefOps stands in for {__name__}, without {name}")

"""Compiles ONNX, TFLite, Circle and MLIR models for the CPU, and runs them."""
from refops._core import version as __version__
from refops.arrays import Quantization, TensorInfo
from refops.errors import Error, InputError
from refops.model import Model, load
from refops.reports import Difference, KernelTime, Profile, Trace
from refops.session import InferenceSession, IOBinding, NodeArg, OrtValue
from refops.session_options import (
    ExecutionMode, ExecutionOrder, GraphOptimizationLevel, RunOptions,
    SessionOptions, get_all_providers, get_available_providers, get_device,
    set_default_logger_severity, set_default_logger_verbosity)
from refops.source import Metadata
from refops.state import State

ModelMetadata = Metadata

__all__ = [
    "Difference", "Error", "ExecutionMode", "ExecutionOrder",
    "GraphOptimizationLevel", "IOBinding", "InferenceSession", "InputError",
    "KernelTime", "Metadata", "Model", "ModelMetadata", "NodeArg", "OrtValue",
    "Profile", "Quantization", "RunOptions", "SessionOptions", "State",
    "TensorInfo", "Trace", "__version__", "get_all_providers",
    "get_available_providers", "get_device", "load",
    "set_default_logger_severity", "set_default_logger_verbosity",
]

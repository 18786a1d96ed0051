"""ONNX Runtime's Python interface."""
from refops.ort import environment
from refops.ort.binding import IOBinding
from refops.ort.environment import (get_available_providers, get_build_info,
                                    get_device, set_seed)
from refops.ort.graph import NodeArg
from refops.ort.options import (
    ExecutionMode, ExecutionOrder, GraphOptimizationLevel, OrtAllocatorType,
    OrtMemType, RunOptions, SessionOptions)
from refops.ort.session import InferenceSession
from refops.ort.values import OrtValue, copy_tensors
from refops.source import Metadata as ModelMetadata

get_all_providers = get_available_providers
OrtArenaCfg = OrtMemoryInfo = environment.Ignored
create_and_register_allocator = environment.ignore
create_and_register_allocator_v2 = preload_dlls = environment.ignore
disable_telemetry_events = enable_telemetry_events = environment.ignore
set_default_logger_severity = set_default_logger_verbosity = environment.ignore
set_global_thread_pool_sizes = environment.ignore

__all__ = [
    "ExecutionMode", "ExecutionOrder", "GraphOptimizationLevel", "IOBinding",
    "InferenceSession", "ModelMetadata", "NodeArg", "OrtAllocatorType",
    "OrtArenaCfg", "OrtMemType", "OrtMemoryInfo", "OrtValue", "RunOptions",
    "SessionOptions", "copy_tensors", "create_and_register_allocator",
    "create_and_register_allocator_v2", "disable_telemetry_events",
    "enable_telemetry_events", "get_all_providers", "get_available_providers",
    "get_build_info", "get_device", "preload_dlls",
    "set_default_logger_severity", "set_default_logger_verbosity",
    "set_global_thread_pool_sizes", "set_seed",
]

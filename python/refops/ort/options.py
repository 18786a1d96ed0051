"""ONNX Runtime's options for a session and for a call."""
import copy
import dataclasses
import enum
import os
from collections.abc import Sequence
from typing import Any

from refops.ort.errors import InvalidArgument
from refops.ort.values import OrtValue


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class OrtAllocatorType(enum.IntEnum):
    INVALID = -1
    ORT_DEVICE_ALLOCATOR = 0
    ORT_ARENA_ALLOCATOR = 1


class OrtMemType(enum.IntEnum):
    CPU_INPUT = -2
    CPU_OUTPUT = CPU = -1
    DEFAULT = 0


def _empty(kind: type) -> Any:
    return dataclasses.field(default_factory=kind)


def _entry(entries: dict[str, str], key: str) -> str:
    if key not in entries:
        raise InvalidArgument(f"there is no entry {key!r}")
    return entries[key]


@dataclasses.dataclass
class SessionOptions:
    """Those that only permit a faster or looser result have no effect."""
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = (
        GraphOptimizationLevel.ORT_ENABLE_ALL)
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    enable_profiling: bool = False
    profile_file_prefix: str = "onnxruntime_profile_"
    optimized_model_filepath: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    sizes: dict[str, int] = _empty(dict)
    _denoted: dict[str, int] = _empty(dict)
    _entries: dict[str, str] = _empty(dict)
    _shared: dict[str, OrtValue] = _empty(dict)
    _external: dict[str, OrtValue] = _empty(dict)
    _files: dict[str, bytes] = _empty(dict)
    _libraries: list[str] = _empty(list)
    _cancels_load: bool = False

    def copy(self) -> "SessionOptions":
        """A session keeps those that it began with."""
        other = copy.copy(self)
        vars(other).update({name: copy.copy(value)
                            for name, value in vars(self).items()})
        return other

    def add_free_dimension_override_by_name(self, name: str,
                                            size: int) -> None:
        self.sizes[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str,
                                                  size: int) -> None:
        self._denoted[denotation.lower()] = size

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

    def add_initializer(self, name: str, value: OrtValue) -> None:
        self._shared[name] = value

    def add_external_initializers(self, names: Sequence[str],
                                  values: Sequence[OrtValue]) -> None:
        self._external.update(zip(names, values, strict=True))

    def add_external_initializers_from_files_in_memory(
            self, names: Sequence[str], buffers: Sequence[Any],
            lengths: Sequence[int]) -> None:
        for name, buffer, length in zip(names, buffers, lengths, strict=True):
            name = os.path.normpath(name)
            if name.startswith(("/", "../")):
                raise InvalidArgument(f"the data file {name!r} is outside the "
                                      "model's folder")
            self._files[name] = memoryview(buffer).tobytes()[:length]

    def register_custom_ops_library(self, path: str) -> None:
        self._libraries.append(os.fspath(path))

    def set_load_cancellation_flag(self, value: bool) -> None:
        self._cancels_load = value

    def has_providers(self) -> bool:
        return False


@dataclasses.dataclass
class RunOptions:
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    logid: str = ""
    only_execute_path_to_fetches: bool = False
    terminate: bool = False
    _entries: dict[str, str] = _empty(dict)

    def _asks_to_end(self) -> bool:
        return self.terminate

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _entry(self._entries, key)

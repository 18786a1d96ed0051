"""OpenVINO as a peer, through its C library.

Its Python package would add its own time to each call.
"""
import ctypes
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_int64, c_size_t, c_void_p
from functools import cache, partial
from importlib.metadata import files
from pathlib import Path

import numpy as np

from compiled import Failure, aligned

SETTINGS = {
    "PERFORMANCE_HINT": "LATENCY",
    # By default it computes in bf16 where the CPU can.
    "INFERENCE_PRECISION_HINT": "f32",
    # Or two virtual cores on one physical core would get a single thread.
    "ENABLE_HYPER_THREADING": "YES",
    # No other side is pinned, and a pinned thread cannot leave a busy core.
    "ENABLE_CPU_PINNING": "NO",
}


class PartialShape(ctypes.Structure):
    """ov_partial_shape_t, in which the rank and each size are intervals."""
    _fields_ = [("least_rank", c_int64), ("most_rank", c_int64),
                ("bounds", ctypes.POINTER(c_int64))]


def fixed_shape(shape: Sequence[int]) -> PartialShape:
    bounds = [bound for size in shape for bound in (size, size)]
    return PartialShape(len(shape), len(shape),
                        (c_int64 * len(bounds))(*bounds))


@cache
def library() -> ctypes.CDLL:
    [path] = [file.locate() for file in files("openvino") or ()
              if file.name.startswith("libopenvino_c.so")]
    loaded = ctypes.CDLL(str(path))
    loaded.ov_get_last_err_msg.restype = c_char_p
    return loaded


def invoke(function: str, *arguments: object) -> None:
    if status := getattr(library(), function)(*arguments):
        reason = library().ov_get_last_err_msg() or b""
        raise Failure(f"OpenVINO's {function} gave status {status}: "
                      f"{reason.decode(errors='replace').strip()}")


class OpenVino:
    """Compiled for the inputs' sizes. `owner` frees it.

    `results_like` gives the results' types, and their shapes if all is well.
    """

    def __init__(self, model: Path, inputs: Sequence[np.ndarray],
                 results_like: Sequence[np.ndarray], threads: int,
                 owner: ExitStack) -> None:
        self.name, self.owner, self.like = "OpenVINO", owner, results_like
        core = self.handle("core")
        invoke("ov_core_create", byref(core))
        graph = self.handle("model")
        invoke("ov_core_read_model", core, bytes(model), None, byref(graph))
        count = len(inputs)
        shapes = [fixed_shape(array.shape) for array in inputs]
        invoke("ov_model_reshape_by_port_indexes", graph,
               (c_size_t * count)(*range(count)),
               (PartialShape * count)(*shapes), c_size_t(count))

        settings = SETTINGS | {"INFERENCE_NUM_THREADS": str(threads)}
        words = [word.encode() for pair in settings.items() for word in pair]
        compiled = self.handle("compiled_model")
        invoke("ov_core_compile_model", core, graph, b"CPU",
               c_size_t(len(words)), byref(compiled), *words)
        self.request = self.handle("infer_request")
        invoke("ov_compiled_model_create_infer_request", compiled,
               byref(self.request))
        for index, array in enumerate(inputs):
            self.buffer("input", index, array)[...] = array
        self.call: Callable[[], object] = partial(
            invoke, "ov_infer_request_infer", self.request)

    def handle(self, kind: str) -> c_void_p:
        """A null pointer, for OpenVINO to fill in."""
        pointer = c_void_p()
        self.owner.callback(getattr(library(), f"ov_{kind}_free"), pointer)
        return pointer

    def buffer(self, side: str, index: int, like: np.ndarray) -> np.ndarray:
        """A view of the request's own memory."""
        tensor, size, address = self.handle("tensor"), c_size_t(), c_void_p()
        invoke(f"ov_infer_request_get_{side}_tensor_by_index", self.request,
               c_size_t(index), byref(tensor))
        invoke("ov_tensor_get_byte_size", tensor, byref(size))
        if size.value != like.nbytes:
            raise Failure(f"OpenVINO's {side} {index} has {size.value} bytes, "
                          f"not {like.nbytes}")
        if not like.size:
            return np.empty_like(like)
        invoke("ov_tensor_data", tensor, byref(address))
        memory = (ctypes.c_char * like.nbytes).from_address(address.value or 0)
        return np.ndarray(like.shape, like.dtype, memoryview(memory))

    def results(self) -> list[np.ndarray]:
        return [aligned(self.buffer("output", index, like))
                for index, like in enumerate(self.like)]

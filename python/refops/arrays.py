"""Describes tensors, and makes dense arrays of what callers pass."""
import dataclasses
from typing import Any

import numpy as np
import numpy.typing as npt

from refops import _core
from refops.errors import InputError

Array = npt.NDArray[Any]

_NUMPY_NAMES = {"i1": "bool", "f16": "float16", "bf16": "bfloat16",
                "f32": "float32", "f64": "float64"}
_DLPACK_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_BOOL = 6


@dataclasses.dataclass(frozen=True)
class Quantization:
    """A stored q in [min, max] stands for (q - zero point) * scale."""
    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int | None
    min: int
    max: int

    def _along(self, values: tuple[float, ...], rank: int) -> Array:
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return np.array(values, np.float32).reshape(shape)

    def quantize(self, real: Array, dtype: npt.DTypeLike) -> Array:
        with np.errstate(all="ignore"):
            scaled = (real.astype(np.float32)
                      / self._along(self.scales, real.ndim))
        steps = np.rint(np.nan_to_num(scaled)).astype(np.float64)
        steps += self._along(self.zero_points, real.ndim)
        return np.asarray(np.clip(steps, self.min, self.max), dtype)

    def dequantize(self, stored: Array) -> Array:
        steps = stored - self._along(self.zero_points, stored.ndim)
        return np.asarray(steps.astype(np.float32)
                          * self._along(self.scales, stored.ndim))


@dataclasses.dataclass(frozen=True)
class TensorInfo:
    """An input or a result. None is a size or a name that is not given."""
    name: str
    #: As MLIR spells it, such as "f32" or "ui8".
    type: str
    shape: tuple[int | None, ...]
    dimensions: tuple[str | None, ...]
    quantization: Quantization | None
    #: False where the rank comes from the call.
    has_rank: bool = True

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_named(_numpy_name(self))

    def __str__(self) -> str:
        axes = (str(name or "?" if size is None else size)
                for size, name in zip(self.shape, self.dimensions))
        shape = ", ".join(axes) if self.has_rank else "..."
        return f"{_numpy_name(self)}[{shape}]"


def _numpy_name(info: TensorInfo) -> str:
    return _NUMPY_NAMES.get(info.type) or info.type.replace("i", "int")


def dtype_named(name: str) -> np.dtype[Any]:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        return np.dtype("V2")
    return np.dtype(ml_dtypes.bfloat16)


def _is_bf16(array: Array) -> bool:
    return array.dtype.name in ("bfloat16", "void16")


def numbers(array: Array) -> Array:
    """The same, but bf16 becomes float32."""
    if not _is_bf16(array):
        return array
    bits = np.asarray(array.view(np.uint16).astype(np.uint32) << np.uint32(16))
    return bits.view(np.float32)


def as_array(value: Any, is_written: bool = False) -> Array:
    """A view of a NumPy or DLPack array, or else an array of the values."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if getattr(value, "requires_grad", False) and not is_written:
        value = value.detach()
    view = _core.write_dlpack if is_written else _core.read_dlpack
    try:
        bits, code, width = view(value)
    except TypeError:
        raise TypeError("it is no array in the CPU's memory") from None
    return bits.view(dtype_named(
        "bool" if code == _DLPACK_BOOL
        else f"{_DLPACK_NAMES.get(code, 'unknown')}{width}"))


def _from_python(array: Array, info: TensorInfo) -> Array:
    """Python's numbers have no width, so they take the input's if they fit."""
    if info.type == "bf16" or array.dtype.kind not in "biuf":
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(info.dtype)
    is_plain = converted.dtype.kind == "f" or array.size == 0 or (
        array.dtype.kind != "f" and np.array_equal(converted, array))
    return converted if is_plain else array


def dense(value: Any, info: TensorInfo, is_written: bool = False) -> Array:
    """Copies only an array that is strided, unaligned or big-endian."""
    role = (f"the array for result {info.name!r}" if is_written
            else f"input {info.name!r}")
    try:
        array = as_array(value, is_written)
    except (TypeError, ValueError, BufferError, RuntimeError) as error:
        raise InputError(f"{role} wants {info}, but {error}") from error
    is_python = type(value) in (bool, int, float, list, tuple)
    if is_python:
        array = _from_python(array, info)
    name = "bfloat16" if _is_bf16(array) else array.dtype.name
    if name != _numpy_name(info):
        given = name if array.dtype.kind in "biufcV" else type(value).__name__
        raise InputError(f"{role} is {given}, but wants {info}")
    is_ready = (array.flags.c_contiguous and array.flags.aligned
                and array.dtype.isnative
                and array.ctypes.data % array.itemsize == 0)
    if is_written and (is_python or not is_ready or not array.flags.writeable):
        raise InputError(f"{role} must be a dense array that can be written")
    if is_ready:
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")

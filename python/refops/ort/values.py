"""Arrays, under the names that ONNX Runtime gives them."""
import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from refops.arrays import Array, as_array, dtype_named
from refops.errors import checking
from refops.ort.errors import InvalidArgument

#: ONNX's name and NumPy's, by the numbers of onnx.TensorProto.DataType.
ELEMENTS = {
    1: ("float", "float32"), 8: ("string", "object"),
    11: ("double", "float64"), **{number: (name, name) for number, name in {
        2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64",
        9: "bool", 10: "float16", 12: "uint32", 13: "uint64", 16: "bfloat16",
    }.items()}}
_NUMBERS = {"void16": 16,
            **{names[1]: number for number, names in ELEMENTS.items()}}

ElementType = npt.DTypeLike | int


def _dtype(element: ElementType) -> np.dtype[Any]:
    with checking(f"the element type {element!r}"):
        return (dtype_named(ELEMENTS[element][1]) if isinstance(element, int)
                else np.dtype(element))


def number_of(dtype: np.dtype[Any]) -> int:
    with checking(f"the element type {dtype}"):
        return _NUMBERS[dtype.name]


def require_cpu(device: str) -> None:
    if device.lower() != "cpu":
        raise InvalidArgument(f"RefOps runs on the CPU, not on {device!r}")


class OrtValue:
    """An array, or the rows of a ZipMap."""

    def __init__(self, held: Any) -> None:
        #: A present stays a view of its state until somebody looks at it.
        self._held = held

    @staticmethod
    def ortvalue_from_numpy(numpy_obj: Array, device_type: str = "cpu",
                            device_id: int = 0,
                            vendor_id: int = -1) -> "OrtValue":
        require_cpu(device_type)
        number_of(numpy_obj.dtype)
        return OrtValue(np.asarray(
            numpy_obj, numpy_obj.dtype.newbyteorder("="), order="C"))

    @staticmethod
    def ortvalue_from_numpy_with_onnx_type(
            data: Array, onnx_element_type: int) -> "OrtValue":
        dtype = _dtype(onnx_element_type)
        if dtype.itemsize != data.itemsize:
            raise InvalidArgument(f"{data.dtype} cannot hold {dtype}'s bits")
        return OrtValue(np.asarray(data, order="C").view(dtype))

    @staticmethod
    def ortvalue_from_shape_and_type(
            shape: Sequence[int], element_type: ElementType,
            device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1,
            memory_info: object = None) -> "OrtValue":
        require_cpu(device_type)
        return OrtValue(np.zeros(shape, _dtype(element_type)))

    @staticmethod
    def from_dlpack(data: Any) -> "OrtValue":
        return OrtValue.ortvalue_from_numpy(as_array(data, is_written=True))

    @staticmethod
    def at(address: int, element_type: ElementType,
           shape: Sequence[int]) -> "OrtValue":
        with checking("the element type or the shape of a binding"):
            dtype = _dtype(element_type)
            size = math.prod(shape) * dtype.itemsize
            if element_type is None or dtype.hasobject or size and not address:
                raise ValueError
            memory = (ctypes.c_char * size).from_address(address)
            return OrtValue(np.ndarray(shape, dtype, memoryview(memory)))

    def numpy(self) -> Array:
        if not self.is_tensor():
            raise InvalidArgument("the value is no tensor")
        self._held = np.asarray(self._held, order="C")
        return self._held

    def _get_c_value(self) -> "OrtValue":
        return self

    def shape(self) -> list[int]:
        return list(self._held.shape)

    def element_type(self) -> int:
        return number_of(self._held.dtype)

    def data_type(self) -> str:
        return f"tensor({ELEMENTS[self.element_type()][0]})"

    def tensor_size_in_bytes(self) -> int:
        return int(self._held.nbytes)

    def data_ptr(self) -> int:
        return int(self.numpy().ctypes.data)

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return isinstance(self._held, np.ndarray)

    def is_sparse_tensor(self) -> bool:
        return False

    is_tensor_sequence = is_sparse_tensor

    def update_inplace(self, data: "Array | OrtValue") -> None:
        own, new = self.numpy(), np.asarray(data)
        if (new.size, new.dtype) != (own.size, own.dtype):
            raise InvalidArgument(
                f"{new.size} elements of {new.dtype} cannot replace "
                f"{own.size} of {own.dtype}")
        own[...] = new.reshape(own.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.numpy().astype(dtype or self._held.dtype, copy=bool(copy))

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.numpy().__dlpack_device__()


def unwrapped(value: Any) -> Any:
    return value._held if isinstance(value, OrtValue) else value


def copy_tensors(src: Sequence[OrtValue], dst: Sequence[OrtValue],
                 stream: None = None) -> None:
    for source, destination in zip(src, dst, strict=True):
        destination.update_inplace(source)

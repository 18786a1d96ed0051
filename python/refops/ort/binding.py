"""Inputs and outputs that are named ahead of a call."""
from collections.abc import Sequence
from typing import Any

import numpy as np

from refops.arrays import Array
from refops.ort.errors import CallFailure, InvalidArgument
from refops.ort.values import ElementType, OrtValue, require_cpu


class IOBinding:
    def __init__(self, session: object = None) -> None:
        self._inputs: dict[str, Any] = {}
        #: None for one that each call allocates.
        self._bound: dict[str, OrtValue | None] = {}
        self._outputs: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Array) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue

    def bind_input(self, name: str, device_type: str, device_id: int,
                   element_type: ElementType, shape: Sequence[int],
                   buffer_ptr: int) -> None:
        require_cpu(device_type)
        self._inputs[name] = OrtValue.at(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._bound[name] = self._outputs[name] = ortvalue

    def bind_output(self, name: str, device_type: str = "cpu",
                    device_id: int = 0, element_type: ElementType = None,
                    shape: Any = None, buffer_ptr: int | None = None) -> None:
        require_cpu(device_type)
        if buffer_ptr:
            self.bind_ortvalue_output(
                name, OrtValue.at(buffer_ptr, element_type, shape))
        else:
            self._bound[name] = None

    def _buffers(self) -> dict[str, Array]:
        if not self._bound:
            raise InvalidArgument("no output is bound")
        return {name: value.numpy()
                for name, value in self._bound.items() if value}

    def _take(self, results: list[Any]) -> None:
        for (name, bound), result in zip(self._bound.items(), results):
            self._outputs[name] = bound or OrtValue(result)
            if not bound or (own := bound.numpy()) is result:
                continue
            if (own.shape, own.dtype) != (result.shape, result.dtype):
                raise CallFailure(
                    f"output {name!r} is {result.dtype}{list(result.shape)}, "
                    f"but is bound to {own.dtype}{list(own.shape)}")
            own[...] = result

    def get_outputs(self) -> list[OrtValue]:
        if missing := self._bound.keys() - self._outputs.keys():
            raise InvalidArgument(f"no call has given {min(missing)!r} yet")
        return [self._outputs[name] for name in self._bound]

    get_outputs_as_ortvaluevector = get_outputs

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [np.array(value._held, order="C") if value.is_tensor()
                else value._held for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._bound.clear()
        self._outputs.clear()

    def synchronize_inputs(self) -> None:
        """There is nothing to wait for on a CPU."""

    synchronize_outputs = synchronize_inputs

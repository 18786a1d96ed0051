"""The part that Optimum imports, which here needs no PyTorch until asked."""
import importlib
from typing import Any

import numpy as np

from refops.errors import checking
from refops.ort import real
from refops.ort.values import ELEMENTS

_NUMBERS = {f"tensor({names[0]})": number
            for number, names in ELEMENTS.items()}


class _TypeHelper:
    def ort_type_to_onnx_type(self, ort_type: str) -> int:
        with checking(f"the type {ort_type}"):
            return _NUMBERS[ort_type]

    def _name(self, ort_type: str) -> str:
        return ELEMENTS[self.ort_type_to_onnx_type(ort_type)][1]

    def ort_type_to_numpy_type(self, ort_type: str) -> Any:
        with checking(f"the type {ort_type}"):
            return np.dtype(self._name(ort_type)).type

    def ort_type_to_torch_type(self, ort_type: str) -> Any:
        return getattr(importlib.import_module("torch"), self._name(ort_type))

    def __getattr__(self, name: str) -> Any:
        return getattr(_real_module(name).TypeHelper, name)


TypeHelper = _TypeHelper()


def _real_module(wanted: str) -> Any:
    if wanted.startswith("_") or not real.folders():
        raise AttributeError(f"{wanted} needs the package onnxruntime")
    return importlib.import_module("io_binding_helper")


def __getattr__(name: str) -> Any:
    return getattr(_real_module(name), name)

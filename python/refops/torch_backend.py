"""torch.compile(module, backend="refops"), for inference.

PyTorch makes the graph functional and exports it as ONNX, once. Its parameters
become constants, so that they are packed, in a model for each set of values.
"""
import collections
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx_ir
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._guards import TracingContext
from torch.utils._python_dispatch import _disable_current_modes

from refops.errors import Error
from refops.model import load
from refops.torch_export import Exported, as_tensor
from refops.torch_layers import DECOMPOSITIONS
from refops.torch_weights import Values, values_of

#: Then a parameter is an input: compiling costs more than it saves.
_MOST_CHANGES = 3
#: For each parameter's position, its values and where they start among them.
_Frozen = tuple[tuple[int, Values, int], ...]


class _Compiled:
    def __init__(self, exported: Exported, constants: dict[int, torch.Tensor],
                 options: dict[str, Any]) -> None:
        self._exported = exported
        # The model reads its file again, if it must compile for other sizes.
        self._folder = tempfile.TemporaryDirectory(prefix="refops-")
        path = Path(self._folder.name, "model.onnx")
        onnx_ir.save(exported.freeze(constants), path, external_data="weights")
        self._model = load(path, **{"threads": torch.get_num_threads(),
                                    "cache": False, **options})
        self._positions = [exported.positions[info.name]
                           for info in self._model.inputs]

    def __call__(self, arguments: Sequence[Any]) -> list[Any]:
        results = self._model(*(arguments[position]
                                for position in self._positions))
        return self._exported.outputs(list(map(as_tensor, results.values())))


class _Graph:
    """Modules of one class share a graph, each with its own parameters."""
    _boxed_call = True

    def __init__(self, graph: torch.fx.GraphModule,
                 options: dict[str, Any]) -> None:
        self._graph, self._options = graph, options
        # Those of the parameters and buffers.
        self._weights = TracingContext.get().fw_metadata.static_input_indices
        self._exports: list[Exported] = []
        self._models: dict[tuple[Exported, _Frozen], _Compiled] = {}
        self._changes = collections.Counter[int]()
        self._lock = threading.Lock()

    def __call__(self, arguments: list[Any]) -> list[Any]:
        # PyTorch watches the ops of a first call, which would break exporting.
        with self._lock, _disable_current_modes():
            key = self._export_for(arguments), self._frozen(arguments)
            if key not in self._models:
                self._forget_changed()
                self._models[key] = _Compiled(
                    key[0], {position: arguments[position]
                             for position, _, _ in key[1]}, self._options)
            model = self._models[key]
        return model(arguments)

    def _export_for(self, arguments: Sequence[Any]) -> Exported:
        for exported in self._exports:
            if exported.serves(arguments):
                return exported
        self._exports.append(Exported(self._graph, arguments))
        return self._exports[-1]

    def _frozen(self, arguments: Sequence[Any]) -> _Frozen:
        return tuple(
            (position, values, arguments[position].storage_offset())
            for position in self._weights
            if self._changes[position] < _MOST_CHANGES
            and (values := values_of(arguments[position])))

    def _forget_changed(self) -> None:
        for key in list(self._models):
            changed = [position for position, values, _ in key[1]
                       if values.are_gone()]
            if changed:
                self._changes.update(changed)
                del self._models[key]


class _NoGradient(torch.autograd.Function):
    """Without this, a caller's gradients would silently lack a part."""

    @staticmethod
    def forward(context: Any, result: torch.Tensor,
                *sources: torch.Tensor) -> torch.Tensor:
        context.mark_dirty(result)
        return result

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> None:
        _refuse_training()


def _refuse_training(*unused: Any) -> None:
    raise Error("the backend 'refops' is for inference, and has no gradients")


def backend(graph: torch.fx.GraphModule, examples: Sequence[Any],
            options: dict[str, Any] | None = None,
            mode: str | None = None) -> Callable[..., Any]:
    """The options are the keywords of refops.load. Every mode is the same."""
    with torch.no_grad():
        function = aot_autograd(
            decompositions=DECOMPOSITIONS, fw_compiler=_refuse_training,
            inference_compiler=lambda aten, _: _Graph(aten, options or {}),
        )(graph, examples)

    def call(*arguments: Any) -> Any:
        if not torch.is_grad_enabled():
            return function(*arguments)
        with torch.no_grad():
            results = function(*arguments)
        sources = [one for one in arguments
                   if getattr(one, "requires_grad", False)]
        return [_NoGradient.apply(one.detach(), *sources)
                if sources and torch.is_tensor(one) and one.is_floating_point()
                else one for one in results]
    return call

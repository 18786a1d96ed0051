"""A functional graph of PyTorch's ATen ops, as an ONNX model."""
from collections.abc import Sequence
from typing import Any

import ml_dtypes
import onnx_ir
import torch

from refops.arrays import Array, as_array

_OPSET = 21


def as_tensor(array: Array) -> torch.Tensor:
    if array.dtype == ml_dtypes.bfloat16:
        return torch.from_numpy(array.view("uint16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def _open_axes(tensor: torch.Tensor) -> dict[int, str]:
    return {axis: str(size) for axis, size in enumerate(tensor.shape)
            if isinstance(size, torch.SymInt) and size.node.expr.free_symbols}


class _OnTensors(torch.nn.Module):
    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def forward(self, *tensors: torch.Tensor) -> list[Any]:
        return self.function(tensors)


class Exported:
    """Sizes stay open as in the graph. Its other numbers become constants."""

    def __init__(self, graph: torch.fx.GraphModule,
                 arguments: Sequence[Any]) -> None:
        traced = [node.meta["val"]
                  for node in graph.graph.find_nodes(op="placeholder")]
        self._outputs = [
            node.meta["val"] if isinstance(node, torch.fx.Node) else node
            for node in graph.graph.output_node().args[0]]
        self._are_computed = [isinstance(node, torch.fx.Node)
                              for node in graph.graph.output_node().args[0]]
        self.positions = {f"input{position}": position
                          for position, one in enumerate(arguments)
                          if torch.is_tensor(one)}
        tensors = list(self.positions.values())
        sizes = {symbol: (position, axis) for position in tensors
                 for axis, symbol in _open_axes(traced[position]).items()}
        self._numbers = {
            position: one for position, one in enumerate(arguments)
            if position not in tensors and str(traced[position]) not in sizes}

        def function(given: Sequence[torch.Tensor]) -> list[Any]:
            values = self._numbers | dict(zip(tensors, given))
            for position in range(len(arguments)):
                if position not in values:
                    tensor, axis = sizes[str(traced[position])]
                    values[position] = values[tensor].shape[axis]
            results = graph(*(values[key] for key in sorted(values)))
            return [torch.scalar_tensor(one, dtype=torch.int64)
                    if isinstance(one, (int, torch.SymInt)) else one
                    for one, is_computed in zip(results, self._are_computed)
                    if is_computed]

        self._model = torch.onnx.export(
            _OnTensors(function).eval(),
            tuple(arguments[position].detach() for position in tensors),
            input_names=list(self.positions), opset_version=_OPSET,
            dynamic_shapes=(tuple(
                dict.fromkeys(_open_axes(traced[position]),
                              torch.export.Dim.AUTO)
                for position in tensors),),
            dynamo=True, optimize=False, verbose=False).model
        # The exporter may have fixed a size that was open.
        self._sizes = [
            (position, axis, size)
            for position, value in zip(tensors, self._model.graph.inputs)
            for axis in _open_axes(traced[position])
            if isinstance(size := value.shape[axis], int)]

    def serves(self, arguments: Sequence[Any]) -> bool:
        return all(arguments[position] == number
                   for position, number in self._numbers.items()) and all(
            arguments[position].shape[axis] == size
            for position, axis, size in self._sizes)

    def freeze(self, constants: dict[int, torch.Tensor]) -> onnx_ir.Model:
        model = self._model.clone()
        for value in list(model.graph.inputs):
            if self.positions[value.name] in constants:
                model.graph.inputs.remove(value)
                tensor = constants[self.positions[value.name]]
                value.const_value = onnx_ir.tensor(as_array(tensor),
                                                   name=value.name)
                model.graph.register_initializer(value)
        return model

    def outputs(self, results: list[torch.Tensor]) -> list[Any]:
        """With the strides that the code after the graph may count on."""
        outputs = []
        for traced, is_computed in zip(self._outputs, self._are_computed):
            output = results.pop(0) if is_computed else traced
            if is_computed and not torch.is_tensor(traced):
                output = output.item()
            elif is_computed and not traced.is_contiguous():
                output = torch.empty_permuted(
                    output.shape, traced.dim_order(),
                    dtype=output.dtype).copy_(output)
            outputs.append(output)
        return outputs

"""Runs each of ONNX's own tests whose ops the manual lists.

usage: FOLDER SUITE...
"""
import re
import sys
from pathlib import Path

import onnx
from onnx import numpy_helper

import harness

OPS = harness.documented_ops(1)
# The suite's bfloat16 tensors are saved as uint16, with truncated values.
LEFT_OUT = re.compile(
    "training|STRING|BFLOAT16|sequence|identity_opt|test_if")

# The inputs that give shapes, axes or modes, which RefOps wants constant.
CONSTANT_INPUTS = {
    "ConstantOfShape": [0], "Expand": [1], "Range": [0, 1, 2],
    "CumSum": [1], "OneHot": [1], "Pad": [1], "Tile": [1], "TopK": [1],
    "ReduceSum": [1], "Reshape": [1],
    "Slice": [1, 2, 3, 4], "Split": [1], "Squeeze": [1], "Unsqueeze": [1],
}
# A window's length reaches its Range through a Cast.
WINDOW_LENGTH = {"Cast": [0]}
# These take other paths where their scales and zero points are constant.
PARAMETERS = {
    "DequantizeLinear": [1, 2], "MatMulInteger": [2, 3],
    "QLinearMatMul": [1, 2, 4, 5, 6, 7],
    "QuantizeLinear": [1, 2],
}


def arrays(folder, role):
    paths = sorted(folder.glob(f"test_data_set_0/{role}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(path)))
            for path in paths]


def run(folder, name, constant_inputs):
    model = onnx.load(str(folder / "model.onnx"))
    graph = model.graph
    constants = {tensor for node in graph.node
                 for index, tensor in enumerate(node.input)
                 if index in constant_inputs.get(node.op_type, [])}
    initialized = {tensor.name for tensor in graph.initializer}
    names = [value.name
             for value in graph.input if value.name not in initialized]
    inputs = []
    for tensor, array in zip(names, arrays(folder, "input")):
        if tensor in constants:
            graph.initializer.append(numpy_helper.from_array(array, tensor))
        else:
            inputs.append(array)
    path = harness.FOLDER / f"{name}.onnx"
    onnx.save(model, str(path))
    # The tolerances are the suite's own.
    harness.check(path, inputs, arrays(folder, "output"), [harness.COMPILED],
                  1e-7, 1e-3)


count = 0
for folder in sorted(path for suite in sys.argv[2:]
                     for path in Path(suite).iterdir()):
    ops = {node.op_type
           for node in onnx.load(str(folder / "model.onnx")).graph.node}
    if ops <= OPS and not LEFT_OUT.search(folder.name):
        count += 1
        run(folder, folder.name,
            WINDOW_LENGTH if "window" in folder.name else CONSTANT_INPUTS)
        if ops & PARAMETERS.keys():
            run(folder, f"{folder.name}_constant", PARAMETERS)
print(count, "tests")
if count == 0:
    harness.faults.append("no test was found")
harness.finish()

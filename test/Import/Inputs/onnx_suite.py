"""Runs each of ONNX's own tests whose ops the manual lists.

usage: FOLDER SUITE...
"""
import re
import sys
from collections import defaultdict
from pathlib import Path

import onnx
from onnx import numpy_helper

import harness

OPS = (harness.documented_ops(1)
       | harness.documented_ops(1, "### Images and sequences"))
# The suite's bfloat16 tensors are saved as uint16, with truncated values. The
# manual lists the rest as left out.
LEFT_OUT = re.compile("BFLOAT16|training|STRING|sequence|identity_opt|test_if|"
                      "tf_crop|downsample_scales.*align_corners|with_argmax")
# Starting the runner takes longer than a test, so several share a model.
BATCH = 16

# The inputs that give shapes, axes or modes, which RefOps wants constant.
CONSTANT_INPUTS = {
    "ConstantOfShape": [0], "Expand": [1], "Range": [0, 1, 2],
    "CumSum": [1], "OneHot": [1], "Pad": [1], "Tile": [1], "TopK": [1],
    "ReduceSum": [1], "Reshape": [1], "Resize": [2, 3],
    "Upsample": [1],
    "Slice": [1, 2, 3, 4], "Split": [1], "Squeeze": [1], "Unsqueeze": [1],
}
# A window's length reaches its Range through a Cast.
WINDOW_LENGTH = {"Cast": [0]}
# These take other paths where their scales and zero points are constant.
PARAMETERS = {
    "DequantizeLinear": [1, 2], "MatMulInteger": [2, 3],
    "ConvInteger": [2, 3], "QLinearConv": [1, 2, 3, 4, 5, 6, 7],
    "QLinearMatMul": [1, 2, 4, 5, 6, 7],
    "QuantizeLinear": [1, 2],
}


def arrays(folder, role):
    paths = sorted(folder.glob(f"test_data_set_0/{role}_*.pb"))
    return [numpy_helper.to_array(onnx.load_tensor(str(path)))
            for path in paths]


def load(folder, name, constant_inputs):
    """The model, its inputs and its results. Tensors' names get a prefix."""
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
    graph.name = name
    for tensor in (*graph.input, *graph.output, *graph.initializer):
        tensor.name = f"{name}/{tensor.name}"
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [tensor and f"{name}/{tensor}" for tensor in names]
    return model, inputs, arrays(folder, "output")


def run(tests):
    """Tests that fail together are run again one by one."""
    models, inputs, expected = zip(*tests)
    whole = onnx.ModelProto(ir_version=8, opset_import=models[0].opset_import)
    for model in models:
        whole.graph.MergeFrom(model.graph)
    path = harness.FOLDER / f"{whole.graph.name}.onnx"
    onnx.save(whole, str(path))
    before = len(harness.faults)
    # The tolerances are the suite's own.
    harness.check(path, sum(inputs, []), sum(expected, []),
                  [harness.COMPILED, harness.REFERENCE], 1e-7, 1e-3)
    if len(harness.faults) > before and len(tests) > 1:
        harness.faults[before:] = [f"the batch up to {path.stem} fails"]
        for test in tests:
            run([test])


by_opset = defaultdict(list)
for folder in sorted(path for suite in sys.argv[2:]
                     for path in Path(suite).iterdir()):
    model = onnx.load(str(folder / "model.onnx"))
    ops = {node.op_type for node in model.graph.node}
    if ops <= OPS and not LEFT_OUT.search(folder.name):
        tests = by_opset[str(model.opset_import)]
        tests.append(load(
            folder, folder.name,
            WINDOW_LENGTH if "window" in folder.name else CONSTANT_INPUTS))
        if ops & PARAMETERS.keys():
            tests.append(load(folder, f"{folder.name}_constant", PARAMETERS))
for tests in by_opset.values():
    for first in range(0, len(tests), BATCH):
        run(tests[first:first + BATCH])
print(sum(map(len, by_opset.values())), "tests")
if not by_opset:
    harness.faults.append("no test was found")
harness.finish()

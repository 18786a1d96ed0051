"""Writes a model that is large enough to be mapped. usage: PATH"""
import sys

import numpy as np
import onnx
from onnx import helper, numpy_helper

columns = np.arange(64, dtype=np.float32)
graph = helper.make_graph(
    [helper.make_node("MatMul", ["x", "w"], ["sums"], name="dense"),
     helper.make_node("Sub", ["sums", "b"], ["y"], name="shift")], "wide",
    [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 512])],
    [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, [1, 64])],
    [numpy_helper.from_array(np.tile(columns, (512, 1)), "w"),
     numpy_helper.from_array(columns + 1, "b")])
opsets = [helper.make_opsetid("", 17)]
onnx.save(helper.make_model(graph, opset_imports=opsets), sys.argv[1])

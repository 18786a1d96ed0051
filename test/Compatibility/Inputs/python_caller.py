"""Frozen: see docs/compatibility.md. Takes this folder; reads wide.onnx."""
import ctypes
import sys
from pathlib import Path

import numpy as np

import refops

INPUTS = Path(sys.argv[1])
x, y = np.float32([[1, 2]]), np.zeros((1, 2), np.float32)

model = refops.load(
    INPUTS / "names.mlir", entry="main", threads=1, cpu="", mattr=[],
    size={"batch": 1}, input_shape=[(1, 2), (1, 2)], result=["shifted"],
    weights=None, compute=None, real_values=False,
    cache="cache", cache_limit=1 << 20)
assert model(x, shift=x)["shifted"].tolist() == [[8, 12]]
model({"x": x, "shift": 2 * x}, out={"shifted": y})
assert y.tolist() == [[9, 14]]
model.export("net.so", header="net.h", name="net", cpu=None, triple="",
             mattr=None, threads=1, input_shape=None)
assert ctypes.CDLL("./net.so").net_workspace_size() >= 0

model = refops.load((INPUTS / "names.mlir").read_bytes(), cache=False)
info = model.inputs[0]
assert (info.name, info.type, info.dtype, info.shape, info.dimensions,
        info.quantization) == ("x", "f32", np.float32, (None, 2),
                               ("batch", None), None)
assert [result.name for result in model.results] == ["product", "shifted"]
try:
    model(x)
    sys.exit("a missing input was accepted")
except refops.InputError as error:
    assert isinstance(error, refops.Error)

model = refops.load(INPUTS / "layers.mlir")
found = model.trace(x).first_difference({"dense/sums": [[7, 12]]}, atol=0,
                                        rtol=0)
assert (found.name, found.count, found.largest) == ("dense/sums", 1, 2)
assert model.check(x) is None
assert sum(kernel.operations + kernel.median_ns
           for kernel in model.profile(x).kernels) > 0

model = refops.load(INPUTS / "states.mlir",
                    state={"past.history": "present.history"})
state = model.new_state(capacity=4)
state["past.history"] = [[1, 2], [3, 4]]
assert model([[5], [6]], [0, 0], state=state)["sums"].tolist() == [8, 13]
state.rewind(1)
assert state.copy()["past.history"].tolist() == [[1], [3]]
state.reset()
assert state.length == 0

options = refops.SessionOptions()
options.intra_op_num_threads = 1
session = refops.InferenceSession("wide.onnx", sess_options=options,
                                  providers=["CPUExecutionProvider"])
[given], [result] = session.get_inputs(), session.get_outputs()
assert (given.type, given.shape) == ("tensor(float)", [1, 512])
[y] = session.run([result.name], {given.name: np.ones((1, 512), np.float32)})
assert y[0, 63] == 32192
assert session.get_modelmeta().graph_name == "wide"
assert session.model.metadata.graph_name == "wide"

"""Writes small ONNX models."""
import numpy as np
import onnx
from onnx import helper, mapping, numpy_helper

import harness
from formulas import pack

ops_written = set()


def nibbles(array):
    """A tensor of INT4, or of UINT4 if the array is unsigned."""
    return onnx.TensorProto(dims=array.shape,
                            data_type=21 if array.dtype.kind == "u" else 22,
                            raw_data=pack(array.flatten()).tobytes())


class Model:
    """`m.Relu(x)` adds a node and gives its output's name.

    An array is an initializer, and "" an input that is left out.
    """

    def __init__(self, name, opset=17, domain=""):
        self.path = harness.FOLDER / f"{name}.onnx"
        self.opset, self.domain = opset, domain
        self.functions = []
        self.graph = onnx.GraphProto(name=name)
        self.inputs = []
        self.ways = [harness.REFERENCE, harness.COMPILED]

    def input(self, array, dynamic=()):
        """`dynamic` lists the axes that are `?`."""
        name = f"x{len(self.inputs)}"
        shape = [f"{name}_{axis}" if axis in dynamic else size
                 for axis, size in enumerate(array.shape)]
        element = mapping.NP_TYPE_TO_TENSOR_TYPE[array.dtype]
        self.graph.input.append(helper.make_tensor_value_info(name, element,
                                                              shape))
        self.inputs.append(array)
        if dynamic:
            self.ways = [harness.REFERENCE, harness.COMPILED, harness.DYNAMIC]
        return name

    def operand(self, value):
        if isinstance(value, str):
            return value
        if not isinstance(value, onnx.TensorProto):
            value = numpy_helper.from_array(np.asarray(value))
        value.name = f"c{len(self.graph.initializer)}"
        self.graph.initializer.append(value)
        return value.name

    def __getattr__(self, op):
        def add(*operands, outputs=1, **attributes):
            names = [f"{op}{len(self.graph.node)}_{i}" for i in range(outputs)]
            operands = [self.operand(value) for value in operands]
            ops_written.add(op)
            attributes.setdefault("domain", self.domain)
            self.graph.node.append(helper.make_node(op, operands, names,
                                                    **attributes))
            return names[0] if outputs == 1 else names
        return add

    def save(self, *outputs):
        self.graph.output.extend(onnx.ValueInfoProto(name=name)
                                 for name in outputs)
        model = onnx.ModelProto(ir_version=10, graph=self.graph,
                                functions=self.functions)
        model.opset_import.add(version=self.opset)
        for domain in {node.domain for node in self.graph.node} - {""}:
            model.opset_import.add(domain=domain,
                                   version=3 if domain == "ai.onnx.ml" else 1)
        self.path.write_bytes(model.SerializeToString())
        return self.path

    def check(self, *pairs, **tolerances):
        """Each pair is an output and what it must hold."""
        outputs, expected = zip(*pairs)
        harness.check(self.save(*outputs), self.inputs, expected, self.ways,
                      **tolerances)

    def refused(self, output, *words):
        harness.check_refused(self.save(output), [self.path.name, *words])

    def fails(self, output, *words):
        harness.check_refused(self.save(output), words, self.inputs, self.ways)

"""Writes small ONNX models."""
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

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
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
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

    def feeds(self):
        return {f"x{index}": array for index, array in enumerate(self.inputs)}

    def run_in_runtime(self, *outputs):
        session = onnxruntime.InferenceSession(self.save(*outputs))
        return session.run(None, self.feeds())

    def check_as_runtime(self, *outputs):
        expected = self.run_in_runtime(*outputs)
        harness.check(self.path, self.inputs, expected, self.ways)

    def check_as_reference(self, *outputs):
        evaluator = ReferenceEvaluator(str(self.save(*outputs)))
        harness.check(self.path, self.inputs,
                      evaluator.run(None, self.feeds()), self.ways)

    def refused(self, output, *words):
        harness.check_refused(self.save(output), [self.path.name, *words])

    def fails(self, output, *words):
        harness.check_refused(self.save(output), words, self.inputs, self.ways)

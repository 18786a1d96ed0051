"""The peers for whole models, each with its buffers bound."""
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np

from compiled import Failure, aligned

ONE_FLOAT = [np.zeros(1, np.float32)]


class Runtime(Protocol):
    name: str
    call: Callable[[], object]

    def results(self) -> list[np.ndarray]: ...


class LiteRt:
    def __init__(self, model: bytes, inputs: Sequence[np.ndarray],
                 threads: int = 1) -> None:
        from ai_edge_litert.interpreter import Interpreter
        self.interpreter = lite = Interpreter(model_content=model,
                                              num_threads=threads)
        indices = [tensor["index"] for tensor in lite.get_input_details()]
        for index, array in zip(indices, inputs, strict=True):
            lite.resize_tensor_input(index, array.shape)
        lite.allocate_tensors()
        for index, array in zip(indices, inputs):
            lite.set_tensor(index, array)
        # XNNPACK leaves the ops that it lacks to TFLite's own kernels.
        delegates = any(op["op_name"] == "DELEGATE"
                        for op in lite._get_ops_details())
        self.name = "XNNPACK" if delegates else "TFLite"
        # Below invoke()'s checks in Python, which would only add noise.
        self.call: Callable[[], object] = lite._interpreter.Invoke

    def results(self) -> list[np.ndarray]:
        return [self.interpreter.get_tensor(tensor["index"])
                for tensor in self.interpreter.get_output_details()]


class OnnxRuntime:
    """`sizes` fixes named sizes, so that it can fold the ops on shapes.

    Without VNNI its int8 sums saturate, unless it is `exact`, and slower.
    """

    def __init__(self, model: Path | bytes, inputs: Sequence[np.ndarray],
                 threads: int = 1, sizes: Mapping[str, int] = {},
                 exact: bool = False) -> None:
        import onnxruntime
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.inter_op_num_threads = 1
        options.log_severity_level = 3
        if exact:
            options.add_session_config_entry("session.x64quantprecision", "1")
        for name, size in sizes.items():
            options.add_free_dimension_override_by_name(name, size)
        session = onnxruntime.InferenceSession(model, options,
                                               ["CPUExecutionProvider"])
        # A binding does not keep its arrays alive.
        self.feed = {argument.name: array for argument, array
                     in zip(session.get_inputs(), inputs, strict=True)}
        self.outputs = [aligned(np.zeros_like(array))
                        for array in session.run(None, self.feed)]
        self.binding = session.io_binding()
        wrap = onnxruntime.OrtValue.ortvalue_from_numpy
        for name, array in self.feed.items():
            self.binding.bind_ortvalue_input(name, wrap(array))
        for output, array in zip(session.get_outputs(), self.outputs):
            self.binding.bind_ortvalue_output(output.name, wrap(array))
        self.name = "ONNX Runtime"
        self.call: Callable[[], object] = partial(
            session._sess.run_with_iobinding, self.binding._iobinding, None)

    def results(self) -> list[np.ndarray]:
        return self.outputs


@cache
def empty_tflite() -> Runtime:
    """A graph with no ops, whose input is its output."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema
    tensor, graph, model = (schema.TensorT(), schema.SubGraphT(),
                            schema.ModelT())
    tensor.shape = [1]
    graph.tensors, graph.operators = [tensor], []
    graph.inputs = graph.outputs = [0]
    model.version, model.subgraphs = 3, [graph]
    model.buffers, model.operatorCodes = [schema.BufferT()], []
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return LiteRt(bytes(builder.Output()), ONE_FLOAT)


@cache
def empty_onnx() -> Runtime:
    """Likewise. Fields are numbered as in onnx.proto, and are all short."""
    def number(field: int, value: int) -> bytes:
        return bytes([field << 3, value])

    def nested(field: int, *parts: bytes) -> bytes:
        body = b"".join(parts)
        return bytes([field << 3 | 2, len(body)]) + body

    one_float = nested(1, number(1, 1), nested(2, nested(1, number(1, 1))))
    value = nested(1, b"x") + nested(2, one_float)
    graph = nested(7, nested(2, b"empty"), nested(11, value),
                   nested(12, value))
    ir_version, opset = number(1, 8), nested(8, number(2, 17))
    return OnnxRuntime(ir_version + graph + opset, ONE_FLOAT)


def open_peer(model: Path, inputs: Sequence[np.ndarray], threads: int = 1,
              sizes: Mapping[str, int] = {},
              exact: bool = False) -> tuple[Runtime, Runtime]:
    """The model's runtime, after one call; and the same with nothing to do."""
    peer: Runtime
    try:
        if model.suffix.lower() == ".tflite":
            peer = LiteRt(model.read_bytes(), inputs, threads)
            empty = empty_tflite()
        elif model.suffix.lower() == ".onnx":
            peer = OnnxRuntime(model, inputs, threads, sizes, exact)
            empty = empty_onnx()
        else:
            raise ValueError("it is not .tflite or .onnx; see --against")
        peer.call()
    # ONNX Runtime's errors have no narrower base.
    except Exception as error:
        raise Failure(f"the peer cannot run {model}: {error}") from error
    return peer, empty

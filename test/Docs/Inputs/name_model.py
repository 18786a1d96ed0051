"""Gives model.onnx the names that the manual's commands use."""
import onnx

model = onnx.load("model.onnx")
graph = model.graph
graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
graph.node[-1].output[0] = graph.output[0].name = "pooled"
onnx.save(model, "model.onnx")

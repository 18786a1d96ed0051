"""Writes model.onnx and model.tflite, which read x.npy as 4 and 2."""
import numpy as np

import harness
import onnx_writer
import tflite_writer

# The displays of the examples.
segments = np.float32([[0, 1, 1, 0, 0, 1, 1], [1, 1, 0, 1, 1, 0, 1]])
weights = np.float32([[2, 0, 4, 0, 0, 0, 0]])
np.save(harness.FOLDER / "x.npy", segments)

m = onnx_writer.Model("model")
m.save(m.Gemm(m.input(segments, [0]), weights, transB=1))

m = tflite_writer.Model("model")
digits = segments @ weights.T
m.FULLY_CONNECTED(m.input(segments, [0]), weights, gives=digits)
m.save()

# RUN: %python %s
"""Every format loads from a path or bytes, and says what it takes."""
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

import refops
from support import (NAMES, ROOT, Test, dense, equal, identity, onnx_model,
                     relu, value, whole)

W, X = whole(4, 3), whole(2, 4, seed=1)


class Loading(Test):
    def test_models_by_path_and_bytes(self):
        subprocess.run([sys.executable,
                        ROOT / "test/Import/Inputs/digit_models.py", "é 模"],
                       check=True)
        for path in (Path("é 模/model.onnx"), Path("é 模/model.tflite"),
                     ROOT / "examples/seven-segment.mlir"):
            content = path.read_bytes()
            for origin in (path, str(path), content, bytearray(content),
                           memoryview(content)):
                [digits] = refops.load(origin)(np.load("é 模/x.npy")).values()
                equal(digits, [[4], [2]])

    def test_path_that_is_no_utf8(self):
        path = os.fsdecode(b"caf\xe9.onnx")
        onnx.save(dense(W), path)
        equal(refops.load(path)(X)["y"], relu(X @ W))

    def test_signature(self):
        model = self.load(dense(W))
        [x], [y] = model.inputs, model.results
        self.assertEqual((x.name, x.type, x.dtype, x.shape, x.dimensions),
                         ("x", "f32", np.float32, (None, 4), ("batch", None)))
        self.assertEqual(str(y), "float32[batch, 3]")

    def test_fixed_sizes(self):
        for options in ({"size": {"batch": 2}}, {"input_shape": [(2, 4)]},
                        {"input_shape": {"x": (2, 4)}}):
            model = self.load(dense(W), **options)
            self.assertEqual(model.results[0].shape, (2, 3))
            equal(model(X)["y"], relu(X @ W))
            with self.refuses("'x' has shape"):
                model(X[:1])

    def test_inner_result(self):
        results = self.load(dense(W), result=["y", "sums"])(X)
        self.assertEqual(list(results), ["y", "sums"])
        equal(results["sums"], X @ W)

    def test_lower_precision(self):
        w, x = whole(64, 32) / 7, whole(1, 64, seed=1)
        y = self.load(dense(w), weights="int4")(x)["y"]
        self.assertTrue(0.01 < np.abs(y - relu(x @ w)).max() < 2)

    def test_real_values(self):
        model = self.load(identity("tensor<3x!quant.uniform<i8:f32, 0.5:1>>"),
                          real_values=True)
        self.assertEqual(model.inputs[0].quantization.scales, (0.5,))
        equal(model(np.float32([0.75, 1e9, np.nan]))["result0"], [1, 63, 0])

    def test_rank_that_depends_on_sizes(self):
        model = self.load(onnx_model(
            [helper.make_node("Squeeze", ["x"], ["y"])],
            [value("x", ["rows", "columns"])], [value("y", None)]))
        for shape in [(2, 3), (1, 3), (2, 1), (1, 1), (4, 5)]:
            x = whole(*shape)
            self.assertEqual(model(x)["y"].shape, x.squeeze().shape)
            equal(model(x)["y"], x.squeeze())

    def test_sizes_of_one_name_that_differ(self):
        proto = onnx_model(
            [helper.make_node("Shape", ["like"], ["rows"], end=1),
             helper.make_node("Concat", ["rows", "rest"], ["shape"], axis=0),
             helper.make_node("Reshape", ["x", "shape"], ["y"])],
            [value("x", ["batch", 4]), value("like", ["batch"])],
            [value("y", None)], rest=np.array([-1]))
        onnx.save(proto, "m.onnx")
        x = whole(8, 4)
        for source in ("m.onnx", proto.SerializeToString()):
            model = refops.load(source)
            for rows in (8, 2, 8):
                equal(model(x, whole(rows))["y"], x.reshape(rows, -1))
        model = refops.load("m.onnx")
        onnx.save(dense(W), "m.onnx")
        with self.refuses("has changed since it was loaded"):
            model(x, whole(2))

    def test_model_outlives_its_files(self):
        w, x = whole(512, 64), whole(1, 512)
        onnx.save(dense(w), "m.onnx", save_as_external_data=True,
                  location="m.data")
        model = refops.load("m.onnx")
        Path("m.data").write_bytes(bytes(w.nbytes))
        equal(model(x)["y"], relu(x @ w))
        with self.refuses("has changed since it was loaded"):
            model.trace(x)

    def test_bad_models(self):
        unknown = onnx_model([helper.make_node("Abacus", ["x"], ["y"])],
                             [value("x", [1])], [value("y", [1])])
        for origin, pattern in [
                ("absent.onnx", "absent.onnx"), (".", "directory"),
                ("a\0b", "not valid"), (3, "a path or bytes"),
                (b"", "no public func"), (b"func.func", "expected"),
                (dense(W).SerializeToString()[:-40], "<memory>"),
                (unknown.SerializeToString(), "Abacus")]:
            with self.subTest(origin), self.refuses(pattern):
                refops.load(origin)

    def test_name_that_only_another_entry_has(self):
        path = ROOT / "test/ref-runner/other-entries.mlir"
        for options in {"result": "square"}, {"size": {"n": 3}}:
            with self.refuses("no result named 'square'|3 does not fit 2"):
                refops.load(path, **options)
            model = refops.load(path, entry="other", **options)
            equal(model(np.int32([3, 4, 5]))["square"], [9, 16, 25])

    def test_bad_options(self):
        for options, pattern in [
                ({"threads": -1}, "threads"), ({"threads": 9999}, "threads"),
                ({"cpu": "abacus"}, "abacus"), ({"mattr": "+abacus"}, "abac"),
                ({"entry": "other"}, "other"), ({"result": "z"}, "'z'"),
                ({"size": {"rows": 1}}, "rows"), ({"size": 3}, "size"),
                ({"size": {"batch": "1"}}, "size"), ({"cache": 3}, "cache"),
                ({"weights": "int3"}, "weights"), ({"state": "x"}, "state"),
                ({"input_shape": (1, 2)}, "input_shape"),
                ({"input_shape": [(1, 2)]}, "2"),
                ({"input_shape": {"z": (1, 2)}}, "'z'")]:
            with self.subTest(options), self.refuses(pattern):
                refops.load(NAMES, **options)


if __name__ == "__main__":
    unittest.main()

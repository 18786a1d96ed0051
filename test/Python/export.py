# RUN: %python %s
"""An export is what ref-compile writes."""
import ctypes
import os
import unittest
from pathlib import Path

import numpy as np
import onnx

import refops
from support import Test, dense, equal, relu, whole

W, X = whole(64, 32), whole(2, 64, seed=1)


class Export(Test):
    def test_shared_library(self):
        self.load(dense(W)).export("my net.so", header="net.h", name="net",
                                   input_shape={"x": X.shape})
        self.assertIn("#define net_INPUT0_DIM0 2", Path("net.h").read_text())
        library = ctypes.CDLL(os.path.abspath("my net.so"))
        y = np.zeros((2, 32), np.float32)
        workspace = np.zeros(library.net_workspace_size(), np.uint8)
        self.assertEqual(library.net(X.ctypes, y.ctypes, workspace.ctypes), 0)
        equal(y, relu(X @ W))

    def test_other_targets(self):
        model = self.load(dense(W))
        model.export("m.o", triple="wasm32-unknown-unknown", mattr="+simd128")
        self.assertRegex(Path("m.o").read_bytes(), b"(?s)^\0asm.*simd128")
        model.export("m.o", header="m.h", triple="x86_64-linux-gnu",
                     cpu=["haswell", "x86-64"])
        self.assertIn("haswell,x86-64", Path("m.h").read_text())

    def test_failure_leaves_files_alone(self):
        onnx.save(dense(W), "m.onnx")
        model = refops.load("m.onnx")
        Path("m.so").write_text("old")
        for path, options, pattern in [
                ("m.so", {"name": "a b"}, "identifier"),
                ("m.so", {"cpu": "abacus"}, "abacus"),
                ("m.so", {"header": "absent/m.h"}, "absent"),
                ("m.so", {"header": "m.so"}, "different files"),
                ("m.onnx", {}, "different files")]:
            with self.subTest(pattern), self.refuses(pattern):
                model.export(path, **options)
        self.assertEqual(sorted(os.listdir()), ["m.onnx", "m.so"])
        self.assertEqual(Path("m.so").read_text(), "old")


if __name__ == "__main__":
    unittest.main()

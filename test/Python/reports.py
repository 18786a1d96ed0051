# RUN: %python %s
"""Traces, checks and profiles name the model's layers."""
import unittest

import numpy as np

import refops
from support import NAMES, Test, dense, equal, relu, whole

W, X = whole(64, 32), whole(2, 64, seed=1)
SUMS = "/a b/\"é\n:0"


class Reports(Test):
    def test_trace(self):
        trace = self.load(dense(W, sums=SUMS)).trace(x=X)
        self.assertEqual(list(trace), [SUMS, "y"])
        equal(list(trace.values()), [X @ W, relu(X @ W)])

    def test_trace_of_mlir(self):
        trace = refops.load(NAMES, result="shifted").trace([[1, 2]], [[1, 1]])
        equal(list(trace.values()), [[[7, 10]], [[8, 11]]])

    def test_first_difference(self):
        trace = self.load(dense(W)).trace(X)
        other = {"y": relu(X @ W), "sums": X @ W, "unknown": X}
        self.assertIsNone(trace.first_difference(other))
        other["y"] += 9
        other["sums"][1, 5] += 0.5
        found = trace.first_difference(other)
        self.assertEqual((found.name, found.count, found.largest),
                         ("sums", 1, 0.5))
        self.assertIn("at (1, 5)", str(found))
        self.assertEqual(trace.first_difference(other, atol=1).name, "y")
        for odd in (X, X @ W * np.nan):
            self.assertEqual(trace.first_difference({"y": odd}).largest,
                             np.inf)
        with self.refuses("none of the tensors"):
            trace.first_difference({"unknown": X})

    def test_check(self):
        self.assertIsNone(self.load(dense(W / 7)).check(X))
        rounded = self.load(dense(W / 7), weights="int4")
        self.assertEqual(rounded.check(X).name, "sums")

    def test_profile(self):
        profile = self.load(dense(W)).profile(X)
        busiest = max(profile.kernels, key=lambda kernel: kernel.operations)
        self.assertIn(("product", "MatMul"), busiest.layers)
        self.assertGreaterEqual(busiest.operations, 2 * 2 * 64 * 32)
        self.assertRegex(str(profile), "GFLOP/s.*\n.*MatMul product")


if __name__ == "__main__":
    unittest.main()

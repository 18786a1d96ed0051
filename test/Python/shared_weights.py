# RUN: %python %s
"""A weight is held once, whatever layers and compilations use it."""
import os
import unittest
from pathlib import Path

import numpy as np
from onnx import helper

from support import (NEEDS_SIZES, NUMBERS, SQUEEZES, Test, equal, onnx_model,
                     value, whole)

node = helper.make_node
W = whole(1024, 1024)
SIZED = onnx_model([node("MatMul", ["x", "w"], ["y"]), *NEEDS_SIZES],
                   [value("x", ["b", "n", 1024])],
                   [value("y", None), value("z", None)], w=W, **NUMBERS)


def resident():
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGESIZE")


def files():
    return sorted(Path("cache").iterdir(), key=os.path.getsize)


class SharedWeights(Test):
    def call(self, model, lengths):
        for length in lengths:
            x = whole(1, length, 1024)
            equal(model(x)["y"], x @ W)

    def test_sizes_in_memory(self):
        for cache in (False, "cache"):
            model = self.load(SIZED, cache=cache)
            self.call(model, [40, 1])
            before = resident()
            self.call(model, range(2, 8))
            self.assertLess(resident() - before, 3 * W.nbytes)

    def test_sizes_in_the_cache(self):
        for length in (1, 2, 3, 4, 7, 50):
            self.call(self.load(SIZED, cache="cache"), [length])
        self.assertEqual(len(files()), 6)
        self.assertLess(sum(map(os.path.getsize, files())), 1.2 * W.nbytes)

    def test_one_compilation_for_each_rank(self):
        model = self.load(onnx_model(SQUEEZES, [value("x", ["b", "n"])],
                                     [value("z", None)], **NUMBERS),
                          cache="cache")
        # The first call's sizes have code of their own.
        for shape, count in [((1, 2), 1), ((1, 2), 1), ((2, 3), 2),
                             ((1, 4), 3), ((3, 5), 3), ((1, 6), 3),
                             ((1, 2), 3)]:
            x = whole(*shape)
            equal(model(x)["z"], x.squeeze())
            self.assertEqual(len(files()), count)

    def test_file_with_the_weights_is_lost(self):
        self.call(self.load(SIZED, cache="cache"), [1, 2])
        for spoil in (Path.unlink, lambda path: path.write_bytes(
                bytes(path.stat().st_size))):
            spoil(files()[-1])
            self.call(self.load(SIZED, cache="cache"), [2, 1])

    def test_layers(self):
        bits = np.arange(256 * 128).astype("u1").reshape(256, 8, 16)
        for op, shape, weights, attributes in [
                ("MatMul", [1, 256], dict(w=whole(256, 256)), {}),
                ("Gemm", [1, 256], dict(w=whole(256, 256)), dict(transB=1)),
                ("Conv", [1, 64, 8, 8], dict(w=whole(64, 64, 3, 3)),
                 dict(pads=[1] * 4)),
                ("MatMulNBits", [1, 256], dict(w=bits, s=whole(256, 8)),
                 dict(domain="com.microsoft", K=256, N=256, bits=4,
                      block_size=32))]:
            for options in ({}, {"weights": "int8"}):
                sizes = []
                for depth in (3, 9):
                    model = onnx_model(
                        [node(op, [f"x{i}", *weights], [f"x{i + 1}"],
                              **attributes) for i in range(depth)],
                        [value("x0", shape)], [value(f"x{depth}", None)],
                        **weights)
                    model.opset_import.add(domain="com.microsoft", version=1)
                    self.load(model, **options).export("model.o")
                    sizes.append(os.path.getsize("model.o"))
                self.assertLess(sizes[1] - sizes[0], weights["w"].size,
                                (op, options))


if __name__ == "__main__":
    unittest.main()

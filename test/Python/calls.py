# RUN: %python %s
"""What a call takes, what it gives, and what it refuses."""
import unittest

import numpy as np
from onnx import TensorProto, helper

import refops
from support import (NAMES, Test, dense, equal, identity, onnx_model, relu,
                     value, whole)

X, SHIFT = np.float32([[1, 2], [3, 4]]), np.float32([[10, 20], [30, 40]])
SHIFTED = [[17, 30], [45, 62]]
model = refops.load(NAMES)


class Foreign:
    """An array that speaks only DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class Calls(Test):
    def test_names_and_positions(self):
        for results in (model(X, SHIFT), model(X, shift=SHIFT),
                        model(shift=SHIFT, x=X),
                        model({"shift": SHIFT, "x": X}),
                        model(X, SHIFT, out=None, state=None)):
            self.assertEqual(list(results), ["product", "shifted"])
            equal(results["shifted"], SHIFTED)

    def test_results_are_the_callers(self):
        first = model(X, SHIFT)["shifted"]
        model(SHIFT, X)
        equal(first, SHIFTED)

    def test_large_results_are_the_callers_while_viewed(self):
        spread = self.load(onnx_model(
            [helper.make_node("Expand", ["x", "shape"], ["y"])],
            [value("x", [1])], [value("y", [9, 1 << 20])],
            shape=np.int64([9, 1 << 20])))
        views = [np.asarray, memoryview, lambda y: y[3:].T, np.from_dlpack]
        held = [view(spread([n])["y"]) for n, view in enumerate(views)]
        first = spread([7])["y"].base.ctypes.data
        again = spread([8])["y"]
        self.assertEqual(again.base.ctypes.data, first)
        equal(again, np.full((9, 1 << 20), 8, np.float32))
        for n, view in enumerate(held):
            self.assertTrue((np.asarray(view) == n).all())

    def test_any_size(self):
        for rows in (0, 1, 300, 7):
            x = whole(rows, 2)
            equal(model(x, x)["shifted"], x @ X + x)

    def test_any_layout(self):
        unaligned = np.frombuffer(b" " + X.tobytes(), np.float32, offset=1)
        for x in (np.asfortranarray(X), X.repeat(2, 1)[:, ::2], X.tolist(),
                  X[::-1].copy()[::-1], X.astype(">f4"), memoryview(X),
                  unaligned.reshape(2, 2), Foreign(X),
                  Foreign(np.asfortranarray(X))):
            equal(model(x, SHIFT)["shifted"], SHIFTED)

    def test_every_type(self):
        for kind, dtype in dict(
                i1="?", i8="i1", ui8="u1", i16="i2", ui16="u2", i32="i4",
                ui32="u4", i64="i8", ui64="u8", f16="f2", f32="f4",
                f64="f8").items():
            x = np.array([1, 0, 1], dtype)
            y = self.load(identity(f"tensor<3x{kind}>"))(x)["result0"]
            self.assertEqual((y.dtype, y.tobytes()), (x.dtype, x.tobytes()))
        bits = np.uint16([0x3f80]).view("V2")
        y = self.load(identity("tensor<1xbf16>"))(bits)["result0"]
        self.assertEqual(y.tobytes(), bits.tobytes())

    def test_scalars(self):
        same = self.load(identity("i8"))
        for x in (3, np.int8(3), np.array(3, np.int8)):
            self.assertEqual(same(x)["result0"].tolist(), 3)
        for x in (300, 0.5, 1 << 80):
            with self.refuses("'input0'.*int8"):
                same(x)

    def test_out(self):
        for wrap in (lambda y: {"product": y}, lambda y: y, lambda y: [y],
                     Foreign):
            y = np.zeros_like(X)
            results = model(X, SHIFT, out=wrap(y))
            equal(y, X @ X)
            self.assertTrue(results["product"] is y or wrap is Foreign)
            equal(results["shifted"], SHIFTED)

    def test_bad_out(self):
        y, locked = np.zeros_like(X), np.zeros_like(X)
        locked.flags.writeable = False
        for out, pattern in [
                ({"other": y}, "other"), ({0: y}, "0"), (y[:1], "shape"),
                (y.astype("f8"), "float64"), (y.T, "dense"), ([y] * 3, "3"),
                (locked, "written"), ([y.tolist()], "written"),
                (X, "overlaps"), ([y, y], "overlaps")]:
            with self.subTest(pattern), self.refuses(pattern):
                model(X, SHIFT, out=out)

    def test_inputs_with_awkward_names(self):
        w, x = whole(2, 2), whole(1, 2)
        for name in ("out", "state", "self", "a/b:0", "é\n"):
            equal(self.load(dense(w, x=name))(**{name: x})["y"], relu(x @ w))

    def test_wrong_names(self):
        for positional, named, pattern in [
                ((X,), {}, "'shift' is missing"),
                ((X,), {"shfit": X}, "no input named 'shfit'.*shift"),
                ((X,), {"x": X}, "'x' is given twice"),
                (({0: X, "x": X},), {}, "no input named 0"),
                ((X, X, X), {}, "3 inputs are given, not 2")]:
            with self.subTest(pattern), self.refuses("(?s)" + pattern):
                model(*positional, **named)

    def test_wrong_types(self):
        for shift in (SHIFT.astype("f8"), SHIFT.astype("i4"), "text", None,
                      [[1, 2], [3]], {}, b"bytes", object(), SHIFT * 1j,
                      SHIFT.astype("M8[s]"), Foreign(SHIFT.astype("i4"))):
            with self.subTest(shift), self.refuses(
                    r"'shift'.*wants float32\[batch, 2\]"):
                model(X, shift)

    def test_wrong_shapes(self):
        for shape in [(2,), (2, 3), (1, 2, 2), ()]:
            with self.refuses("'shift' has shape.*wants"):
                model(X, np.zeros(shape, np.float32))
        with self.refuses("batch.*'x'.*'shift'"):
            model(X, whole(3, 2))

    def test_failed_check(self):
        lookup = self.load(onnx_model(
            [helper.make_node("Gather", ["table", "ids"], ["y"], name="pick")],
            [value("ids", ["n"], TensorProto.INT64)], [value("y", ["n"])],
            table=np.float32([5, 6])))
        with self.refuses("pick"):
            lookup([2])
        equal(lookup([1, 0])["y"], [6, 5])

    def test_result_past_memory(self):
        fill = self.load(onnx_model(
            [helper.make_node("MatMul", ["a", "b"], ["y"])],
            [value("a", ["m", 0]), value("b", [0, "n"])], [value("y", None)]))
        with self.refuses("result 0 .* above the limit"):
            fill(whole(1 << 30, 0), whole(0, 1 << 30))
        with self.refuses("'y'.* above the limit"):
            fill(whole(1 << 22, 0), whole(0, 1 << 22))


if __name__ == "__main__":
    unittest.main()

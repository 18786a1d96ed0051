# RUN: %python %s
"""A model is what its files held when it was opened, whatever comes later."""
import os
import threading
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

import refops
from refops import _core
from support import Test, dense, equal, onnx_model, relu, value, whole

# Large enough to be mapped.
OLD, NEW, X = whole(1024, 512), whole(1024, 512, seed=2), whole(1, 1024)


def save(model, external=False):
    """In place, which onnx refuses to do for external data."""
    if external:
        [weights] = model.graph.initializer
        Path("m.data").write_bytes(weights.raw_data)
        onnx.external_data_helper.set_external_data(weights, "m.data")
        weights.ClearField("raw_data")
    Path("m.onnx").write_bytes(model.SerializeToString())


def compiled(program):
    function = program.compile({"cache": [b"cache"]})
    return function.call((X,), {}, None, None)["y"]


def opened(maps):
    return _core.Program.open(b"m.onnx", None, {"map-files": [b"%d" % maps]})


class ChangingFiles(Test):
    def test_between_opening_and_compiling(self):
        def empty(external):
            Path("m.data" if external else "m.onnx").write_bytes(b"")

        for change in empty, lambda external: save(dense(NEW), external):
            for maps, external in np.ndindex(2, 2):
                with self.subTest(maps=maps, external=external):
                    self.setUp()
                    save(dense(OLD), external)
                    program = opened(bool(maps))
                    change(external)
                    equal(compiled(program), relu(X @ OLD))
                    save(dense(OLD), external)
                    equal(compiled(opened(True)), relu(X @ OLD))

    def test_file_that_a_writer_has_open(self):
        save(dense(OLD))
        with open("m.onnx", "r+b") as writer:
            program = opened(True)
            writer.truncate(0)
        equal(compiled(program), relu(X @ OLD))

    def test_data_first_read_for_later_sizes(self):
        save(onnx_model([helper.make_node("Squeeze", ["x"], ["row"]),
                         helper.make_node("MatMul", ["row", "w"], ["y"])],
                        [value("x", ["a", "b"])], [value("y", None)], w=OLD),
             external=True)
        model = refops.load("m.onnx")
        Path("m.data").write_bytes(NEW.tobytes())
        equal(model(X)["y"], X[0] @ OLD)
        Path("m.data").unlink()
        equal(model(X[[0, 0]])["y"], X[[0, 0]] @ OLD)

    def test_saving_while_a_child_runs(self):
        save(dense(OLD))
        program = opened(True)
        saved, tell = os.pipe()
        if (child := os.fork()) == 0:
            os.read(saved, 1)
            os._exit(int((compiled(program) != relu(X @ OLD)).any()))
        save(dense(NEW))
        os.write(tell, b"1")
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_saving_without_end(self):
        contents = [dense(w).SerializeToString() for w in (OLD, NEW)]
        done = threading.Event()

        def keep_saving():
            while not done.wait(0.02):
                contents.reverse()
                Path("m.onnx").write_bytes(contents[0])
        saver = threading.Thread(target=keep_saving)
        saver.start()
        try:
            for _ in range(30):
                try:
                    y = refops.load("m.onnx", cache="cache")(X)["y"]
                except refops.Error:
                    continue
                self.assertTrue(any((y == relu(X @ w)).all()
                                    for w in (OLD, NEW)))
        finally:
            done.set()
            saver.join()
        for w in OLD, NEW:
            save(dense(w))
            equal(refops.load("m.onnx", cache="cache")(X)["y"], relu(X @ w))


if __name__ == "__main__":
    unittest.main()

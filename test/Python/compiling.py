# RUN: %python %s
"""A compilation holds up nobody else, and can be given up."""
import multiprocessing
import os
import signal
import threading
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
from onnx import helper

import refops
from support import NEEDS_SIZES, NUMBERS, Test, equal, onnx_model, value, whole


def chain(depth):
    """Gives x back as y, slowly, and is compiled for each shape."""
    names = ["x", *map(str, range(1, depth)), "y"]
    return onnx_model(
        [*(helper.make_node("MatMul", [before, "w"], [after])
           for before, after in zip(names, names[1:])), *NEEDS_SIZES],
        [value("x", ["b", "n", 8])], [value("y", None), value("z", None)],
        w=np.eye(8, dtype="f4"), **NUMBERS)


def call(model, length):
    x = whole(2, length, 8)
    equal(model(x)["y"], x)


def once_busy(then):
    """On another thread, when the process has worked for a moment."""
    def wait(start):
        while time.process_time() < start + 0.05:
            time.sleep(0.002)
        then()
    thread = threading.Thread(target=wait, args=(time.process_time(),))
    thread.start()
    return thread


class Compiling(Test):
    def test_other_calls_and_forks_go_on(self):
        onnx.save(chain(1000), "m.onnx")
        model = refops.load("m.onnx", cache=False)
        os.remove("m.onnx")
        call(model, 1)
        with ThreadPoolExecutor() as pool:
            compiling = pool.submit(call, model, 2)
            once_busy(lambda: None).join()
            call(model, 1)
            child = multiprocessing.get_context("fork").Process(
                target=lambda: [call(model, n) for n in (1, 2, 3)],
                daemon=True)
            child.start()
            self.assertFalse(compiling.done())
            compiling.result()
        child.join(200)
        self.assertEqual(child.exitcode, 0)

    def test_threads_with_many_shapes(self):
        model = self.load(chain(2), cache=False)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: call(model, n // 2 % 11), range(40)))

    def test_interrupt(self):
        # A job in the background inherits a disposition that ignores it.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = self.load(chain(1000), cache="cache")
        with self.assertRaises(KeyboardInterrupt):
            once_busy(lambda: os.kill(os.getpid(), signal.SIGINT))
            call(model, 1)
        # This has to wait for the first to stop, which has stored nothing.
        call(model, 2)
        self.assertEqual(len(os.listdir("cache")), 1)
        call(model, 1)


if __name__ == "__main__":
    unittest.main()

# RUN: %python %s
"""The package is a guest: in threads, after fork, and beside others."""
import multiprocessing
import os
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import refops
from support import NAMES, Test, dense, equal, relu, whole

W = whole(256, 256)


class Processes(Test):
    def test_threads_share_a_model(self):
        model = self.load(dense(W), threads=2)

        def call(rows):
            x = whole(rows, 256, seed=rows)
            equal(model(x)["y"], relu(x @ W))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(call, range(100)))

    def test_threads_load(self):
        def load(seed):
            w = whole(256, 4, seed=seed % 2)
            equal(self.load(dense(w), cache="cache")(W)["y"], relu(W @ w))
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(load, range(8)))

    def test_call_lets_other_threads_run(self):
        model = self.load(dense(W))
        # Only a thread that gives the interpreter up now lets another have it.
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        gate, seen = threading.Lock(), []
        gate.acquire()
        threading.Thread(target=lambda: seen.append(gate.acquire())).start()
        gate.release()
        for _ in range(10_000):
            if not seen:
                model(W)
        self.assertTrue(seen)

    def test_fork(self):
        model = self.load(dense(W), threads=2)
        expected = model(W)["y"]

        def work():
            equal(model(W)["y"], expected)
            equal(self.load(dense(W), threads=2)(W)["y"], expected)
        child = multiprocessing.get_context("fork").Process(target=work)
        child.start()
        child.join(100)
        self.assertEqual(child.exitcode, 0)
        work()

    def test_exit_during_a_call(self):
        self.assertEqual(self.python(f"""
import threading, refops, numpy
model, x = refops.load({str(NAMES)!r}), numpy.ones((9999, 2), "f4")
called = threading.Event()
def loop():
    while model(x, x):
        called.set()
threading.Thread(target=loop, daemon=True).start()
print(called.wait())"""), "True")

    def test_beside_another_llvm(self):
        others = "import onnx, ctypes; ctypes.CDLL('libLLVM-22.so', 0x100)"
        for imports in (f"{others}; import refops",
                        f"import refops; {others}"):
            self.assertEqual(self.python(
                f"{imports}; print(refops.load({str(NAMES)!r})"
                "([[1, 2]], [[0, 0]])['product'].sum())"), "17.0")

    def test_module_stands_alone(self):
        def read(*command):
            return subprocess.check_output([*command, refops._core.__file__],
                                           text=True)
        self.assertNotRegex(read("llvm-readelf", "--needed-libs"),
                            "MLIR|LLVM|omp|stdc")
        self.assertEqual(read("llvm-nm", "-DUj").split(), ["PyInit__core"])

    def test_memory_is_flat(self):
        def resident():
            with open("/proc/self/statm") as file:
                pages = int(file.read().split()[1])
            return pages * os.sysconf("SC_PAGESIZE")

        def work():
            for _ in range(20):
                model = self.load(dense(W), cache="cache")
            for rows in range(1000):
                model(x[:rows])
            for _ in range(20_000):
                model(x[:0])
        x = whole(1000, 256)
        work()
        before = resident()
        work()
        work()
        self.assertLess(resident() - before, 4 << 20)


if __name__ == "__main__":
    unittest.main()

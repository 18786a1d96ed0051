# RUN: %python %s
"""stand_in() and the package's commands, beside ONNX Runtime and without."""
import os
import subprocess
import sys
import unittest
from pathlib import Path

import numpy
import onnx
from onnx import TensorProto, helper

from support import ROOT, Test, dense, onnx_model, value, whole

TOUCH = """
import importlib.metadata, importlib.util, sys
assert importlib.util.find_spec("onnxruntime")
version = importlib.metadata.version("onnxruntime")
import onnxruntime.capi._pybind_state
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
from onnxruntime.transformers.io_binding_helper import TypeHelper
assert onnxruntime.__version__ == version and version.startswith("1.")
assert TypeHelper.ort_type_to_numpy_type("tensor(int64)")(1).nbytes == 8
session = onnxruntime.InferenceSession("m.onnx")
try:
    session.run(None, {})
except InvalidArgument:
    print(type(session).__module__, *sys.argv[1:])
"""
STAND_IN = "import refops; refops.stand_in()\n"
OURS = "refops.ort.session"


class StandIn(Test):
    def setUp(self):
        super().setUp()
        onnx.save(dense(whole(4, 3)), "m.onnx")
        Path("app.py").write_text(TOUCH)

    def said(self, *words, **environment):
        run = subprocess.run([sys.executable, *words], text=True,
                             capture_output=True, env=os.environ | environment)
        return run.returncode, (run.stdout + run.stderr).strip()

    def test_installed(self):
        self.assertEqual(self.python(STAND_IN + TOUCH), OURS)
        self.assertEqual(
            self.python("import onnxruntime\n" + STAND_IN + TOUCH), OURS)

    def test_absent(self):
        os.mkdir("site")
        for part in Path(numpy.__file__).parents[1].glob("numpy*"):
            Path("site", part.name).symlink_to(part)
        path = os.pathsep.join([os.environ["PYTHONPATH"], "site"])
        for words in (["-c", STAND_IN + TOUCH],
                      ["-m", "refops", "run", sys.executable, "-S", "app.py"]):
            self.assertEqual(self.said("-S", *words, PYTHONPATH=path),
                             (0, OURS))
        self.assertRegex(
            self.said("-S", "-m", "refops", "run", "--fallback", "app.py",
                      PYTHONPATH=path)[1], "needs the package onnxruntime")

    def test_run(self):
        def run(*words):
            return self.said("-m", "refops", "run", *words)
        Path("parent.py").write_text(
            "import subprocess, sys\n"
            "subprocess.run([sys.executable, 'app.py'])\nsys.exit(3)")
        self.assertEqual(run("app.py", "--fallback", "a b"),
                         (0, f"{OURS} --fallback a b"))
        self.assertEqual(run("-m", "app", "-h"), (0, f"{OURS} -h"))
        self.assertEqual(run("parent.py"), (3, OURS))
        self.assertRegex(run("no-such-command")[1], "cannot run no-such")

    def test_tools_of_the_real_one(self):
        said = self.python(STAND_IN + """
import logging, onnxruntime
from onnxruntime.quantization import quantize_dynamic
logging.disable()
quantize_dynamic("m.onnx", "q.onnx")
session = onnxruntime.InferenceSession("q.onnx")
print(type(session).__module__, session.get_outputs()[0].shape)""")
        self.assertEqual(said, f"{OURS} ['batch', 3]")

    def test_fallback(self):
        onnx.save(onnx_model(
            [helper.make_node("Identity", ["x"], ["y"])],
            *([value(name, [1], TensorProto.STRING)] for name in "xy")),
            "text.onnx")
        script = """
import numpy, onnxruntime, warnings
with warnings.catch_warnings(record=True) as seen:
    warnings.simplefilter("always")
    session = onnxruntime.InferenceSession("text.onnx")
    for _ in range(2):
        [y] = session.run(["y"], {"x": numpy.array(["hi"])})
    plain = onnxruntime.InferenceSession("m.onnx")
    try:
        plain.run(None, {})
    except ValueError:
        print(y[0], len(seen), len(plain.model.inputs))"""
        self.assertEqual(self.python(
            "import refops; refops.stand_in(fallback=True)" + script),
            "hi 1 1")
        self.assertRegex(self.said("-c", STAND_IN + script)[1],
                         "(?s)Refusal: .*strings")

    def test_commands_of_the_compiler(self):
        def call(name, *words):
            return self.said("-c", f"from refops.commands import {name}\n"
                             f"{name}()", *words)
        self.assertEqual(
            call("ref_runner", ROOT / "examples/seven-segment.mlir", "--input",
                 "1x7xf32=0,1,1,0,0,1,1")[1].split()[-1], "[[4]]")
        self.assertEqual(call("ref_compile", "m.onnx", "-o", "m.o"), (0, ""))
        self.assertEqual(Path("m.o").read_bytes()[1:4], b"ELF")
        self.assertEqual(call("ref_runner", "absent.onnx")[0], 1)


if __name__ == "__main__":
    unittest.main()

# RUN: %python %s
"""Sound bytecode opens, and damaged bytecode never harms the host."""
import random
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import refops
from support import ROOT, Test, equal, whole

FROZEN = (ROOT / "test/Compatibility/Inputs/version1.mlirbc").read_bytes()


def adding(kind, constant, resources=""):
    text = f"""func.func @main(%x: {kind}) -> {kind} {{
      %c = arith.constant {constant} : {kind}
      %y = arith.addf %x, %c : {kind}
      return %y : {kind}
    }} {resources}"""
    return subprocess.run(["ref-opt", "--emit-bytecode"], input=text.encode(),
                          capture_output=True, check=True).stdout


class Bytecode(Test):
    def test_large_resource(self):
        w = whole(1 << 21)
        content = adding(
            f"tensor<{w.size}xf32>", "dense_resource<w>",
            '{-# dialect_resources: {builtin: {w: "0x40000000%s"}} #-}'
            % w.tobytes().hex())
        equal(refops.load(content)(w)["result0"], 2 * w)

    def test_many_threads_at_once(self):
        with ThreadPoolExecutor(8) as pool:
            for model in pool.map(
                    lambda _: refops.load(FROZEN, entry="quantized"),
                    range(16)):
                self.assertEqual(model.inputs[0].shape, (None, 2))

    def test_constant_shorter_than_its_type(self):
        content = adding("tensor<3xf32>", "dense<[1.0, 2.0, 3.0]>")
        # A rank of 1, then a size of 3 or of 63, as varints.
        self.assertIn(b"\x03\x0d", content)
        with self.refuses("damaged"):
            refops.load(content.replace(b"\x03\x0d", b"\x03\xfd", 1))

    def test_random_damage(self):
        draw, refused = random.Random(0), 0
        for _ in range(100):
            damaged = bytearray(FROZEN)
            start = draw.randrange(4, len(damaged))
            damaged[start:start + draw.choice([1, 1, 1, 4])] = (
                draw.randbytes(draw.choice([0, 1, 1, 1, 4])))
            try:
                refops.load(damaged, entry="quantized")
            except refops.Error:
                refused += 1
        self.assertGreater(refused, 50)


if __name__ == "__main__":
    unittest.main()

# RUN: %python %s
"""A decoder's presents, fed back to an InferenceSession as its pasts."""
import unittest

import numpy as np
from onnx import helper

import refops as ort
from support import Test, equal, onnx_model, value, whole

DECODER = onnx_model(
    [helper.make_node("Concat", ["k", "x"], ["keys"], axis=1),
     helper.make_node("Neg", ["x"], ["minus"]),
     helper.make_node("Concat", ["v", "minus"], ["values"], axis=1),
     helper.make_node("Mul", ["keys", "values"], ["both"]),
     helper.make_node("ReduceSum", ["both"], ["y"], keepdims=0)],
    [value(name, [2, name, 3]) for name in "xkv"],
    [value(name, None) for name in ("y", "keys", "values")])
EMPTY = [whole(2, 0, 3)] * 2


class Pasts(Test):
    def setUp(self):
        self.session = ort.InferenceSession(DECODER.SerializeToString())
        self.seed = 0

    def step(self, pasts):
        self.seed += 1
        x = whole(2, 1 + self.seed % 2, 3, seed=self.seed)
        wanted = [np.concatenate(pair, 1) for pair in zip(pasts, (x, -x))]
        y, *presents = self.session.run(None, dict(zip("xkv", [x, *pasts])))
        equal(presents[0], wanted[0])
        equal(presents[1], wanted[1])
        equal(y, (wanted[0] * wanted[1]).sum())
        return presents

    def decode(self, steps, pasts=EMPTY):
        for _ in range(steps):
            pasts = self.step(pasts)
        return pasts

    def test_few_steps_copy(self):
        pasts, copies = EMPTY, 0
        for _ in range(200):
            # As after a trip through another library.
            presents = self.step([past[...] for past in pasts])
            copies += not np.shares_memory(presents[0], pasts[0])
            pasts = presents
        self.assertLess(copies, 12)

    def test_presents_that_are_kept_are_their_own(self):
        kept = [EMPTY]
        for _ in range(8):
            kept.append(self.step(kept[-1]))
            self.assertTrue(kept[-1][0].flags.c_contiguous)
            self.assertFalse(np.shares_memory(kept[-1][0], kept[-2][0]))

    def test_branches_leave_each_other_alone(self):
        trunk = self.decode(6)
        one = self.step(trunk)
        before = [array.copy() for array in trunk + one]
        self.decode(6, trunk)
        self.decode(6, one)
        self.decode(6, [array[:, :2] for array in one])
        self.decode(6, [one[1], one[0]])
        for array, copy in zip(trunk + one, before):
            equal(array, copy)

    def test_caller_that_writes(self):
        pasts = EMPTY
        for _ in range(8):
            presents = self.step(pasts)
            before = presents[0].copy()
            pasts[0][...] = 99
            equal(presents[0], before)
            pasts = presents

    def test_late_writes(self):
        pasts = self.decode(6)
        pasts[0][0] = 5
        self.step(pasts)
        with self.assertRaisesRegex(ValueError, "read-only"):
            pasts[0][0] = 6

    def test_failure_loses_nothing(self):
        pasts = self.decode(6)
        with self.refuses("'x' is missing"):
            self.session.run(None, dict(zip("kv", pasts)))
        with self.refuses("'k' has shape"):
            self.session.run(None, dict.fromkeys("xv", EMPTY[0])
                             | {"k": whole(3, 1, 3)})
        self.decode(3, pasts)

    def test_model_takes_its_pasts(self):
        presents = self.step(EMPTY)
        model = self.session.model
        equal(model(x=EMPTY[0], k=presents[0], v=presents[1])["keys"],
              presents[0])

    def test_binding(self):
        binding, x = self.session.io_binding(), whole(2, 1, 3)
        pasts = [*map(ort.OrtValue.ortvalue_from_numpy, EMPTY)]
        binding.bind_cpu_input("x", x)
        binding.bind_output("keys")
        binding.bind_output("values")
        for _ in range(6):
            binding.bind_ortvalue_input("k", pasts[0])
            binding.bind_ortvalue_input("v", pasts[1])
            self.session.run_with_iobinding(binding)
            pasts = binding.get_outputs()
        dense = ort.OrtValue.at(pasts[0].data_ptr(), np.float32, (2, 6, 3))
        equal(dense.numpy(), x.repeat(6, 1))


if __name__ == "__main__":
    unittest.main()

# RUN: %python %s
"""A State carries tensors from one call to the next."""
import copy
import unittest

import numpy as np

import refops
from support import NAMES, STATES, Test, equal

model = refops.load(STATES, state="past.*=present.*")


def step(state, *values):
    new = np.float32([values, np.negative(values)])
    return model(new, state=state)["sums"][0]


class States(Test):
    def test_steps(self):
        state, other = model.new_state(), model.new_state()
        self.assertEqual([step(state, 1, 2), step(other, 50), step(state, 4)],
                         [3, 50, 7])
        self.assertEqual(state.length, 3)
        equal(state["past.history"], [[1, 2, 4], [-1, -2, -4]])
        equal(state["past.total"], [10, -10])
        state.reset()
        self.assertEqual((step(state, 9), state.length), (9, 1))

    def test_copy(self):
        for duplicate in (refops.State.copy, copy.copy, copy.deepcopy):
            state = model.new_state()
            step(state, 1)
            other = duplicate(state)
            self.assertEqual((step(other, 10), step(state, 20)), (11, 21))

    def test_given_values(self):
        state = model.new_state()
        state["past.history"] = np.float32([[100], [0]])
        self.assertEqual(step(state, 1), 101)
        state["past.total"] = [0, 0]
        step(state, 1)
        equal(state["past.total"], [102, -2])
        with self.refuses("'past.total' has shape"):
            state["past.total"] = [0, 0, 0]
        with self.refuses("no state 'new'"):
            state["new"] = [0]

    def test_rewind(self):
        appends = refops.load(STATES,
                              state={"past.history": "present.history"})
        state = appends.new_state()
        appends([[1, 2, 4]] * 2, [0, 0], state=state)
        state.rewind(1)
        equal(appends([[8]] * 2, [0, 0], state=state)["sums"], [9, 9])
        with self.refuses("holds 2 steps"):
            state.rewind(3)
        state = model.new_state()
        step(state, 1)
        with self.refuses("'past.total' does not only append"):
            state.rewind(0)

    def test_capacity(self):
        state = model.new_state(capacity=2)
        step(state, 1)
        with self.refuses("capacity"):
            step(state, 2, 3)
        self.assertEqual(step(state, 4), 5)
        for capacity in (-1, 1.5, 1 << 50):
            with self.refuses("capacity"):
                step(model.new_state(capacity), 1)

    def test_no_capacity(self):
        state = model.new_state()
        for count in range(1, 40):
            self.assertEqual(step(state, *[1] * 100), 100 * count)

    def test_failed_call_settles_nothing(self):
        state = model.new_state(capacity=1)
        with self.refuses("capacity"):
            step(state, 1, 2)
        self.assertEqual((dict(state), state.length), ({}, 0))

    def test_looking_leaves_it(self):
        state = model.new_state()
        step(state, 1)
        equal(model.trace([[2], [0]], state=state)["sums"], [3, -1])
        self.assertIsNone(model.check([[2], [0]], state=state))
        self.assertTrue(model.profile([[2], [0]], state=state).kernels)
        self.assertEqual(step(state, 4), 5)

    def test_misuse(self):
        with self.refuses("needs state="):
            model([[1], [1]])
        with self.refuses("'past.total' is a state"):
            model({"new": [[1], [1]], "past.total": [0, 0]},
                  state=model.new_state())
        with self.refuses("'present.total' is a state"):
            model([[1], [1]], state=model.new_state(),
                  out={"present.total": np.zeros(2, np.float32)})
        plain = refops.load(NAMES)
        with self.refuses("has no states"):
            plain.new_state()
        with self.refuses("another model's"):
            plain([[1, 1]], [[1, 1]], state=model.new_state())


if __name__ == "__main__":
    unittest.main()

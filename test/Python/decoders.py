# RUN: %python %s
"""A decoder's states in f16, its results by pattern, and its header."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

import refops
from support import ROOT, Test, equal

sys.path.append(str(ROOT / "test/Import/Inputs"))
from gguf_writer import Decoder  # noqa: E402

folder = tempfile.TemporaryDirectory()
decoder = Decoder(layers=1)
PATH = decoder.save(Path(folder.name, "model.gguf"))
STATE, KEY, VALUE = ("past_key_values.*=present.*", "past_key_values.0.key",
                     "past_key_values.0.value")
IDS = np.array([[3, 1, 4, 1, 5]])
LOGITS, KEYS, VALUES = decoder(IDS, decoder.pasts(1, 0))
model = refops.load(PATH, state=STATE, result="logits[:, -1]")


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=5e-3, rtol=1e-3)


def last_logits(state):
    return model(IDS[:, 4:], state=state)["logits[:, -1]"]


class HalfStates(Test):
    def test_they_are_given_as_rounded_floats(self):
        state = model.new_state()
        model(IDS, state=state)
        self.assertEqual(state[KEY].dtype, np.float32)
        equal(state[KEY], state[KEY].astype(np.float16))
        close(state[KEY], KEYS)

    def test_they_take_floats_at_any_time(self):
        state = model.new_state()
        for _ in range(2):
            state[KEY], state[VALUE] = KEYS[:, :, :4], VALUES[:, :, :4]
            close(last_logits(state), LOGITS[:, -1])
            self.assertEqual(state.length, 5)

    def test_a_copy_goes_on_alike(self):
        state = model.new_state()
        model(IDS[:, :4], state=state)
        equal(last_logits(state.copy()), last_logits(state))

    def test_a_header_shows_the_stored_type(self):
        for flags, element in (([], "f16"), (["--state-type=f32"], "f32")):
            header = Path(folder.name, "model.h")
            subprocess.run(["ref-compile", PATH, "--state", STATE, *flags,
                            "--header", header, "-o", f"{header}.o"],
                           check=True)
            self.assertRegex(header.read_text(), rf"{KEY}.*x{element}")

    def test_an_unknown_type(self):
        with self.refuses("not valid for the option state-type"):
            refops.load(PATH, state=STATE, state_type="i8")


class Patterns(Test):
    def test_a_star_names_results_in_their_order(self):
        results = refops.load(PATH, result="present.*")(
            IDS, *map(np.float32, decoder.pasts(1, 0)))
        self.assertEqual(list(results), ["present.0.key", "present.0.value"])
        close(results["present.0.value"], VALUES)

    def test_one_that_names_nothing(self):
        with self.refuses("absent"):
            refops.load(PATH, result="absent.*")


unittest.main()

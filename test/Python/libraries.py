# RUN: %python %s
"""Real libraries, with the models in their packages, under `refops run`."""
import json
import subprocess
import sys
import unittest
from pathlib import Path

import numpy as np

from support import ROOT, Test

MAGIKA = f"""
import magika
found = magika.Magika().identify_paths([
    {str(ROOT)!r} + name
    for name in ("/README.md", "/lib/System/Team.cpp", "/scripts/lint")])
answers = [one.output.label for one in found], [one.score for one in found]
"""
RAPIDOCR = """
import rapidocr
from PIL import Image, ImageDraw
page = Image.new("RGB", (480, 160), "white")
ImageDraw.Draw(page).text((20, 20), "The ferry leaves\\nat seven", "black",
                          font_size=40, spacing=24)
found = rapidocr.RapidOCR()(page)
answers = found.txts, found.scores
"""
REPORT = """
import json, onnxruntime
print(json.dumps([onnxruntime.InferenceSession.__module__, *answers]))
"""


class Libraries(Test):
    def check(self, script, expected):
        Path("app.py").write_text(script + REPORT)
        ours, theirs = (
            json.loads(subprocess.check_output([sys.executable, *words]))
            for words in (["-m", "refops", "run", "app.py"], ["app.py"]))
        self.assertRegex(ours[0], "^refops")
        self.assertRegex(theirs[0], "^onnxruntime")
        self.assertEqual((ours[1], theirs[1]), (expected, expected))
        np.testing.assert_allclose(ours[2], theirs[2], atol=1e-4)

    def test_magika(self):
        self.check(MAGIKA, ["markdown", "cpp", "shell"])

    def test_rapidocr(self):
        self.check(RAPIDOCR, ["The ferry leaves", "at seven"])


if __name__ == "__main__":
    unittest.main()

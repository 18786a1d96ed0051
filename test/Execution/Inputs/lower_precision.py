"""Holds --weights and --compute to the rounding that the manual states."""
import json
import subprocess
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
random = np.random.default_rng(0)


def rounded(values, size, most, to_signed_peak=False):
    """In blocks along the last axis."""
    blocks = values.reshape(-1, size)
    peak = np.take_along_axis(blocks, abs(blocks).argmax(1)[:, None], 1)
    scale = peak / np.float32(-8) if to_signed_peak else abs(peak) / most
    steps = np.clip(np.rint(blocks / scale), -most - 1, most)
    return (steps * scale).reshape(values.shape).astype("d")


def run(*flags):
    return subprocess.run(
        ["ref-runner", folder / "layer.mlir", "--input", folder / "x.npy",
         "--output", folder / "y.npy", *flags],
        check=True, capture_output=True, text=True)


for rows, depth, block in [(1, 64, 32), (13, 48, 16), (6, 37, None)]:
    x = random.standard_normal((rows, depth), "f")
    w = random.standard_normal((21, depth), "f")
    np.save(folder / "x.npy", x)
    types = f"tensor<?x{depth}xf32>", f"tensor<{depth}x21xf32>"
    (folder / "layer.mlir").write_text(f"""
      func.func @main(%x: {types[0]}) -> tensor<?x21xf32> {{
        %w = arith.constant dense<"0x{w.T.tobytes().hex()}"> : {types[1]}
        %y = ref.fully_connected %x, %w
            : ({", ".join(types)}) -> tensor<?x21xf32>
        return %y : tensor<?x21xf32>
      }}""")
    w8 = rounded(w, depth, 127)
    w4 = rounded(w, block, 7, True) if block else w8
    for flags, left, right in [
            ("--weights=int8", x, w8), ("--weights=int4", x, w4),
            ("--compute=int8", rounded(x, depth, 127), w8),
            ("--weights=int4 --compute=int8",
             rounded(x, block or depth, 127), w4)]:
        for way in ([], ["--no-specialize"]):
            run(*flags.split(), *way)
            np.testing.assert_allclose(np.load(folder / "y.npy"),
                                       left @ right.T, atol=1e-4)

report = run("--weights=int8", "--check", "--json").stdout
[moved] = json.loads(report)["moved"]
assert abs(moved["largest"] - abs(x @ (w8 - w).T).max()) < 1e-4, moved
assert 0.999 < moved["least_cosine"] < 1 and 0 < moved["relative"] < 0.02

notes = run("--compute=bf16").stderr
halves = [((values.view("u4") + 0x7fff + (values.view("u4") >> 16 & 1))
           & 0xffff0000).view("f") for values in (x, w)]
left, right = (x, w) if "would gain nothing" in notes else halves
np.testing.assert_allclose(np.load(folder / "y.npy"), left @ right.T,
                           atol=1e-4)

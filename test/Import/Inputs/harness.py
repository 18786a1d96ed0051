"""Saves a model with its inputs and expected results, and runs it each way."""
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
# Each script that uses this takes the folder to write to.
FOLDER = Path(sys.argv[1])
FOLDER.mkdir(parents=True, exist_ok=True)

COMPILED, DYNAMIC, REFERENCE = [], ["--no-specialize"], ["--reference"]
generator = np.random.default_rng(0)
faults = []


def floats(*shape, dtype=np.float32):
    return generator.uniform(-2, 2, shape).astype(dtype)


def integers(*shape, dtype=np.int8):
    bounds = np.iinfo(dtype)
    return generator.integers(bounds.min, bounds.max, shape, dtype,
                              endpoint=True)


def narrow_integers(*shape, bits=4, signed=True):
    """As bytes."""
    least = -2**(bits - 1) * signed
    return generator.integers(least, least + 2**bits, shape,
                              np.int8 if signed else np.uint8)


def block_scales(*shape, dtype=np.float32):
    """Quantizers give scales of either sign, and 0 to a block of zeros."""
    scales = floats(*shape, dtype=dtype) / 64
    scales.flat[1::5] = 0
    return scales


def booleans(*shape):
    return generator.integers(0, 2, shape).astype(bool)


def documented_ops(column, heading="## Ops"):
    """The names in a column of one of the manual's tables of ops."""
    page = (ROOT / "docs/importing.md").read_text()
    section = page.split(f"\n{heading}\n")[1].split("\n#")[0]
    rows = [line.split("|")
            for line in section.splitlines() if line.startswith("|")]
    return {name for row in rows
            for name in re.findall(r"`(\w+)`", row[column + 1])}


def save(model, role, arrays):
    paths = [model.with_name(f"{model.stem}.{role}{i}.npy")
             for i in range(len(arrays))]
    for path, array in zip(paths, arrays):
        np.save(path, array)
    return paths


def run(model, inputs, flags):
    command = ["ref-runner", model, "--threads=1", *flags]
    command += [f"--input={path}" for path in save(model, "in", inputs)]
    return subprocess.run(command, capture_output=True, text=True,
                          errors="replace")


def mismatch(got, want, atol, rtol):
    if want.dtype.name == "bfloat16" and got.dtype.kind == "V":
        got, want = got.view(want.dtype).astype("f"), want.astype("f")
        rtol = max(rtol, 2**-6)  # As in ONNX's own runner.
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{got.shape}, expected {want.dtype}{want.shape}"
    if want.dtype.kind == "f":
        agrees = np.allclose(got, want, rtol, atol, equal_nan=True)
    else:
        gaps = abs(got.astype(object) - want.astype(object))
        agrees = np.all(gaps <= int(atol))
    with np.printoptions(threshold=24):
        return None if agrees else f"got {got.ravel()}\nnot {want.ravel()}"


def check(model, inputs, expected, ways, atol=1e-5, rtol=1e-5, flags=()):
    """Integers must be exact, unless `atol` is 1 or more."""
    save(model, "expected", expected)
    outputs = [FOLDER / f"out{i}.npy" for i in range(len(expected))]
    for way in ways:
        done = run(model, inputs,
                   [*way, *flags, *(f"--output={path}" for path in outputs)])
        if done.returncode:
            found = [f"status {done.returncode}: {done.stderr}"]
        else:
            found = [mismatch(np.load(path), np.asarray(want), atol, rtol)
                     for path, want in zip(outputs, expected)]
        faults.extend(f"{model.name} {way}, result {index}: {fault}"
                      for index, fault in enumerate(found) if fault)


def check_says(model, flags, *words):
    done = run(model, [], flags)
    if done.returncode or not all(word in done.stdout for word in words):
        faults.append(f"{model.name} {flags}: wanted status 0 and {words}, "
                      f"got {done.returncode}: {done.stdout}{done.stderr}")


def check_only_products(model, count):
    """No other kernel runs, so none widens the weights."""
    done = run(model, [], ["--print-schedule"])
    kernels = re.findall(r"^\S.*: (\w+) ", done.stdout, re.MULTILINE)
    if done.returncode or kernels != ["product"] * count:
        faults.append(f"{model.name}: wanted {count} products alone, "
                      f"got {kernels} {done.stderr}")


def check_refused(model, words, inputs=(), ways=(COMPILED,)):
    for way in ways:
        done = run(model, inputs, way)
        if done.returncode != 1 or not all(word in done.stderr
                                           for word in words):
            faults.append(f"{model.name} {way}: wanted status 1 and {words}, "
                          f"got {done.returncode}: {done.stderr}")


def check_cuts(model):
    """Wherever the file ends, the message names it."""
    whole = model.read_bytes()
    cut = model.with_stem("cut")
    for length in range(0, len(whole) - 8, len(whole) // 16):
        cut.write_bytes(whole[:length])
        check_refused(cut, [cut.name])


def program(model):
    """The imported program as text."""
    return subprocess.run(["ref-compile", model, "--emit=ref", "-o", "-"],
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def finish():
    sys.exit("\n".join(faults) or None)

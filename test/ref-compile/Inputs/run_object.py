"""Compiles an entry ahead of time, calls it from C, and checks its results.

In the program, `dense<RANDOM>` stands for random constants. Floats are small
integers, so that the reference's sums are exact in any order.
"""
import argparse
import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def draw(shape, kind):
    if kind == "i1":
        return random.integers(0, 3, shape).astype("u1").view("b1")
    if kind == "bf16":
        return (draw(shape, "f32").view("u4") >> 16).astype("u2").view("V2")
    dtype = np.dtype(f"{kind[0]}{int(kind.lstrip('uif')) // 8}")
    if dtype.kind == "f":
        return random.integers(-3, 4, shape).astype(dtype)
    limits = np.iinfo(dtype if dtype.itemsize < 4 else "i2")
    return random.integers(limits.min, limits.max + 1, shape).astype(dtype)


def random_constant(match):
    *sizes, kind = match[1].split("x")
    data = draw([int(size) for size in sizes], kind).tobytes().hex()
    return f'dense<"0x{data}"> : tensor<{match[1]}>'


def call_from_c(args, program, inputs, like):
    """Returns the results, which have the shapes and types of `like`."""
    folder = args.scratch
    run("ref-compile", program, "--entry", args.entry, "--name", "model",
        "-o", folder / "model.o", "--header", folder / "model.h",
        *shlex.split(args.flags))
    paths = [folder / f"{i}.raw" for i in range(len(inputs) + len(like))]
    for path, array in zip(paths, inputs + [np.zeros_like(a) for a in like]):
        path.write_bytes(array.tobytes())
    buffers = ",".join(f"b[{i}]" for i in range(len(paths)))
    run(*shlex.split(args.cc), Path(__file__).with_name("guarded.c"),
        folder / "model.o", f"-I{folder}", f"-DINPUTS={len(inputs)}",
        f"-DBUFFERS={buffers}", "-o", folder / "caller",
        *shlex.split(args.link))
    run(*shlex.split(args.emulator), folder / "caller", *paths)
    return [np.fromfile(path, array.dtype).reshape(array.shape)
            for path, array in zip(paths[len(inputs):], like)]


def check(args):
    program = args.scratch / "program.mlir"
    program.write_text(re.sub(r"dense<RANDOM> : tensor<(\w+)>",
                              random_constant, args.program.read_text()))
    runner = ["ref-runner", program, "--entry", args.entry, "--reference"]
    [entry] = json.loads(run(*runner, "--describe", "--json"))["entries"]
    inputs = [draw(info["shape"], info["type"]) for info in entry["inputs"]]
    like = [draw(info["shape"], info["type"]) for info in entry["results"]]
    results = call_from_c(args, program, inputs, like)
    for flag, arrays in (("input", inputs), ("expect", results)):
        for i, array in enumerate(arrays):
            np.save(args.scratch / f"{flag}{i}.npy", array)
            runner += [f"--{flag}", args.scratch / f"{flag}{i}.npy"]
    # Only an adjugate is inexact. Integers this close are equal.
    run(*runner, "--atol", "0.001")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("program", type=Path)
parser.add_argument("scratch", type=Path)
parser.add_argument("--entry", default="main")
parser.add_argument("--flags", default="", help="for ref-compile")
parser.add_argument("--cc", required=True)
parser.add_argument("--link", default="-static -lm")
parser.add_argument("--emulator", default="")

if __name__ == "__main__":
    arguments = parser.parse_args()
    arguments.scratch.mkdir(parents=True, exist_ok=True)
    check(arguments)

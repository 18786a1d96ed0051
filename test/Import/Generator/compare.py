"""Runs random ONNX graphs through ref-runner, and compares the results.

It needs onnx and onnxruntime; docs/importing.md has the command.
"""
import argparse
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import onnx

from graph import TOLERANCE, Graph, Unfit, agree
from recipes import RECIPES


def generate(seed, most_nodes):
    """A smaller limit gives the first nodes of the same graph."""
    graph = Graph(seed)
    count = min(graph.between(2, 12), most_nodes)
    while len(graph.nodes) < count:
        try:
            graph.pick(RECIPES)(graph)
        except Unfit:
            continue
    return graph


def fault_of(command, folder, results):
    paths = [folder / f"{tensor.name}.got.npy" for tensor in results]
    try:
        done = subprocess.run(
            [*command, *(f"--output={path}" for path in paths)], timeout=120,
            capture_output=True, text=True, errors="replace")
    except subprocess.TimeoutExpired:
        return "no answer in two minutes"
    if done.returncode:
        return f"status {done.returncode}: {done.stderr[:400]}"
    for path, tensor in zip(paths, results):
        got = np.load(path)
        if not agree(got, tensor.value,
                     0 if tensor.nearby is None else TOLERANCE):
            np.save(folder / f"{tensor.name}.expected.npy", tensor.value)
            return f"{tensor.name} differs"
    return None


def check(graph, runner, folder):
    """The first fault, with the command that shows it."""
    model, inputs, results = graph.finish()
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(model, folder / "model.onnx")
    command = [*shlex.split(runner), str(folder / "model.onnx"), "--threads=1"]
    for tensor in inputs:
        np.save(folder / f"{tensor.name}.npy", tensor.value)
        command.append(f"--input={folder / tensor.name}.npy")
    for way in (["--reference"], ["--no-specialize"] * graph.chance()):
        if fault := fault_of(command + way, folder, results):
            return "\n".join([fault, shlex.join(command + way),
                              onnx.printer.to_text(model.graph)[:3000]])
    shutil.rmtree(folder)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the first")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--runner", default="build/bin/ref-runner",
                        help="with any flags")
    parser.add_argument("--folder", type=Path, default=Path("build/graphs"),
                        help="where failing graphs stay")
    args = parser.parse_args()
    failed, ops = 0, Counter()
    for seed in range(args.seed, args.seed + args.count):
        graph, folder = generate(seed, sys.maxsize), args.folder / str(seed)
        ops.update(node.op_type for node in graph.nodes)
        if fault := check(graph, args.runner, folder):
            failed += 1
            shorter = (check(generate(seed, count), args.runner,
                             folder / "shorter")
                       for count in range(1, len(graph.nodes)))
            print(f"seed {seed}:", next(filter(None, shorter), fault),
                  flush=True)
        if (seed - args.seed) % 500 == 499:
            print(f"up to seed {seed}: {failed} failed", flush=True)
    print(f"{args.count} graphs, {ops.total()} nodes of {len(ops)} ops: "
          f"{failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

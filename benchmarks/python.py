"""Time ONNX models from Python, in RefOps and in ONNX Runtime.

Both run one script, on one thread, with only its import changed.
"""
import argparse
import os
import sys
from functools import partial
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from types import ModuleType
from typing import Any

import onnxruntime

import refops
from cases import (Case, case_parser, default_entry, make_inputs,
                   parse_options)
from compare import check
from compiled import Compiled, Failure, aligned
from tables import Table, speedup, summary
from turns import add_turn_options, in_a_loop, microseconds, take_turns

LOADS = 5


def first_result(runtime: ModuleType, case: Case,
                 feed: dict[str, Any]) -> tuple[Any, float]:
    """A session, and the milliseconds from the file to its first result."""
    start = perf_counter()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = runtime.InferenceSession(case.model, options)
    session.run(None, feed)
    return session, (perf_counter() - start) * 1e3


def measure(case: Case,
            options: argparse.Namespace) -> tuple[float, list[str]]:
    entry = default_entry(case.model)
    inputs = make_inputs(case, entry, options.dynamic_size)
    feed = {argument["name"]: array
            for argument, array in zip(entry["inputs"], inputs)}
    ours, cold_ms = first_result(refops, case, feed)
    theirs, _ = first_result(onnxruntime, case, feed)
    our_ms, their_ms = map(median, zip(*(
        [first_result(runtime, case, feed)[1]
         for runtime in (refops, onnxruntime)] for _ in range(LOADS))))
    results = list(ours.model(feed).values())
    check("RefOps", results, case.arrays("out") or theirs.run(None, feed),
          case.tolerance(), options.tolerance)
    is_fixed = all(None not in argument["shape"]
                   for argument in entry["inputs"])
    code = Compiled(case.model, inputs, [aligned(one) for one in results],
                    specialize=is_fixed)
    our_ns, their_ns, code_ns = take_turns(
        [in_a_loop(partial(ours.run, None, feed)),
         in_a_loop(partial(theirs.run, None, feed)), code.repeat], options)
    ratio = speedup(our_ns, their_ns)
    added = median(call - bare for call, bare in zip(our_ns, code_ns))
    return ratio, [
        microseconds(median(our_ns) / 1e3), microseconds(added / 1e3),
        microseconds(median(their_ns) / 1e3), f"{ratio:.2f}",
        *(f"{ms:.0f}" for ms in (cold_ms, our_ms, their_ms))]


def main() -> int:
    parser = case_parser("python", __doc__)
    add_turn_options(parser)
    options = parse_options(parser)
    names = [name for name in options.names
             if options.cases[name].model.suffix.lower() == ".onnx"]
    table = Table(names, "model", "call µs", "of it Python's", "peer's µs",
                  "ratio", "first ms", "cached ms", "peer's ms")
    ratios = {}
    for name in names:
        with TemporaryDirectory() as os.environ["REFOPS_CACHE"]:
            try:
                ratios[name], cells = measure(options.cases[name], options)
            except (Failure, refops.Error) as failure:
                print(f"{name}: {failure}", file=sys.stderr)
                continue
        table.row(name, *cells)
    if ratios:
        print(f"\n- Over the peer: {summary(ratios)}.")
    return len(ratios) < len(names)


if __name__ == "__main__":
    sys.exit(main())

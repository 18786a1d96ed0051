"""Check trained models against ONNX Runtime and PyTorch, and time them.

docs/testing.md has the method.
"""
import argparse
import multiprocessing
import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from types import ModuleType
from typing import Any

import numpy as np
import onnxruntime

import refops
from compiled import HERE, Failure, run_tool
from openvino_peer import OpenVino
from tables import Table, fastest, summary
from trained_models import MODELS, Call, Model, Named, read_calls
from turns import add_turn_options, in_a_loop, positive, take_turns

# If the peers are further apart, the export is wrong or the file is ruined.
WIDEST_GAP = 0.5
PRECISIONS: dict[str, dict[str, Any]] = {
    "`--compute bf16`": {"compute": "bf16"},
    "`--weights int8`": {"weights": "int8"},
    "`--compute int8`": {"compute": "int8"},
    "`--weights int4`": {"weights": "int4"}}

Rows = dict[str, list[str]]


@dataclass
class Findings:
    """Rows of the three tables, and the speed over the peers' by threads."""
    results: Rows = field(default_factory=dict)
    speed: Rows = field(default_factory=dict)
    precision: Rows = field(default_factory=dict)
    ratios: dict[int, dict[str, float]] = field(default_factory=dict)


def distance(got: Named, want: Named, call: Call) -> float:
    """The difference's length over the result's, in the worst result."""
    def one(name: str) -> float:
        if got[name].shape != call.expected[name].shape:
            return np.inf
        matters = ~np.isnan(call.expected[name])
        left, right = (side[name][matters].astype(float)
                       for side in (got, want))
        share = np.linalg.norm(left - right) / np.linalg.norm(right)
        return float(share) if np.isfinite(share) else np.inf
    return max(map(one, call.expected))


def movement(got: Named, call: Call) -> str:
    """The distance from PyTorch, and how many rows keep their best class."""
    cell = f"{distance(got, call.expected, call):.1e}"
    want = call.expected.get("logits")
    if want is None or want.shape[-1] == 1:
        return cell
    same = got["logits"].argmax(-1) == want.argmax(-1)
    return f"{cell}, {same[~np.isnan(want[..., 0])].mean():.0%}"


class Session:
    """Without VNNI, the peer's int8 sums saturate unless it is `exact`."""

    def __init__(self, runtime: ModuleType, path: Path, threads: int,
                 exact: bool = False) -> None:
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        if exact:
            options.add_session_config_entry("session.x64quantprecision", "1")
        self.session = runtime.InferenceSession(path, options)

    def feed(self, call: Call) -> Named:
        return {argument.name: call.inputs[argument.name]
                for argument in self.session.get_inputs()}

    def results(self, call: Call) -> Named:
        names = list(call.expected)
        return dict(zip(names, self.session.run(names, self.feed(call))))


def judge(model: Model, ours: Session, peer: Session, call: Call) -> list[str]:
    got, theirs = ours.results(call), peer.results(call)
    gap = distance(theirs, call.expected, call)
    errors = [distance(got, want, call) for want in (call.expected, theirs)]
    verdict = ("PEERS DIFFER" if gap > WIDEST_GAP else
               "match" if max(errors) <= model.tolerance(gap) else "MISMATCH")
    return [*(f"{value:.1e}" for value in (*errors, gap)), verdict]


def time_spent(ours: Session, call: Call) -> list[str]:
    """The share of products, and the type of layer with most of the rest."""
    kernels = ours.session.model.profile(ours.feed(call)).kernels
    total = sum(kernel.median_ns for kernel in kernels)
    rest: Counter[str] = Counter()
    for kernel in kernels:
        if not kernel.description.startswith("product"):
            kind = kernel.layers[-1][1] if kernel.layers else "copy"
            rest[kind] += kernel.median_ns
    [(kind, ns)] = rest.most_common(1) or [("none", 0)]
    return [f"{1 - sum(rest.values()) / total:.0%}",
            f"{kind} {ns / total:.0%}"]


def time_call(path: Path, ours: Session, peer: Session, call: Call,
              threads: int,
              options: argparse.Namespace) -> dict[str, list[float]]:
    sides: dict[str, Callable[[], object]] = {
        name: partial(side.session.run, None, side.feed(call))
        for name, side in (("RefOps", ours), ("ONNX Runtime", peer))}
    feed = peer.feed(call)
    with ExitStack() as owner:
        try:
            rival = OpenVino(path, list(feed.values()),
                             peer.session.run(None, feed), threads, owner)
            rival.call()
            sides[rival.name] = rival.call
        except Failure as failure:
            print(f"{path.parent.name}: {failure}", file=sys.stderr)
        times = take_turns([*map(in_a_loop, sides.values())], options, least=1)
    return dict(zip(sides, times))


def race(path: Path, calls: dict[str, Call], options: argparse.Namespace,
         findings: Findings) -> None:
    for threads in options.threads:
        ours, peer = (Session(runtime, path, threads)
                      for runtime in (refops, onnxruntime))
        for label, call in calls.items():
            times = time_call(path, ours, peer, call, threads, options)
            ratio, rival = fastest(times, list(times)[1:])
            findings.ratios.setdefault(threads, {})[label] = ratio
            if label not in findings.speed:
                findings.speed[label] = [
                    *time_spent(ours, call),
                    f"{median(times['RefOps']) / 1e6:.1f}"]
            findings.speed[label] += [f"{ratio:.2f}", rival]


def movements(path: Path, feed: Named, call: Call) -> Iterator[str]:
    for keywords in PRECISIONS.values():
        try:
            # A CPU without bf16 gives only a warning.
            with warnings.catch_warnings(action="error",
                                         category=RuntimeWarning):
                model = refops.load(path, **keywords)
        except RuntimeWarning:
            yield "-"
        else:
            yield movement(model(feed), call)


def examine(name: str, options: argparse.Namespace) -> Findings:
    model, findings = MODELS[name], Findings()
    path = options.folder / name / "model.onnx"
    calls = {f"{name}, {call.name}": call for call in read_calls(path.parent)}
    peer = Session(onnxruntime, path, options.threads[0], exact=True)
    try:
        ours = Session(refops, path, options.threads[0])
        findings.results = {label: judge(model, ours, peer, call)
                            for label, call in calls.items()}
        if not ("precision" in options.skip or model.form
                or model.has_integers):
            call = next(iter(calls.values()))
            findings.precision[name] = list(
                movements(path, ours.feed(call), call))
        del ours, peer
        if "speed" not in options.skip:
            race(path, calls, options, findings)
    except refops.Error as error:
        raise Failure(str(error)) from None
    return findings


def examine_apart(name: str, options: argparse.Namespace) -> Findings:
    """In a process of its own, so that a crash fails one model alone."""
    if not (options.folder / name).exists():
        run_tool(sys.executable, HERE / "trained_export.py", "--",
                 options.folder, name)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(examine, name, options).result()


def print_table(parts: list[Rows], *headings: str) -> None:
    rows = {name: cells for part in parts for name, cells in part.items()}
    if rows:
        print()
        table = Table(list(rows), *headings)
        for name, cells in rows.items():
            table.row(name, *cells)


def parse_options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser("benchmarks/run trained",
                                     description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", default=list(MODELS),
        help=f"default: all of {', '.join(MODELS)}")
    add("--threads", type=positive, nargs="+", default=[1, 2])
    add("--skip", choices=["speed", "precision"], action="append", default=[])
    add("--folder", type=Path, default=cache / "refops/trained",
        help="keeps the files; delete a model's folder to make it anew")
    add_turn_options(parser)
    parser.set_defaults(rounds=5, turn_ms=100)
    options = parser.parse_args()
    for name in options.names:
        if name not in MODELS:
            parser.error(f"no model is named {name!r}; see --help")
    return options


def main() -> int:
    options = parse_options()
    table = Table([f"{name}, padded, past" for name in options.names], "call",
                  "from PyTorch", "from ONNX Runtime", "between them",
                  "verdict")
    found, failed = [], []
    for name in options.names:
        try:
            findings = examine_apart(name, options)
        except (Failure, BrokenProcessPool) as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            findings = Findings({name: ["", "", "", "FAILED"]})
        for label, cells in findings.results.items():
            table.row(label, *cells)
        if any(cells[-1] != "match" for cells in findings.results.values()):
            failed.append(name)
        found.append(findings)
    print_table([one.precision for one in found], "model", *PRECISIONS)
    print_table([one.speed for one in found], "call", "in products",
                "most of the rest", "ms",
                *(heading for threads in options.threads
                  for heading in (f"ratio on {threads}", "faster peer ")))
    print()
    for threads in options.threads:
        if ratios := {label: ratio for one in found for label, ratio
                      in one.ratios.get(threads, {}).items()}:
            print(f"- Over the faster peer on {threads}: {summary(ratios)}.")
    print(f"- Failed: {', '.join(failed) or 'none'}.")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

"""Time whole models against XNNPACK and ONNX Runtime, on one thread.

A PATH is a model file, which gets random inputs; a case folder, which holds
program.*, in0.npy..., and perhaps out0.npy... and a case.json with `atol` and
`rtol`; or a folder of those.
"""
import argparse
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from chart import Figures, draw_chart
from compare import Arrays, check
from compiled import TOOLS, Compiled, Failure, aligned, run_tool, shape_text
from runtimes import open_peer
from tables import Table, summary
from turns import Race, add_turn_options, in_a_loop, microseconds

Entry = dict[str, Any]
TYPE_PREFIXES = {"f": "float", "i": "int", "ui": "uint"}


@dataclass
class Case:
    model: Path
    folder: Path | None = None

    def arrays(self, stem: str) -> Arrays:
        found: Arrays = []
        while self.folder and (
                path := self.folder / f"{stem}{len(found)}.npy").exists():
            array = np.load(path)
            found.append(aligned(array.astype(array.dtype.newbyteorder("="))))
        return found

    def tolerance(self) -> dict[str, float]:
        if not self.folder or not (self.folder / "case.json").exists():
            return {}
        facts = json.loads((self.folder / "case.json").read_bytes())
        return {key: facts.get(key, 0) for key in ("atol", "rtol")}


def find_cases(path: Path) -> list[tuple[str, Case]]:
    if path.is_file():
        return [(path.name, Case(path))]
    if model := next(path.glob("program.*"), None):
        return [(path.resolve().name, Case(model, path))]
    return [case for child in sorted(path.glob("*"))
            if child.is_dir() or child.suffix.lower() in (".tflite", ".onnx")
            for case in find_cases(child)]


def default_entry(model: Path) -> Entry:
    entries = json.loads(run_tool(TOOLS / "ref-runner", model, "--describe",
                                  "--json"))["entries"]
    return max(entries, key=lambda entry: entry["name"] == "main")


def make_inputs(case: Case, entry: Entry, dynamic_size: int) -> Arrays:
    """The case's own, in the arguments' types, or else random ones."""
    given = case.arrays("in")
    if given and len(given) != len(entry["inputs"]):
        raise Failure(f"the model has {len(entry['inputs'])} inputs, but the "
                      f"folder has {len(given)}")
    random = np.random.default_rng(0)
    inputs = []
    for index, argument in enumerate(entry["inputs"]):
        name = argument["type"]
        prefix = name.rstrip("0123456789")
        if prefix not in TYPE_PREFIXES:
            raise Failure(f"NumPy has no type {name}")
        dtype = np.dtype("bool" if name == "i1"
                         else name.replace(prefix, TYPE_PREFIXES[prefix]))
        shape = [dynamic_size if size is None else size
                 for size in argument["shape"]]
        if given:
            values = given[index]
        elif dtype.kind == "f":
            values = random.uniform(-1, 1, shape)
        else:
            # Plain integers may be indices. Quantized ones wrap round.
            end = 1 << 16 if "quantization" in argument else 2
            values = random.integers(end, size=shape)
        inputs.append(aligned(np.asarray(values).astype(dtype)))
    return inputs


def make_results(model: Path, entry: Entry, inputs: Arrays) -> Arrays:
    """Zeros, of the shapes and types that RefOps writes."""
    with TemporaryDirectory() as folder:
        paths = [f"{folder}/{index}.npy"
                 for index in range(len(entry["results"]))]
        run_tool(TOOLS / "ref-runner", model, "--threads=1",
                 *(f"--input-shape={shape_text(array.shape)}"
                   for array in inputs),
                 *(f"--output={path}" for path in paths))
        return [aligned(np.zeros_like(np.load(path))) for path in paths]


def measure(case: Case, rival: Case,
            options: argparse.Namespace) -> tuple[Race, str, float]:
    entry = default_entry(case.model)
    inputs = make_inputs(case, entry, options.dynamic_size)
    results = make_results(case.model, entry, inputs)
    ours = Compiled(case.model, inputs, results)
    its_inputs = inputs if rival is case else make_inputs(
        rival, default_entry(rival.model), options.dynamic_size)
    if [its.shape for its in its_inputs] != [our.shape for our in inputs]:
        raise Failure(f"{rival.model} has inputs of other shapes")
    peer, empty = open_peer(rival.model, its_inputs)
    race = Race(ours.repeat, in_a_loop(peer.call), in_a_loop(empty.call),
                options)
    # After the race, so as to check the very calls that were timed.
    check("RefOps", results, case.arrays("out") or peer.results(),
          case.tolerance(), options.tolerance)
    check(peer.name, peer.results(), rival.arrays("out") or results,
          rival.tolerance(), options.tolerance)
    return race, peer.name, ours.compile_seconds


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run models",
                                     description=__doc__)
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH")
    add("--only", nargs="+", default=[""], metavar="TEXT",
        help="the models whose name holds any of these")
    add("--against", action="append", default=[], metavar="NAME=OTHER",
        help="the peer runs the model OTHER in place of NAME; repeatable")
    add("--dynamic-size", type=int, default=1, metavar="N",
        help="each ? of a random input; default: 1")
    add("--tolerance", type=float, default=0.02, metavar="SHARE",
        help="of a result's largest value, where no case.json gives one; "
        "default: 0.02")
    add("--chart", type=Path, metavar="SVG", help="draw the ratios")
    add_turn_options(parser)
    options = parser.parse_args()

    cases: dict[str, Case] = {}
    for path in options.paths:
        if not (found := find_cases(path)):
            parser.error(f"there is no model at {path}")
        for name, case in found:
            cases[str(case.model) if name in cases else name] = case
    rivals = {}
    for pair in options.against:
        name, _, other = pair.partition("=")
        if name not in cases or other not in cases:
            parser.error(f"--against {pair}: both must be among "
                         + ", ".join(cases))
        rivals[name] = other
    names = [name for name in cases
             if any(text in name for text in options.only)]
    if not names:
        parser.error("no model matches --only")

    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    table = Table(names, "model", "RefOps µs", "peer".rjust(12), "its µs",
                  "subtracted µs", "ratio", "compile s")
    ratios = {}
    figures: Figures = {}
    for name in names:
        try:
            race, peer, seconds = measure(
                cases[name], cases[rivals.get(name, name)], options)
        except (Failure, OSError, ValueError) as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            continue
        ratios[name] = race.ratio
        figures[name] = race.our_us, race.peer_us, peer
        table.row(name, microseconds(race.our_us), peer,
                  microseconds(race.peer_us), microseconds(race.empty_us),
                  f"{race.ratio:.2f}", f"{seconds:.2f}")
    if ratios:
        print(f"\n- Over the peer: {summary(ratios)}.")
    for name in ratios.keys() & rivals.keys():
        print(f"- For {name}, the peer runs {rivals[name]}.")
    if len(ratios) < len(names):
        return 1
    if options.chart:
        options.chart.write_text(
            draw_chart("Small models, 1 thread", figures, ratios, "µs"),
            encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Finds models, with their inputs and expected results.

A PATH is a model file, which gets random inputs; a case folder, which holds
program.*, in0.npy..., and perhaps out0.npy... and a case.json with `atol` and
`rtol`; or a folder of those.
"""
import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from compare import Arrays
from compiled import TOOLS, Failure, aligned, run_tool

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
        for index, array in enumerate(inputs):
            np.save(f"{folder}/in{index}.npy", array)
        run_tool(TOOLS / "ref-runner", model, "--threads=1",
                 *(f"--input={folder}/in{index}.npy"
                   for index in range(len(inputs))),
                 *(f"--output={path}" for path in paths))
        return [aligned(np.zeros_like(np.load(path))) for path in paths]


def case_parser(benchmark: str, summary: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"benchmarks/run {benchmark}",
                                     description=summary, epilog=__doc__)
    add = parser.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH")
    add("--only", nargs="+", default=[""], metavar="TEXT",
        help="the models whose name holds any of these")
    add("--dynamic-size", type=int, default=1, metavar="N",
        help="each ? of a random input; default: 1")
    add("--tolerance", type=float, default=0.02, metavar="SHARE",
        help="of a result's largest value, where no case.json gives one; "
        "default: 0.02")
    return parser


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The result has all the `cases`, and the `names` that --only picks."""
    options = parser.parse_args()
    options.cases = {}
    for path in options.paths:
        if not (found := find_cases(path)):
            parser.error(f"there is no model at {path}")
        for name, case in found:
            name = str(case.model) if name in options.cases else name
            options.cases[name] = case
    options.names = [name for name in options.cases
                     if any(text in name for text in options.only)]
    if not options.names:
        parser.error("no model matches --only")
    return options

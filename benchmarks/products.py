"""Time single products against oneDNN, OpenBLAS and LIBXSMM."""
import argparse
import csv
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median
from typing import Any

from chart import draw_chart
from tables import Table, speedup, summary

HERE = Path(__file__).parent
TIMER = HERE.parent / "build/bin/time-product"
COLUMNS = ["name", "op", "batch", "m", "n", "k", "transpose_rhs"]
PEERS = ["onednn", "openblas", "libxsmm"]
# What holds each peer to the instructions of one of RefOps's CPUs.
PEER_LIMITS = {"haswell": {"ONEDNN_MAX_CPU_ISA": "AVX2",
                           "OPENBLAS_CORETYPE": "Haswell",
                           "LIBXSMM_TARGET": "hsw"}}

Shape = dict[str, str]
Side = dict[str, Any]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benchmarks/run products",
                                     description=__doc__)
    add = parser.add_argument
    add("--shapes", type=Path, nargs="+", metavar="CSV",
        default=[HERE / "shapes.csv", HERE / "other-shapes.csv"])
    add("--only", nargs="+", metavar="TEXT",
        help="the shapes whose name holds any of these")
    add("--type", choices=["f32", "int8", "bf16", "q8"], default="f32",
        help="q8 is 8-bit weights with f32 input")
    add("--bell-weights", action="store_true",
        help="8-bit weights that are mostly small, as trained ones are")
    add("--threads", type=int, default=1,
        help="with more than one, RefOps is also timed on one")
    add("--cpu", choices=PEER_LIMITS, default="",
        help="hold every side to this CPU's instructions")
    add("--dynamic", action="store_true",
        help="also time RefOps compiled for any number of rows")
    add("--schedule", action="append", default=[], metavar="FIELDS",
        help="also time RefOps with 'rows = 4, columns = 24'; repeatable")
    add("--peers", nargs="*", choices=PEERS, default=PEERS)
    add("--rounds", type=int, default=15)
    add("--turn-ms", type=float, default=10)
    add("--verbose", "-v", action="store_true",
        help="list each side's speed, and its schedule or variant")
    add("--chart", type=Path, metavar="SVG", help="draw the speeds")
    options = parser.parse_args()
    if min(options.threads, options.rounds, options.turn_ms) <= 0:
        parser.error("--threads, --rounds and --turn-ms must be positive")
    return options


def read_shapes(path: Path) -> list[Shape]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file)]
    rows = [row for row in rows if any(row)]
    if rows[:1] != [COLUMNS]:
        sys.exit(f"{path}: the first line must be {','.join(COLUMNS)}")
    for row in rows[1:]:
        if not (len(row) == len(COLUMNS)
                and all(size.isdecimal() and int(size) for size in row[2:6])
                and (row[1] == "bmm" or row[1:3] == ["fc", "1"])
                and row[6] in ("0", "1")):
            sys.exit(f"{path}: '{','.join(row)}' is not a name, bmm or fc, "
                     "four positive sizes (a batch of 1 for fc), and 0 or 1")
    return [dict(zip(COLUMNS, row)) for row in rows[1:]]


def environment(threads: int, cpu: str) -> dict[str, str]:
    variables = {name: value for name, value in os.environ.items()
                 if name not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    variables |= PEER_LIMITS.get(cpu, {})
    # Idle threads spin for a millisecond or two: far longer than the gap
    # between two calls, and shorter than the rest between two turns.
    return variables | {"KMP_BLOCKTIME": "2", "OPENBLAS_THREAD_TIMEOUT": "22",
                        "OPENBLAS_NUM_THREADS": str(threads)}


def measure(shape: Shape, options: argparse.Namespace) -> list[Side] | None:
    run = subprocess.run([
        TIMER, f"--layer={int(shape['op'] == 'fc')}",
        f"--batch={shape['batch']}", f"--rows={shape['m']}",
        f"--columns={shape['n']}", f"--depth={shape['k']}",
        f"--transpose-rhs={shape['transpose_rhs']}", f"--types={options.type}",
        f"--thread-count={options.threads}", f"--rounds={options.rounds}",
        f"--turn-ms={options.turn_ms}", f"--target-cpu={options.cpu}",
        f"--bell-weights={int(options.bell_weights)}",
        f"--dynamic-rows={int(options.dynamic)}",
        *(f"--schedule={fields}" for fields in options.schedule),
        *(f"--peer={peer}" for peer in options.peers),
    ], stdout=subprocess.PIPE, env=environment(options.threads, options.cpu))
    if run.returncode != 0:
        print(f"{shape['name']} failed with status {run.returncode}",
              file=sys.stderr)
        return None
    sides: list[Side] = json.loads(run.stdout)
    operations = 2
    for size in ("batch", "m", "n", "k"):
        operations *= int(shape[size])
    for side in sides:
        side["ns"] = [ns / side.get("operations", operations)
                      for ns in side["ns"]]
        side["speed"] = 1 / median(side["ns"])
    return sides


class Results:
    """The table, and the lines below it."""

    def __init__(self, shapes: list[Shape], options: argparse.Namespace):
        self.options = options
        self.ratios: dict[str, dict[str, float]] = defaultdict(dict)
        self.speeds: dict[str, tuple[float, float, str]] = {}
        self.notes: dict[str, list[str]] = defaultdict(list)
        self.details: list[str] = []
        # In the order in which time-product adds them.
        others = (["one thread"] * (options.threads > 1)
                  + ["dynamic rows"] * options.dynamic
                  + ["f32 weights"] * (options.type == "q8")
                  + options.schedule)
        unit = "GOP/s" if options.type == "int8" else "GFLOP/s"
        self.table = Table(
            [shape["name"] for shape in shapes], "shape", unit, "of FMA limit",
            "fastest peer", f"its {unit}", "ratio",
            *(f"over {other}" for other in others), "compile ms")

    def add(self, name: str, sides: list[Side]) -> None:
        ours, *others = [side for side in sides if side["side"] == "ours"]
        peers = [side for side in sides if side["side"] == "peer"]
        cells = ["none", "", ""]
        if peers:
            best = min(peers, key=lambda peer: speedup(ours["ns"], peer["ns"]))
            cells = [best["name"] + "†" * best["saturates"],
                     f"{best['speed']:.1f}",
                     self.compare("the fastest peer", name, ours, best)]
            self.speeds[name] = ours["speed"], best["speed"], best["name"]
            if best["saturates"]:
                self.notes["† oneDNN gives a wrong result: it saturates the "
                           "sums of pairs of products to 16 bits"].append(name)
            if best["name"].endswith("f32"):
                self.notes[f"oneDNN has no optimized {self.options.type} code "
                           "for this CPU where its f32 is shown"].append(name)
        self.table.row(
            name, f"{ours['speed']:.1f}",
            f"{speedup(ours['ns'], sides[-1]['ns']):.0%}", *cells,
            *(self.compare(f"RefOps with {other['name']}", name, ours, other)
              for other in others),
            f"{ours['compile_ms']:.0f}")
        self.details += [f"{name} {side['speed']:7.1f}  "
                         f"{side.get('name', 'FMA limit')}: {side['variant']}"
                         for side in sides]

    def compare(self, title: str, name: str, ours: Side, other: Side) -> str:
        self.ratios[title][name] = speedup(ours["ns"], other["ns"])
        return f"{self.ratios[title][name]:.2f}"

    def finish(self) -> None:
        print()
        for title, ratios in self.ratios.items():
            print(f"- Over {title}: {summary(ratios)}.")
        for note, names in self.notes.items():
            print(f"- {note} ({len(names)} of {len(self.speeds)} shapes).")
        if self.options.verbose:
            print("", *self.details, sep="\n")


def main() -> int:
    options = parse_options()
    shapes = []
    for path in options.shapes:
        try:
            shapes += read_shapes(path)
        except (OSError, UnicodeError) as error:
            sys.exit(f"{path}: {error}")
    shapes = [shape for shape in shapes
              if any(text in shape["name"] for text in options.only or [""])
              and (options.type != "q8" or shape["op"] == "fc")]
    if not shapes:
        sys.exit(f"{', '.join(map(str, options.shapes))}: no shape matches")
    # The summary is by name, and would count only the last.
    [(name, count)] = Counter(shape["name"] for shape in shapes).most_common(1)
    if count > 1:
        sys.exit(f"{count} shapes are named {name}")

    results = Results(shapes, options)
    failed = False
    for shape in shapes:
        if sides := measure(shape, options):
            results.add(shape["name"], sides)
        else:
            failed = True
    results.finish()
    if options.chart and results.speeds:
        threads = f"{options.threads} thread{'s' * (options.threads > 1)}"
        options.chart.write_text(
            draw_chart(f"{options.type}, {threads}", results.speeds,
                       results.ratios["the fastest peer"]), encoding="utf-8")
    return failed


if __name__ == "__main__":
    sys.exit(main())

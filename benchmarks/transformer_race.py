"""Time transformers of real size against ONNX Runtime and OpenVINO.

The first run exports the models, with seeded weights, into --folder.
"""
import argparse
import os
import sys
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np

from chart import Figures, draw_chart
from compare import check
from compiled import Compiled, Failure, aligned
from openvino_peer import OpenVino
from runtimes import open_peer
from tables import Table, fastest, summary
from turns import Repeat, add_turn_options, in_a_loop, positive, take_turns
from workloads import WORKLOADS, Workload

PEERS = ["ONNX Runtime", "OpenVINO"]
# In milliseconds. Each turn waits for OpenMP's idle threads to sleep.
os.environ["KMP_BLOCKTIME"] = "2"


def workload_parser(benchmark: str,
                    description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"benchmarks/run {benchmark}",
                                     description=description)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    add = parser.add_argument
    add("--threads", type=positive, default=1, metavar="N")
    add("--folder", type=Path, default=cache / "refops/transformers",
        help="for the exported models; default: %(default)s")
    add_turn_options(parser)
    parser.set_defaults(rounds=5, turn_ms=100)
    return parser


def parse_options(parser: argparse.ArgumentParser,
                  workloads: Collection[str] = ()) -> argparse.Namespace:
    """`names` in the result are the workloads that --only picks."""
    if workloads:
        parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT",
                            help="the workloads whose name holds any of these")
    options = parser.parse_args()
    options.names = [
        name for name in workloads
        if any(text.lower() in name.lower() for text in options.only)]
    if workloads and not options.names:
        parser.error("no workload matches --only; there are: "
                     + "; ".join(workloads))
    return options


def measure(workload: Workload, options: argparse.Namespace,
            others: Mapping[str, Repeat] = {}) -> dict[str, list[float]]:
    """Each side's nanoseconds a call, round by round."""
    model = workload.model(options.folder)
    inputs = workload.inputs(model)
    oracle, _ = open_peer(model, inputs, options.threads, workload.sizes)
    results = [aligned(np.full_like(array, np.nan))
               for array in oracle.results()]
    ours = Compiled(model, inputs, results, options.threads,
                    workload.specialize, workload.flags, workload.capacity)
    with ExitStack() as owner:
        openvino = OpenVino(model, inputs, results, options.threads, owner)
        sides = {"RefOps": ours.repeat, oracle.name: in_a_loop(oracle.call),
                 openvino.name: in_a_loop(openvino.call), **others}
        times = take_turns(list(sides.values()), options)
        # After the race, so as to check the very calls that were timed.
        if workload.bits == 8:
            oracle, _ = open_peer(model, inputs, 1, workload.sizes, exact=True)
        for side, got in (("RefOps", ours.results),
                          (openvino.name, openvino.results())):
            check(side, got, oracle.results(), {}, workload.tolerance)
    return dict(zip(sides, times))


def main() -> int:
    parser = workload_parser("transformers", __doc__)
    parser.add_argument("--chart", type=Path, metavar="SVG",
                        help="draw the ratios")
    options = parse_options(parser, WORKLOADS)
    table = Table(options.names, "model",
                  *(f"{side} ms" for side in ["RefOps", *PEERS]), "ratio")
    ratios: dict[str, float] = {}
    figures: Figures = {}
    for name in options.names:
        try:
            times = measure(WORKLOADS[name], options)
        except (Failure, OSError) as failure:
            print(f"{name}: {failure}", file=sys.stderr)
            continue
        ratios[name], faster = fastest(times, PEERS)
        ms = {side: median(ns) / 1e6 for side, ns in times.items()}
        figures[name] = ms["RefOps"], ms[faster], faster
        table.row(name, *(f"{ms[side]:.1f}" for side in ["RefOps", *PEERS]),
                  f"{ratios[name]:.2f}")
    if len(ratios) < len(options.names):
        return 1
    print(f"\n- Over the faster peer: {summary(ratios)}.")
    if options.chart:
        threads = f"{options.threads} thread{'s' * (options.threads > 1)}"
        options.chart.write_text(
            draw_chart(f"Transformers, {threads}", figures, ratios, "ms"),
            encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())

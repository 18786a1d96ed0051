"""Time transformers of real size against ONNX Runtime and OpenVINO.

The first run exports the models, with seeded weights, into --folder.
"""
import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np

from chart import Figures, draw_chart
from compare import check
from compiled import Compiled, Failure, aligned
from openvino_peer import OpenVino
from runtimes import open_peer
from tables import Table, speedup, summary
from turns import add_turn_options, in_a_loop, positive, take_turns
from workloads import WORKLOADS, Workload

PEERS = ["ONNX Runtime", "OpenVINO"]
# Shares of a result's largest magnitude. Dynamic int8 turns a difference in
# the last bit into a whole step, and each later layer quantizes that again.
F32_TOLERANCE, INT8_TOLERANCE = 1e-4, 0.05


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("benchmarks/run transformers",
                                     description=__doc__)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    add = parser.add_argument
    add("--threads", type=positive, default=1, metavar="N")
    add("--only", nargs="+", default=[""], metavar="TEXT",
        help="the workloads whose name holds any of these")
    add("--folder", type=Path, default=cache / "refops/transformers",
        help="for the exported models; default: %(default)s")
    add("--chart", type=Path, metavar="SVG", help="draw the ratios")
    add_turn_options(parser)
    parser.set_defaults(rounds=5, turn_ms=100)
    options = parser.parse_args()
    options.names = [
        name for name in WORKLOADS
        if any(text.lower() in name.lower() for text in options.only)]
    if not options.names:
        parser.error("no workload matches --only; there are: "
                     + "; ".join(WORKLOADS))
    return options


def measure(workload: Workload,
            options: argparse.Namespace) -> dict[str, list[float]]:
    """Each side's nanoseconds a call, round by round."""
    model = workload.model(options.folder)
    inputs = workload.inputs(model)
    oracle, _ = open_peer(model, inputs, options.threads, workload.sizes)
    results = [aligned(np.full_like(array, np.nan))
               for array in oracle.results()]
    ours = Compiled(model, inputs, results, options.threads,
                    workload.specialize)
    with ExitStack() as owner:
        openvino = OpenVino(model, inputs, results, options.threads, owner)
        sides = {"RefOps": ours.repeat, oracle.name: in_a_loop(oracle.call),
                 openvino.name: in_a_loop(openvino.call)}
        times = take_turns(list(sides.values()), options)
        # After the race, so as to check the very calls that were timed.
        share = INT8_TOLERANCE if workload.int8 else F32_TOLERANCE
        check("RefOps", results, oracle.results(), {}, share)
        check(openvino.name, openvino.results(), oracle.results(), {}, share)
    return dict(zip(sides, times))


def main() -> int:
    options = parse_options()
    # In milliseconds. Each turn waits for OpenMP's idle threads to sleep.
    os.environ["KMP_BLOCKTIME"] = "2"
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
        ratios[name], faster = min(
            (speedup(times["RefOps"], times[peer]), peer) for peer in PEERS)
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

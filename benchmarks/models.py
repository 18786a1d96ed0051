"""Time whole models against XNNPACK or ONNX Runtime, and OpenVINO."""
import argparse
import os
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from cases import (Case, case_parser, default_entry, make_inputs,
                   make_results, parse_options)
from chart import Figures, draw_chart
from compare import check
from compiled import Compiled, Failure
from ncnn_peer import Ncnn
from openvino_peer import OpenVino
from runtimes import open_peer
from tables import Table, summary
from turns import Race, add_turn_options, in_a_loop, microseconds, positive

# In milliseconds. Each turn waits for OpenMP's idle threads to sleep.
os.environ["KMP_BLOCKTIME"] = "2"


def measure(case: Case, rival: Case,
            options: argparse.Namespace) -> tuple[Race, str, float]:
    """The race with the fastest peer, its name, and our time to compile."""
    entry = default_entry(case.model)
    inputs = make_inputs(case, entry, options.dynamic_size)
    results = make_results(case.model, entry, inputs)
    ours = Compiled(case.model, inputs, results, options.threads,
                    flags=shlex.split(options.flags))
    its_inputs = inputs if rival is case else make_inputs(
        rival, default_entry(rival.model), options.dynamic_size)
    if [its.shape for its in its_inputs] != [our.shape for our in inputs]:
        raise Failure(f"{rival.model} has inputs of other shapes")
    peer, empty = open_peer(rival.model, its_inputs, options.threads)
    races = {peer.name: Race(ours.repeat, in_a_loop(peer.call),
                             in_a_loop(empty.call), options)}
    # After the race, so as to check the very calls that were timed.
    check("RefOps", results, case.arrays("out") or peer.results(),
          case.tolerance(), options.tolerance)
    # Without VNNI, the session that was timed may have saturated its sums.
    exact, _ = open_peer(rival.model, its_inputs, exact=True)
    check(peer.name, exact.results(), rival.arrays("out") or results,
          rival.tolerance(), options.tolerance)
    with suppress(Failure), ExitStack() as owner:
        other = OpenVino(rival.model, its_inputs, peer.results(),
                         options.threads, owner)
        races[other.name] = Race(ours.repeat, in_a_loop(other.call),
                                 in_a_loop(empty.call), options)
    if options.ncnn:
        ncnn = Ncnn(rival.model, its_inputs, options.threads)
        races[ncnn.name] = Race(ours.repeat, in_a_loop(ncnn.call),
                                in_a_loop(empty.call), options)
        check(ncnn.name, ncnn.results(), peer.results(), rival.tolerance(),
              options.tolerance)
    fastest = min(races, key=lambda name: races[name].ratio)
    return races[fastest], fastest, ours.compile_seconds


def main() -> int:
    parser = case_parser("models", __doc__)
    add = parser.add_argument
    add("--against", action="append", default=[], metavar="NAME=OTHER",
        help="the peer runs the model OTHER in place of NAME; repeatable")
    add("--threads", type=positive, default=1, metavar="N")
    add("--flags", default="", help="for ref-compile, as --flags=TEXT")
    add("--ncnn", action="store_true",
        help="race ncnn too, on convolutional networks in f32")
    add("--chart", type=Path, metavar="SVG", help="draw the ratios")
    add_turn_options(parser)
    options = parse_options(parser)
    cases, names = options.cases, options.names
    rivals = {}
    for pair in options.against:
        name, _, other = pair.partition("=")
        if name not in cases or other not in cases:
            parser.error(f"--against {pair}: both must be among "
                         + ", ".join(cases))
        rivals[name] = other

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
        print(f"\n- Over the fastest peer: {summary(ratios)}.")
    for name in ratios.keys() & rivals.keys():
        print(f"- For {name}, the peer runs {rivals[name]}.")
    if len(ratios) < len(names):
        return 1
    if options.chart:
        threads = f"{options.threads} thread{'s' * (options.threads > 1)}"
        options.chart.write_text(
            draw_chart(f"Small models, {threads}", figures, ratios, "µs"),
            encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())

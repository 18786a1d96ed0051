"""Time MiniLM at each precision, and see how far its embeddings move."""
import argparse
import sys
from statistics import median

import numpy as np

from compare import check
from compiled import Compiled, Failure, aligned
from runtimes import open_peer
from tables import Table, speedup
from transformer_race import parse_options, workload_parser
from turns import take_turns
from workloads import WORKLOADS

WORKLOAD = "MiniLM, 128 tokens"
FLAGS = ["", "--compute bf16", "--compute int8", "--weights int8",
         "--weights int4", "--weights int4 --compute int8"]


def least_cosine(left: np.ndarray, right: np.ndarray) -> float:
    left, right = left.astype(float), right.astype(float)
    lengths = np.linalg.norm(left, axis=-1) * np.linalg.norm(right, axis=-1)
    return float(((left * right).sum(axis=-1) / lengths).min())


def race(options: argparse.Namespace) -> None:
    workload = WORKLOADS[WORKLOAD]
    model = workload.model(options.folder)
    inputs = workload.inputs(model)
    [expected] = open_peer(model, inputs, sizes=workload.sizes)[0].results()
    sides = [Compiled(model, inputs, [aligned(np.full_like(expected, np.nan))],
                      options.threads, flags=flags.split()) for flags in FLAGS]
    times = take_turns([side.repeat for side in sides], options)
    check("RefOps", sides[0].results, [expected], {}, workload.tolerance)
    names = [f"`{flags}`" if flags else "f32" for flags in FLAGS]
    table = Table(names, WORKLOAD, "ms", "over f32", "least cosine")
    for name, side, ns in zip(names, sides, times):
        table.row(name, f"{median(ns) / 1e6:.1f}",
                  f"{speedup(ns, times[0]):.2f}",
                  f"{least_cosine(side.results[0], sides[0].results[0]):.6f}")


def main() -> int:
    try:
        race(parse_options(workload_parser("precision", __doc__)))
    except (Failure, OSError) as failure:
        sys.exit(str(failure))
    return 0


if __name__ == "__main__":
    sys.exit(main())

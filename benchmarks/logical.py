"""Time ref.logical_binary against NumPy, on one thread."""
import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from compiled import Compiled, Failure, aligned, shape_text
from tables import Table, summary
from turns import Race, add_turn_options, in_a_loop, microseconds

Shape = tuple[int, ...]
# On booleans the two of a pair agree, and the faster is the peer.
PEERS: dict[str, list[np.ufunc]] = {"and": [np.logical_and, np.bitwise_and],
                                    "or": [np.logical_or, np.bitwise_or],
                                    "xor": [np.logical_xor, np.bitwise_xor]}


def cases(side: int) -> list[tuple[str, Shape, Shape]]:
    square, row, column = (side, side), (side,), (side, 1)
    return [("and", square, square), ("or", square, square),
            ("xor", square, square), ("and", square, row),
            ("or", square, column), ("xor", column, row), ("and", square, ())]


def program(kind: str, *arrays: np.ndarray) -> str:
    lhs, rhs, result = (
        f"tensor<{''.join(f'{size}x' for size in array.shape)}i1>"
        for array in arrays)
    return f"""func.func @main(%p: {lhs}, %q: {rhs}) -> {result} {{
      %r = ref.logical_binary {kind} %p, %q : ({lhs}, {rhs}) -> {result}
      return %r : {result}
    }}"""


def measure(kind: str, shapes: list[Shape],
            options: argparse.Namespace) -> Race:
    random = np.random.default_rng(0)
    lhs, rhs = (aligned(random.integers(2, size=shape, dtype=bool))
                for shape in shapes)
    expected = PEERS[kind][0](lhs, rhs)
    result = aligned(~expected)
    with TemporaryDirectory() as folder:
        path = Path(folder, "logical.mlir")
        path.write_text(program(kind, lhs, rhs, result))
        ours = Compiled(path, [lhs, rhs], [result])
    ours.repeat(1)
    if not np.array_equal(result.view(np.uint8), expected.view(np.uint8)):
        raise Failure("a wrong result from RefOps")

    nothing = np.empty(0, bool)
    races = [Race(ours.repeat, in_a_loop(partial(peer, lhs, rhs, out=result)),
                  in_a_loop(partial(peer, nothing, nothing, out=nothing)),
                  options) for peer in PEERS[kind]]
    return min(races, key=lambda race: race.ratio)


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run logical",
                                     description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[1, 64],
                        metavar="MB", help="of the result; default: 1 64")
    add_turn_options(parser)
    parser.set_defaults(rounds=9)
    options = parser.parse_args()
    if min(options.megabytes) <= 0:
        parser.error("--megabytes must be positive")

    named = {f"{shape_text(lhs)} {kind} {shape_text(rhs)}": (kind, [lhs, rhs])
             for megabytes in options.megabytes
             for kind, lhs, rhs in cases(round(1024 * megabytes ** 0.5))}
    table = Table(list(named), "operands", "RefOps µs", "NumPy µs", "ratio")
    ratios = {}
    for name, (kind, shapes) in named.items():
        try:
            race = measure(kind, shapes, options)
        except Failure as failure:
            sys.exit(f"{name}: {failure}")
        ratios[name] = race.ratio
        table.row(name, microseconds(race.our_us), microseconds(race.peer_us),
                  f"{race.ratio:.2f}")
    print(f"\n- Over NumPy {np.__version__}: {summary(ratios)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Measure compile time and peak memory against the size of a program.

Each program is a chain of f32 layers with random weights, as MLIR bytecode.
"""
import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from compiled import TOOLS
from tables import Table

ROWS = 8
LAYERS_OF_LARGE_PROGRAMS = 10
# Applied to each float's top byte, it keeps the weights small and finite.
SMALL_EXPONENTS = bytes(byte & 0x80 | 0x3a for byte in range(256))


def distinct_widths(layers: int) -> list[int]:
    """No two neighbours recur as a pair, so no two layers have one shape."""
    return [64 + index // 64 if index % 2 else 32 + index // 2 % 32
            for index in range(layers + 1)]


def constant(name: str, *shape: int) -> Iterator[str]:
    yield f'%{name} = arith.constant dense<"0x'
    # Row by row: a child's peak memory counts from that of this process.
    for _ in range(shape[0] if len(shape) > 1 else 1):
        row = bytearray(random.randbytes(4 * shape[-1]))
        row[3::4] = row[3::4].translate(SMALL_EXPONENTS)
        yield row.hex()
    yield f'"> : tensor<{"x".join(map(str, shape))}xf32>\n'


def program(widths: list[int]) -> Iterator[str]:
    types = [f"tensor<{ROWS}x{width}xf32>" for width in widths]
    yield f"func.func @main(%x0: {types[0]}) -> {types[-1]} {{\n"
    for i, (k, n) in enumerate(pairwise(widths)):
        yield from constant(f"w{i}", n, k)
        yield from constant(f"b{i}", n)
        yield (f"%x{i + 1} = ref.fully_connected %x{i}, %w{i}, %b{i} "
               "{transpose_weights, activation = #ref.activation<relu>} : "
               f"({types[i]}, tensor<{n}x{k}xf32>, tensor<{n}xf32>) -> "
               f"{types[i + 1]}\n")
    yield f"return %x{len(widths) - 1} : {types[-1]}\n}}\n"


def write_bytecode(widths: list[int], path: Path) -> None:
    with subprocess.Popen([TOOLS / "ref-opt", "--emit-bytecode", "-o", path],
                          stdin=subprocess.PIPE, text=True) as writer:
        assert writer.stdin
        writer.stdin.writelines(program(widths))
    if writer.returncode != 0:
        sys.exit("ref-opt cannot write the program")


def measure(command: list[str]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU time, and peak megabytes."""
    start = time.perf_counter()
    _, status, usage = os.wait4(
        os.posix_spawn(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return (time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss * 1024 / 1e6)


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run scaling",
                                     description=__doc__)
    add = parser.add_argument
    add("--layers", type=int, nargs="*", default=[10, 100, 1000], metavar="N",
        help="default: 10 100 1000")
    add("--megabytes", type=int, nargs="*", default=[6, 64, 640], metavar="MB",
        help=f"of weights, in {LAYERS_OF_LARGE_PROGRAMS} layers; "
        "default: 6 64 640")
    add("--ahead-of-time", action="store_true",
        help="measure ref-compile, not ref-runner with one call")
    add("--keep", type=Path, metavar="FOLDER", help="save the programs here")
    options = parser.parse_args()
    if min(options.layers + options.megabytes, default=0) <= 0:
        parser.error("give positive --layers or --megabytes")

    programs = {f"{count} identical layers": [64] * (count + 1)
                for count in options.layers}
    programs |= {f"{count} distinct layers": distinct_widths(count)
                 for count in options.layers}
    for megabytes in options.megabytes:
        width = round((megabytes * 1e6 / 4 / LAYERS_OF_LARGE_PROGRAMS) ** 0.5)
        programs[f"{megabytes} MB of weights"] = (
            [width] * (LAYERS_OF_LARGE_PROGRAMS + 1))

    random.seed(0)
    tool, output = (("ref-compile", "-o") if options.ahead_of_time
                    else ("ref-runner", "--output"))
    table = Table(list(programs), "program", "weights MB", "seconds",
                  "CPU seconds", "peak MB")
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, widths in programs.items():
            path = folder / f"{name.replace(' ', '-')}.mlirbc"
            write_bytecode(widths, path)
            seconds, cpu_seconds, peak = measure(
                [str(TOOLS / tool), str(path), "--threads=1", output,
                 f"{scratch}/output"])
            weights = sum(4 * (k + 1) * n for k, n in pairwise(widths)) / 1e6
            table.row(name, f"{weights:.1f}", f"{seconds:.2f}",
                      f"{cpu_seconds:.2f}", f"{peak:.0f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())

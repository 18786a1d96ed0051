"""Estimate with llvm-mca how near Arm's inner loops come to the pipes' limit.

The limit is the time that the loop's multiplies take by themselves.
"""
import argparse
import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from compiled import TOOLS, Failure, run_tool
from tables import Table

TRIPLE = "aarch64-linux-gnu"
ELEMENTS = {"f32": "f32", "bf16": "bf16",
            "int8": "!quant.uniform<i8:f32, 0.5>"}
CASES = [("cortex-a53", "f32", "fmla"), ("cortex-a53", "int8", "smlal"),
         ("cortex-a76", "f32", "fmla"), ("cortex-a76", "int8", "sdot"),
         ("neoverse-v1", "f32", "fmla"), ("neoverse-v1", "int8", "smmla"),
         ("neoverse-v1", "bf16", "bfmmla")]
# A block that ends by branching to its own label.
LOOP = re.compile(r"^(\.LBB\w+):.*\n((?:(?!\.LBB).*\n)*?\t\S+\t.*\1)$", re.M)


def program(element: str, rows: int, columns: int, depth: int) -> str:
    x, w, y = (f"tensor<{outer}x{inner}x{element}>" for outer, inner
               in ((rows, depth), (depth, columns), (rows, columns)))
    return (f"func.func @main(%x: {x}, %w: {w}) -> {y} {{\n"
            f"  %y = ref.fully_connected %x, %w : ({x}, {w}) -> {y}\n"
            f"  return %y : {y}\n}}\n")


def multiplies(loop: str, instruction: str) -> list[str]:
    return re.findall(rf"^\t{instruction}.*", loop, re.M)


def cycles(code: str, cpu: str, path: Path) -> tuple[float, float]:
    """For one turn: as simulated, and of the busiest pipe."""
    path.write_text(code + "\n")
    report = run_tool("llvm-mca-22", f"-mtriple={TRIPLE}", f"-mcpu={cpu}",
                      "-iterations=1000", "--json", path)
    summary = json.loads(report)["CodeRegions"][0]["SummaryView"]
    return (summary["TotalCycles"] / summary["Iterations"],
            summary["BlockRThroughput"])


def estimate(source: str, cpu: str, instruction: str) -> list[str]:
    with TemporaryDirectory() as folder:
        path = Path(folder, "product.mlir")
        path.write_text(source)
        code = run_tool(TOOLS / "ref-compile", path, f"--triple={TRIPLE}",
                        f"--cpu={cpu}", "--emit=asm", "-o", "-")
        loop = max((body for _, body in LOOP.findall(code)), default="",
                   key=lambda body: len(multiplies(body, instruction)))
        if not (alone := multiplies(loop, instruction)):
            raise Failure(f"{cpu} has no loop of {instruction}")
        simulated, busiest = cycles(loop, cpu, path)
        _, limit = cycles("\n".join(alone), cpu, path)
    return [f"{len(alone)} {instruction}", f"{limit:.1f}", f"{simulated:.1f}",
            f"{limit / simulated:.0%}", f"{limit / busiest:.0%}"]


def main() -> int:
    parser = argparse.ArgumentParser("benchmarks/run arm", description=__doc__)
    parser.add_argument("--shape", type=int, nargs=3, default=[384, 768, 768],
                        metavar=("M", "N", "K"))
    shape = parser.parse_args().shape
    names = [f"{cpu}, {kind}" for cpu, kind, _ in CASES]
    table = Table(names, "core and type", "multiplies", "their cycles",
                  "simulated cycles", "of the limit", "by the busiest pipe")
    try:
        for name, (cpu, kind, instruction) in zip(names, CASES):
            table.row(name, *estimate(program(ELEMENTS[kind], *shape), cpu,
                                      instruction))
    except Failure as failure:
        sys.exit(str(failure))
    return 0


if __name__ == "__main__":
    sys.exit(main())

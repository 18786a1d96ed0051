"""Watch memory over many loads and calls, and kill writers of the cache."""
import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import refops

LOADS, CALLS, KILLS = 1_000, 1_000_000, 50


def layer(size: int) -> bytes:
    """Each result is half the sum of its row."""
    rows, weights = f"tensor<?x{size}xf32>", f"tensor<{size}x{size}xf32>"
    return f"""func.func @main(%x: {rows}) -> {rows} {{
      %w = arith.constant dense<0.5> : {weights}
      %y = ref.fully_connected %x, %w : ({rows}, {weights}) -> {rows}
      return %y : {rows}
    }}""".encode()


def call(model: refops.Model, rows: int) -> None:
    size = model.inputs[0].shape[1] or 0
    [result] = model(np.ones((rows, size), np.float32)).values()
    if result.shape != (rows, size) or (result != size / 2).any():
        sys.exit("a result is wrong")


def resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def watch(what: str, count: int, step: Callable[[int], object]) -> None:
    sizes = []
    for index in range(1, count + 1):
        step(index)
        if index in (count // 10, count):
            sizes.append(resident_mb())
    print(f"- {count:,} {what}: {sizes[0]:.1f} MB after a tenth of them, and "
          f"{sizes[1]:.1f} MB after all.", flush=True)


def kill_a_writer(source: bytes, folder: Path, delay: float) -> bool:
    """Kills it that long after it starts to write. True if it was cut off."""
    if not (child := os.fork()):
        refops.load(source, cache=folder)
        os._exit(0)
    while not any(folder.iterdir()):
        if os.waitpid(child, os.WNOHANG)[0]:
            return False
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return any(folder.glob("unfinished-*"))


def main() -> None:
    argparse.ArgumentParser("benchmarks/run endurance",
                            description=__doc__).parse_args()
    small, large = layer(64), layer(4096)
    watch("loads", LOADS, lambda _: call(refops.load(small, cache=False), 1))
    with TemporaryDirectory() as folder:
        watch("loads from the cache", LOADS,
              lambda _: call(refops.load(small, cache=folder), 1))
    model = refops.load(layer(8), cache=False)
    watch("calls of 1,000 lengths", CALLS,
          lambda index: call(model, index % 1000))
    cut_off = 0
    for _ in range(KILLS):
        with TemporaryDirectory() as folder:
            cut_off += kill_a_writer(large, Path(folder),
                                     random.uniform(0, 0.05))
            for _ in range(2):
                call(refops.load(large, cache=folder), 1)
    print(f"- {KILLS} writers killed, {cut_off} of them before their entry "
          "was whole: each later load gave the right result.")


if __name__ == "__main__":
    main()

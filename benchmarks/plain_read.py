"""How fast threads can read memory, which bounds the speed of decoding."""
import ctypes
import mmap
from functools import cache, partial
from tempfile import TemporaryDirectory

import numpy as np

from compiled import HERE, run_tool
from turns import Repeat, in_a_loop

LINE, HUGE_PAGE = 64, 2 << 20
# One stream may leave a core's prefetchers idle. The best count varies by CPU.
STREAMS = [1, 2, 4, 8]


@cache
def library(streams: int) -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        run_tool("clang-22", "-O3", "-march=native", "-fopenmp", "-shared",
                 "-mprefer-vector-width=512", "-fPIC", f"-DSTREAMS={streams}",
                 HERE / "read.c", "-o", f"{folder}/read.so")
        return ctypes.CDLL(f"{folder}/read.so")


def huge_pages(size: int) -> np.ndarray:
    # By default it would be shared memory, which gets no huge pages.
    mapping = mmap.mmap(-1, size + 2 * HUGE_PAGE, mmap.MAP_PRIVATE)
    mapping.madvise(mmap.MADV_HUGEPAGE)
    words = np.frombuffer(mapping, np.int64, len(mapping) // 8)
    # Unwritten or equal pages could all be one page, which stays in cache.
    words[:] = np.arange(words.size)
    return words.view(np.uint8)[-words.ctypes.data % HUGE_PAGE:][:size]


def plain_reads(size: int, threads: int) -> dict[str, Repeat]:
    """Ways to read `size` bytes, less at most a line for each stream."""
    memory = huge_pages(size)
    return {
        f"read in {streams}": in_a_loop(partial(
            library(streams).sumLines, memory.ctypes,
            ctypes.c_long(size // (LINE * streams * threads)), threads))
        for streams in STREAMS}
